"""Find the lit part of a photo, and view it at a resolution set by its size."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from avviewer.vessels.arrays import Bytes, Floats, Ints, Mask
from avviewer.vessels.errors import UserError

_SEARCH_SIZE = 600
_SMALLEST_FIELD_PX = 100


class NoFieldError(UserError):
    """The picture has no lit part that could be a retina."""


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

    def zoomed(self, zoom: float) -> "Frame":
        size = (round(self.rgb.shape[1] * zoom), round(self.rgb.shape[0] * zoom))
        return Frame(resize(self.rgb, size), resize(self.inside.view(np.uint8) * 255, size) > 127, self.box)

    def _scales(self) -> Floats:
        return np.array(self.rgb.shape[1::-1]) / self.box[2:]


def resize(picture: Bytes, size: tuple[int, int]) -> Bytes:
    """Resize to (width, height): by area when shrinking, smoothly when enlarging."""
    shrinking = size[0] < picture.shape[1]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC)


def find_field(rgb: Bytes) -> Field:
    """Find the field on a black, gray or white surround. Without a surround it is the whole photo.

    Raises NoFieldError for a blank or tiny picture.
    """
    if min(rgb.shape[:2]) < _SMALLEST_FIELD_PX:
        raise NoFieldError("The picture is too small to show vessels.")
    step = max(1, max(rgb.shape) // _SEARCH_SIZE)
    small = cv2.medianBlur(np.ascontiguousarray(rgb[step // 2 :: step, step // 2 :: step]), 5)
    edge = _field_edge(small)
    if edge is not None:
        hull = cv2.convexHull(edge)[:, 0].astype(np.float32)
        # Where the field is cut off, it reaches the very edge, which sampling stepped over.
        outline = np.where(hull == 0, 0, hull * step + step // 2)
        last = np.array(rgb.shape[1::-1]) - 1
        outline = np.where(hull == np.array(small.shape[1::-1]) - 1, last, outline)
        field = Field(outline)
        if field.diameter >= _SMALLEST_FIELD_PX and cv2.contourArea(hull) > 0.1 * (field.diameter / step) ** 2:
            return field
    raise NoFieldError("The picture shows no retina: it is blank or nearly so.")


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


def _field_edge(small: Bytes) -> Ints | None:
    """Points on the field's edge, at the lowest threshold that shows a round one.

    No single threshold serves: the surround of a scanned slide outshines the rim of a dark fundus.
    """
    surround = _surround_color(small)
    if surround is None:
        blank = np.ptp(small[::4, ::4], axis=(0, 1)).max() <= 8
        return None if blank else _largest_edge(np.ones(small.shape[:2], bool))
    red, green, blue = cv2.split(cv2.absdiff(small, np.full_like(small, surround)))
    difference = np.maximum(np.maximum(red, green), blue)
    bright = float(np.percentile(difference[::4, ::4], 80))
    edges = [_largest_edge(difference > max(5, share * bright)) for share in (0.1, 0.17, 0.25, 0.35, 0.5)]
    fits = [(edge, *_fit_circle(edge)) for edge in edges if edge is not None]
    if not fits:
        return None
    best = max(roundness for _, roundness, _ in fits)
    if best < 0.3:
        return fits[0][0]
    # Leaving out what lies beyond the circle drops the camera's notch and any text that touches it.
    return next(edge[beyond < 2] for edge, roundness, beyond in fits if roundness >= 0.85 * best)


def _largest_edge(lit: Mask) -> Ints | None:
    solid = cv2.morphologyEx(lit.view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    contours, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return max(contours, key=cv2.contourArea)[:, 0] if contours else None


def _fit_circle(edge: Ints) -> tuple[float, Floats]:
    """Return the share of the best circle that the edge follows, and each point's distance beyond it."""
    points = edge.astype(np.float64)
    terms, squares = np.column_stack([2 * points, np.ones(len(points))]), (points**2).sum(1)

    def beyond(circle: Floats) -> Floats:
        return np.hypot(*(points - circle[:2]).T) - np.sqrt(abs(circle[2] + circle[:2] @ circle[:2]))

    triples = np.random.default_rng(0).integers(len(points), size=(80, 3))
    circles = (np.linalg.pinv(terms[triples]) @ squares[triples, None])[..., 0]
    near = max((np.abs(beyond(circle)) < 2 for circle in circles), key=np.count_nonzero)
    circle = np.linalg.lstsq(terms[near], squares[near])[0]
    directions = np.arctan2(*(points[near] - circle[:2]).T)
    return len(np.unique(np.floor(directions * 90 / np.pi))) / 180, beyond(circle)


def _surround_color(small: Bytes) -> Floats | None:
    """The color of the flat, colorless corners, or None if retina fills them."""
    side = max(4, min(small.shape[:2]) // 30)
    ends = (slice(0, side), slice(-side, None))
    colors = []
    for corner in (small[rows, columns].reshape(-1, 3) for rows in ends for columns in ends):
        color = np.median(corner, axis=0)
        spread = np.median(np.abs(corner - color))
        if (color.max() < 50 and spread < 4) or (np.ptp(color) < 12 and spread < 1):
            colors.append(color)
    if not colors:
        return None
    return sorted(colors, key=np.sum)[(len(colors) - 1) // 2]
