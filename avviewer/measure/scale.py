"""From pixels to micrometers, where the user has said how."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

from avviewer.photo.field import Field
from avviewer.vessels.disc import Disc
from avviewer.vessels.vessel_map import VesselMap

ESTIMATED = "estimated from the disc"
FROM_CAMERA = "estimated from the camera's mean disc"
FROM_FILE = "estimated from the file's pixel spacing"  # DICOM calls it nominal, and some converters write a constant
LEAST_EYES = 10  # for a camera's mean: discs differ by about 10% between people, so it is within about 3%
_DISC_UM = (1100, 2600)  # a file's pixel spacing is believed only if it gives a disc of such a diameter
_MODEL_EYE_MM = 24.39  # the length of Gullstrand's schematic eye, for which cameras state their pixel spacing
_PRINCIPAL_POINT_MM = 1.82  # behind the cornea (Bennett et al. 1994)
# Of the field's diameter. One camera's fields differ by about 1%, and its next magnification by 10% or more.
_SAME_FIELD = 0.03


class Camera(NamedTuple):
    """Photos of one size and field diameter, and the mean disc of a cohort in them."""

    height: int
    width: int
    field_px: float
    disc_px: float = 0.0  # as in an eye of `axial_length_mm`
    eyes: int = 0  # that the mean was taken of
    axial_length_mm: float | None = None  # None while too few eyes have one; the schematic eye then stands in

    @classmethod
    def of(cls, vessels: VesselMap) -> "Camera":
        return cls(*vessels.size, float(Field(vessels.field_outline).diameter))

    def is_like(self, other: "Camera") -> bool:
        same_size = (self.height, self.width) == (other.height, other.width)
        return same_size and math.isclose(self.field_px, other.field_px, rel_tol=_SAME_FIELD)


def usual_axial_length(lengths_mm: Sequence[float | None]) -> float | None:
    """The mean of a cohort's eyes. None if few are known: those are often the longest, and say nothing of the rest."""
    known = list(filter(None, lengths_mm))
    return fmean(known) if len(known) >= max(LEAST_EYES, len(lengths_mm) / 2) else None


def bennett_factor(axial_length_mm: float | None, usual_mm: float | None) -> float:
    """How much more retina a pixel covers in this eye than in one of the usual length. It is 1 where none is known."""
    if axial_length_mm is None:
        return 1.0
    return (axial_length_mm - _PRINCIPAL_POINT_MM) / ((usual_mm or _MODEL_EYE_MM) - _PRINCIPAL_POINT_MM)


@dataclass(frozen=True)
class Scale:
    um_per_px: float | None = None
    disc_um: float | None = None  # an assumed diameter of each photo's disc, for want of anything better
    spacing_um: float | None = None  # a file's own: the last resort, and only if it gives the disc a human size
    axial_length_mm: float | None = None
    camera_disc_um: float | None = None  # an assumed diameter of a camera's mean disc
    cameras: tuple[Camera, ...] = ()  # all that a study knows
    camera: Camera | None = None  # the one of them that took this photo

    def on(self, vessels: VesselMap) -> "Scale":
        """With the camera that this map's photo is from."""
        if not self.cameras:
            return self
        own = Camera.of(vessels)
        return replace(self, camera=next((each for each in self.cameras if each.is_like(own)), None))

    def factor(self, disc: Disc | None) -> float | None:
        """Micrometers to a pixel, or None where that is not known."""
        return self._best(disc)[0]

    def source(self, disc: Disc | None) -> str:
        return self._best(disc)[1]

    def is_estimate(self, disc: Disc | None) -> bool:
        return self.source(disc).startswith((ESTIMATED, FROM_CAMERA, FROM_FILE))

    def describe(self, length_px: float, disc: Disc | None) -> str:
        if (factor := self.factor(disc)) is None:
            return f"{length_px:.1f} px"
        return f"{'≈' if self.is_estimate(disc) else ''}{length_px * factor:.0f} µm"

    def _best(self, disc: Disc | None) -> tuple[float | None, str]:
        """A given scale may allow for the eye's length already, and a photo's own disc always does."""
        if self.um_per_px is not None:
            return self.um_per_px, "given scale"
        if self.camera and self.camera_disc_um:
            return self._corrected(self.camera_disc_um / self.camera.disc_px, FROM_CAMERA, self.camera.axial_length_mm)
        if disc and self.disc_um:
            return self.disc_um / disc.diameter, ESTIMATED
        plausible = disc and self.spacing_um and _DISC_UM[0] <= self.spacing_um * disc.diameter <= _DISC_UM[1]
        # A camera that has too few eyes yet must not fall back on another kind of scale than the user has chosen.
        if self.spacing_um and plausible and not self.camera_disc_um:
            return self._corrected(self.spacing_um, FROM_FILE, _MODEL_EYE_MM)
        return None, ""

    def _corrected(self, um_per_px: float, source: str, usual_mm: float | None) -> tuple[float, str]:
        if self.axial_length_mm is None:
            return um_per_px, source
        return um_per_px * bennett_factor(self.axial_length_mm, usual_mm), f"{source}, corrected for axial length"
