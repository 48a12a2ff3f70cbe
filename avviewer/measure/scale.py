"""From pixels to micrometers, where the user has said how."""

from dataclasses import dataclass

from avviewer.vessels.disc import Disc


@dataclass(frozen=True)
class Scale:
    um_per_px: float | None = None
    disc_um: float | None = None  # an assumed disc diameter, for want of `um_per_px`

    @property
    def estimated(self) -> bool:
        return self.um_per_px is None and self.disc_um is not None

    def factor(self, disc: Disc | None) -> float | None:
        """Micrometers to a pixel, or None where that is not known."""
        if self.um_per_px is not None:
            return self.um_per_px
        return self.disc_um / disc.diameter if self.disc_um is not None and disc is not None else None

    def describe(self, length_px: float, disc: Disc | None) -> str:
        if (factor := self.factor(disc)) is None:
            return f"{length_px:.1f} px"
        return f"{'≈' if self.estimated else ''}{length_px * factor:.0f} µm"
