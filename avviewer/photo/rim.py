"""The rim of a field against its surround, in a picture that has been shrunk to about 600 pixels."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from avviewer.photo.contrast import tints
from avviewer.vessels.arrays import Bytes, Floats, Ints, Mask

_THRESHOLDS = (0.1, 0.17, 0.25, 0.35, 0.5)  # shares of the field's brightness
_GRAY = (50, 220)  # levels of a surround that is neither black nor white
_ON_THE_RIM_PX = 2
_CUT_PX = 4  # a scanned slide is cut at a slight slant
_LEAST_ROUNDNESS = 0.3  # a square follows its inner circle for a fifth of the way
_SURELY_ROUND = 0.7
_BLACK, _FLAT = 1, 2  # levels
_MOST_TINTED = 0.25  # of a gray picture's pixels
_LEAST_ENCLOSED = 0.25  # of the edge, that lies on or within the rim's circle
_NEARLY_AS_ROUND = 0.85  # of the roundest edge at any threshold
_MOST_OVAL = 1.4  # long axis to short; a 4:3 picture stretched to 16:9 has 1.33
# An ellipse fits any edge a little better than a circle does. A field 1% out of round gains more than this.
_ELLIPSE_GAIN = 1.1
_LEAST_ON_ELLIPSE = 0.6  # of the edge; the bright middle of an ultra-widefield photo has under half
_CIRCLE_TRIES, _ELLIPSE_TRIES, _TRIED_POINTS = 80, 200, 400
_LEAST_SECOND_FIELD = 0.5  # of the first one's width
_WIDEST_NECK = 0.8  # between two fields that touch, in the same unit
_LEAST_OF_CIRCLE = 0.65  # a field with its top and bottom cut off fills 0.8, and half of a shadowed one 0.5
_LEAST_PART = 0.02  # of the picture's area


class Rim(NamedTuple):
    points: Ints  # (points, 2) as x, y
    is_round: bool


class _Fit(NamedTuple):
    roundness: float  # the share of the curve that the edge follows
    beyond: Floats  # each point's distance outside the curve


def find_rim(small: Bytes) -> Rim | None:
    """Points on the field's edge, at the lowest threshold that shows a round one. None for a blank picture.

    No single threshold serves: the surround of a scanned slide outshines the rim of a dark fundus.
    """
    masks = _lit_masks(small)
    if not masks:
        blank = np.ptp(small[::4, ::4], axis=(0, 1)).max() <= 8
        return None if blank else Rim(_edges(np.ones(small.shape[:2], bool))[0], False)
    fits = [(edges[0], _fit(edges[0])) for edges in map(_edges, masks) if edges]
    if not fits:
        return None
    best = max(fit.roundness for _, fit in fits)
    if best < _SURELY_ROUND and (scanned := _scanned_field(small, masks[0])) is not None:
        return Rim(scanned, False)
    if best < _LEAST_ROUNDNESS:
        return Rim(fits[0][0], False)
    # Leaving out what lies beyond the curve drops the camera's notch and any text that touches it.
    edge, fit = next((edge, fit) for edge, fit in fits if fit.roundness >= _NEARLY_AS_ROUND * best)
    return Rim(edge[fit.beyond < _ON_THE_RIM_PX], True)


def _scanned_field(small: Bytes, lit: Mask) -> Ints | None:
    """A scanning laser's gray picture fills its frame. Its corners may be dark, but they are neither black nor flat."""
    dim = small[~lit & (small[..., 1] > _BLACK), 1]
    if tints(small[::4, ::4]).mean() > _MOST_TINTED or len(dim) < _LEAST_PART * lit.size:
        return None
    edges = _edges(small[..., 1] > _BLACK)
    return edges[0] if edges and np.ptp(np.percentile(dim, (10, 90))) > _FLAT else None


def shows_several_fields(small: Bytes) -> bool:
    """Whether two round fields lie side by side, apart or touching."""
    return any(map(_has_two_round_parts, _lit_masks(np.ascontiguousarray(small[::2, ::2]))[:4]))


