"""From pixels to micrometers, where the user has said how."""

from dataclasses import dataclass

from avviewer.vessels.disc import Disc

ESTIMATED = "estimated from the disc"
_DISC_UM = (1100, 2600)  # a file's pixel spacing is believed only if it gives a disc of such a diameter


@dataclass(frozen=True)
class Scale:
    um_per_px: float | None = None
    disc_um: float | None = None  # an assumed disc diameter, for want of `um_per_px`
    spacing_um: float | None = None  # a file's own, which counts only if it gives the disc a human size

    def factor(self, disc: Disc | None) -> float | None:
        """Micrometers to a pixel, or None where that is not known."""
        return self._best(disc)[0]

    def source(self, disc: Disc | None) -> str:
        return self._best(disc)[1]

    def _best(self, disc: Disc | None) -> tuple[float | None, str]:
        if self.um_per_px is not None:
            return self.um_per_px, "given scale"
        if disc and self.spacing_um and _DISC_UM[0] <= self.spacing_um * disc.diameter <= _DISC_UM[1]:
            return self.spacing_um, "the file's pixel spacing"
        return (self.disc_um / disc.diameter, ESTIMATED) if disc and self.disc_um else (None, "")

    def describe(self, length_px: float, disc: Disc | None) -> str:
        if (factor := self.factor(disc)) is None:
            return f"{length_px:.1f} px"
        return f"{'≈' if self.source(disc) == ESTIMATED else ''}{length_px * factor:.0f} µm"
