"""Find the lit part of a photo, and view it at a resolution set by its size."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from avviewer.photo.margins import Subpicture, panels
from avviewer.photo.rim import find_rim, shows_several_fields
from avviewer.vessels.arrays import Bytes, Floats, Mask
from avviewer.vessels.errors import UserError

_SEARCH_SIZE = 600
_SMALLEST_FIELD_PX = 100
_LEAST_AREA = 0.1  # of the square of the field's diameter; less is a sliver
_RIM = 0.008  # of the diameter: as far beyond the outline as the search for it looks
SEVERAL = "The picture shows more than one photo. Save each photo in a file of its own."


class NoFieldError(UserError):
    """The picture has no lit part that could be a retina, or several."""


@dataclass(frozen=True, eq=False)
class Field:
    """The lit part of a photo: a convex outline, as (x, y) in the photo's pixels."""

    outline: Floats

    @cached_property
    def diameter(self) -> float:
        return 2 * cv2.minEnclosingCircle(self.outline.astype(np.float32))[1]

    def mask(self, shape: tuple[int, ...]) -> Mask:
        return _fill(self.outline, shape)


@dataclass(frozen=True, eq=False)
class Frame:
    """The field, cut out and resized, so that photos of every size behave alike."""

    rgb: Bytes
    inside: Mask
    box: tuple[int, int, int, int]  # left, top, width and height in the photo

    @property
    def scale(self) -> float:
        """Frame pixels to one photo pixel."""
        return float(self.rgb.shape[1] / self.box[2])

    def from_photo(self, points: Floats) -> Floats:
        return (points - self.box[:2] + 0.5) * self._scales() - 0.5

    def to_photo(self, points: Floats) -> Floats:
        return (points + 0.5) / self._scales() - 0.5 + self.box[:2]

    def cut(self, picture: Bytes, zoom: int = 1) -> Bytes:
        """Bring a photo-sized picture into this frame, at `zoom` times its resolution."""
        left, top, width, height = self.box
        size = (self.rgb.shape[1] * zoom, self.rgb.shape[0] * zoom)
        return resize(picture[top : top + height, left : left + width], size)

    def paste(self, picture: Bytes, shape: tuple[int, ...]) -> Bytes:
        """Bring a picture that covers this frame, at any resolution, back to the photo's pixels."""
        left, top, width, height = self.box
        whole = np.zeros(shape[:2] + picture.shape[2:], picture.dtype)
        whole[top : top + height, left : left + width] = resize(picture, (width, height))
        return whole

    def _scales(self) -> Floats:
        return np.array(self.rgb.shape[1::-1]) / self.box[2:]


def resize(picture: Bytes, size: tuple[int, int]) -> Bytes:
    """Resize to (width, height): by area when shrinking, smoothly when enlarging."""
    shrinking = size[0] < picture.shape[1]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC)


def find_field(rgb: Bytes) -> Field:
    """Find the field on a black, gray or white surround, within any margins. Without a surround it is the whole photo.

    Raises NoFieldError for a blank or tiny picture, and for one that shows several photos.
    """
    if min(rgb.shape[:2]) < _SMALLEST_FIELD_PX:
        raise NoFieldError("The picture is too small to show vessels.")
    found = [each for panel in panels(rgb) if (each := _field_in(panel))]
    if not found and (whole := _field_in(Subpicture(0, 0, rgb))):
        found = [whole]
    round_ones = [field for field, is_round in found if is_round]
    if len(round_ones) > 1:
        raise NoFieldError(SEVERAL)
    if not found:
        raise NoFieldError("The picture shows no retina: it is blank or nearly so.")
    return round_ones[0] if round_ones else found[0][0]


def _field_in(panel: Subpicture) -> tuple[Field, bool] | None:
    """The field, and whether it has a round rim."""
    rgb = panel.rgb
    if min(rgb.shape[:2]) < _SMALLEST_FIELD_PX:
        return None
    step = max(1, max(rgb.shape) // _SEARCH_SIZE)
    small = cv2.medianBlur(np.ascontiguousarray(rgb[step // 2 :: step, step // 2 :: step]), 5)
    if shows_several_fields(small):
        raise NoFieldError(SEVERAL)
    if (rim := find_rim(small)) is None:
        return None
    hull = cv2.convexHull(rim.points)[:, 0].astype(np.float32)
    # Where the field is cut off, it reaches the very edge, which sampling stepped over.
    outline = np.where(hull == 0, 0, hull * step + step // 2)
    last = np.array(rgb.shape[1::-1]) - 1
    field = Field(np.where(hull == np.array(small.shape[1::-1]) - 1, last, outline) + np.array(panel[:2]))
    if field.diameter >= _SMALLEST_FIELD_PX and cv2.contourArea(hull) > _LEAST_AREA * (field.diameter / step) ** 2:
        return field, rim.is_round
    return None


def field_alone(rgb: Bytes, field: Field) -> Bytes:
    """The photo with all outside its field in the surround's one color. The rim stays, so the field is found again."""
    kept = field.mask(rgb.shape).view(np.uint8)
    cv2.polylines(kept, [np.rint(field.outline).astype(np.int32)], True, 1, round(2 * _RIM * field.diameter) + 1)
    if not len(around := rgb[::4, ::4][kept[::4, ::4] == 0]):
        around = np.zeros((1, 3))
    return np.where(kept[..., None], rgb, np.median(around, axis=0).astype(np.uint8))


def frame_field(rgb: Bytes, field: Field, diameter_px: float) -> Frame:
    """Cut the field out and resize it to the given diameter."""
    left, top, width, height = cv2.boundingRect(field.outline.astype(np.int32))
    scale = diameter_px / field.diameter
    size = (max(round(width * scale), 1), max(round(height * scale), 1))
    picture = resize(rgb[top : top + height, left : left + width], size)
    outline = (field.outline - (left, top) + 0.5) * np.divide(size, (width, height)) - 0.5
    return Frame(picture, _fill(outline, picture.shape), (left, top, width, height))


def _fill(outline: Floats, shape: tuple[int, ...]) -> Mask:
    mask = np.zeros(shape[:2], np.uint8)
    cv2.fillConvexPoly(mask, np.rint(outline).astype(np.int32), 1)
    return mask.view(bool)