def _has_two_round_parts(lit: Mask) -> bool:
    contours, _ = cv2.findContours(lit.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    # Small holes are dark parts of the retina. A large one is the gap amid four fields.
    large = [each for each in contours if cv2.contourArea(each) > _LEAST_PART * lit.size]
    solid = cv2.drawContours(np.zeros(lit.shape, np.uint8), large, -1, 1, cv2.FILLED)
    depth = cv2.distanceTransform(np.pad(solid, 1), cv2.DIST_L2, 5)[1:-1, 1:-1]
    # Touching fields part at the neck between them, which is narrower than either.
    for share in (_LEAST_SECOND_FIELD, _WIDEST_NECK):
        count, cores = cv2.connectedComponents((depth > share * depth.max()).view(np.uint8))
        if count > 2 and _count_round(solid, cores) > 1:
            return True
    return False


def _count_round(solid: Bytes, cores: Ints) -> int:
    nearest = cv2.distanceTransformWithLabels((cores == 0).view(np.uint8), cv2.DIST_L2, 5)[1]
    parts = (_edges((nearest == label) & (solid > 0)) for label in np.unique(nearest))
    return sum(_could_be_a_field(edges[0]) for edges in parts if edges)


def _could_be_a_field(edge: Ints) -> bool:
    circle_area = np.pi * cv2.minEnclosingCircle(edge)[1] ** 2
    return cv2.contourArea(edge) > _LEAST_OF_CIRCLE * circle_area and _fit_circle(edge).roundness >= _LEAST_ROUNDNESS


def _lit_masks(small: Bytes) -> list[Mask]:
    """What differs from the surround, at rising thresholds. Empty without a surround."""
    if (surround := _surround_color(small)) is None:
        return []
    red, green, blue = cv2.split(cv2.absdiff(small, np.full_like(small, surround)))
    difference = np.maximum(np.maximum(red, green), blue)
    bright = float(np.percentile(difference[::4, ::4], 80))
    masks = [difference > max(5, share * bright) for share in _THRESHOLDS]
    if not _GRAY[0] < surround.min() < _GRAY[1]:
        return masks
    # A retina can be as bright as a gray surround, but never as flat.
    uneven = cv2.morphologyEx((difference > 1).view(np.uint8), cv2.MORPH_CLOSE, np.ones((9, 9), np.uint8))
    return [uneven > 0, *masks]


def _edges(lit: Mask) -> list[Ints]:
    """The outlines of its parts, from the largest down."""
    solid = cv2.morphologyEx(lit.view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    contours, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return [contour[:, 0] for contour in sorted(contours, key=cv2.contourArea, reverse=True)]


def _fit(edge: Ints) -> _Fit:
    circle = _fit_circle(edge)
    if circle.roundness * _ELLIPSE_GAIN > 1:
        return circle
    ellipse = _fit_ellipse(edge)
    return ellipse if ellipse and ellipse.roundness > _ELLIPSE_GAIN * circle.roundness else circle


def _fit_circle(edge: Ints) -> _Fit:
    points = edge.astype(np.float64)
    terms, squares = np.column_stack([2 * points, np.ones(len(points))]), (points**2).sum(1)

    def beyond(circle: Floats) -> Floats:
        return np.hypot(*(points - circle[:2]).T) - np.sqrt(abs(circle[2] + circle[:2] @ circle[:2]))

    triples = np.random.default_rng(0).integers(len(points), size=(_CIRCLE_TRIES, 3))
    circles = (np.linalg.pinv(terms[triples]) @ squares[triples, None])[..., 0]
    tried = points[:: 1 + len(points) // _TRIED_POINTS]
    radii = np.sqrt(abs(circles[:, 2] + (circles[:, :2] ** 2).sum(1)))
    followed = (np.abs(cdist(circles[:, :2], tried) - radii[:, None]) < _ON_THE_RIM_PX).sum(1)
    near = np.abs(beyond(circles[followed.argmax()])) < _ON_THE_RIM_PX
    circle = np.linalg.lstsq(terms[near], squares[near])[0]
    # A small circle within a ragged stretch of the edge is followed all the way around, and is no rim.
    encloses = np.mean(beyond(circle) < _ON_THE_RIM_PX) > _LEAST_ENCLOSED
    return _Fit(_share_of_turn(points[near] - circle[:2]) if encloses else 0, beyond(circle))


def _fit_ellipse(edge: Ints) -> _Fit | None:
    """The best of x² + y² = a·x + b·y + c + d·(x² − y²) + e·2xy, which is a circle where d and e are zero."""
    # Where the camera cuts the field off, its edge is straight, and a long ellipse could follow the cut.
    usable = ((edge > edge.min(0) + _CUT_PX) & (edge < edge.max(0) - _CUT_PX)).all(1)
    if not usable.any():
        return None
    x, y = (edge - edge.mean(0)).T
    terms, squares = np.column_stack([x, y, np.ones(len(x)), x**2 - y**2, 2 * x * y]), x**2 + y**2

    def beyond(curves: Floats, at: Ints | slice) -> Floats:
        a, b, _, d, e = curves.T[..., None]
        slope = np.hypot(2 * (1 - d) * x[at] - 2 * e * y[at] - a, 2 * (1 + d) * y[at] - 2 * e * x[at] - b)
        return (squares[at] - curves @ terms[at].T) / np.maximum(slope, 1e-9)

    def plausible(curves: Floats) -> Floats:
        return curves[np.hypot(*curves[:, 3:].T) < (_MOST_OVAL**2 - 1) / (_MOST_OVAL**2 + 1)]

    random, candidates = np.random.default_rng(0), np.flatnonzero(usable)
    fives = random.choice(candidates, (_ELLIPSE_TRIES, 5))
    curves = plausible((np.linalg.pinv(terms[fives]) @ squares[fives, None])[..., 0])
    tried = candidates[:: 1 + len(candidates) // _TRIED_POINTS]
    curve = curves[np.argsort((np.abs(beyond(curves, tried)) < _ON_THE_RIM_PX).sum(1))[-1:]]
    for _ in range(3):
        if not len(curve):
            return None
        near = usable & (np.abs(beyond(curve, slice(None))[0]) < _ON_THE_RIM_PX)
        curve = plausible(np.linalg.lstsq(terms[near], squares[near])[0][None])
    if not len(curve) or near.sum() < _LEAST_ON_ELLIPSE * usable.sum():
        return None
    a, b, _, d, e = curve[0]
    center = np.linalg.solve([[1 - d, -e], [-e, 1 + d]], [a / 2, b / 2])
    distances = beyond(curve, slice(None))[0]
    return _Fit(_share_of_turn(np.column_stack([x, y])[np.abs(distances) < _ON_THE_RIM_PX] - center), distances)


def _share_of_turn(offsets: Floats) -> float:
    return len(np.unique(np.floor(np.arctan2(*offsets.T) * 90 / np.pi))) / 180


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
