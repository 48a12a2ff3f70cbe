"""The stroke that the Pen draws through a grader's clicks: its course, and its width."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from avviewer.editing.crossings import Crossed
from avviewer.editing.painting import Paint
from avviewer.editing.side_by_side import beside, making_room
from avviewer.editing.snapping import Measured, trace_stroke
from avviewer.tracing.guide import Guide
from avviewer.vessels.arrays import Bytes, Floats
from avviewer.vessels.change import Change
from avviewer.vessels.edits import Edit
from avviewer.vessels.segment import Label, Segment
from avviewer.vessels.strokes import Stroke, as_complex, lengths_along
from avviewer.vessels.vessel_map import SPACING_PX, VesselMap

_AT_END, _NEARBY_POINTS = 2.0, 9  # widths from a segment's tip; and the points that give its width at a place
_LEAST_OF_TAPER, _MOST_OF_TAPER = 0.75, 1.1  # what the photo may make of the width between two ends
_MOST_OF_END = 1.3  # times the width of the one end that it goes on from
_USUAL_PX = 4  # of the tracing grid: a plain curve's width, where it joins nothing


class Click(NamedTuple):
    point: Floats
    on: Segment | None = None  # the vessel under it
    plain: bool = False  # the way to it is a smooth curve, whatever the photo shows


class _Joined(NamedTuple):
    point: Floats
    radius: float
    at_end: bool  # the stroke goes on from that vessel's end, and is no branch of it


def pen_stroke(
    vessels: VesselMap, guide: Guide | None, clicks: Sequence[Click], label: Label, wider: float = 1, over: bool = False
) -> Stroke:
    """Through two or more clicks. `wider` is the grader's own factor. Without a guide, all of it is a plain curve."""
    ends = [_joined(clicks[at], label) for at in (0, -1)]
    points = np.array([each.point for each in clicks], float)
    for at, end in zip((0, -1), ends, strict=True):
        points[at] = end.point if end else points[at]
    legs, start = [], 0
    for plain, run in groupby(each.plain or guide is None for each in clicks[1:]):
        stop = start + len(list(run))
        own, start = points[start : stop + 1], stop
        legs.append(_curve(own, vessels) if plain or guide is None else trace_stroke(guide, own, label))
    whole = Stroke(np.concatenate([leg.path for leg in legs]), np.concatenate([leg.radii for leg in legs]))
    stroke = Stroke(whole.path, (wider * _radii(whole, ends, vessels)).clip(0.5))
    return stroke if over else beside(vessels, stroke, label, points)


def pen_label(clicks: Sequence[Click], guide: Guide | None) -> Label:
    """That of the vessel which it begins on, or else ends on. One that joins none has the label that the model sees."""
    touched = [each.on.label for each in (clicks[0], clicks[-1]) if each.on and each.on.label is not Label.NOT_VESSEL]
    if touched:
        return touched[0]
    return (guide and guide.likelier_label(np.array([each.point for each in clicks]))) or Label.UNDECIDED


@dataclass(frozen=True, eq=False)
class Drawn:
    """A vessel of the other class that the stroke runs along makes room for it."""

    stroke: Stroke
    label: Label

    def change(self, vessels: VesselMap) -> Change:
        roomy = making_room(vessels, self.stroke, self.label)
        painted = Paint(self.stroke, self.label).change(roomy)
        return Change.between(painted.title, vessels, painted.applied_to(roomy))


def penned(stroke: Stroke, label: Label, rgb: Bytes, over: bool = False) -> Edit:
    """With `over`, what it runs along of other labels takes its own, and is no second vessel beside it."""
    return Crossed(Measured(Paint(stroke, label, over) if over else Drawn(stroke, label), rgb))


def _joined(click: Click, label: Label) -> _Joined | None:
    if click.on is None or click.on.label is not label:
        return None
    shape = click.on.shape
    at = int(np.hypot(*(shape.centerline - click.point).T).argmin())
    # Around a tip the mask is rounded off, and at a fork it swells.
    nearby = np.argsort(np.abs(np.arange(len(shape.widths)) - at))[:_NEARBY_POINTS]
    width = float(np.median(shape.widths[nearby]))
    to_tip = np.hypot(*(shape.centerline[[0, -1]] - shape.centerline[at]).T).min()
    return _Joined(shape.centerline[at], width / 2, bool(to_tip <= _AT_END * width))


def _curve(points: Floats, vessels: VesselMap) -> Stroke:
    """It has no width of its own."""
    along = lengths_along(as_complex(points)) + 1e-3 * np.arange(len(points))
    stops = np.linspace(0, along[-1], max(round(along[-1] / (SPACING_PX * vessels.unit_px)), 1) + 1)
    path = CubicSpline(along, points, bc_type="natural")(stops).clip(0, np.array(vessels.size[::-1]) - 1)
    return Stroke(path, np.full(len(path), np.nan))


def _radii(seen: Stroke, ends: Sequence[_Joined | None], vessels: VesselMap) -> Floats:
    """`seen` has the radii that the photo shows. No vessel is wider than the one that it comes from."""
    joined, known = [end for end in ends if end], np.isfinite(seen.radii)
    if len(joined) == 2 and all(end.at_end for end in joined):
        taper = np.interp(seen.along, (0, max(seen.along[-1], 1e-6)), [end.radius for end in joined])
        most = np.minimum(_MOST_OF_TAPER * taper, taper.max())
        return np.where(known, seen.radii, taper).clip(_LEAST_OF_TAPER * taper, most)
    if known.any():
        radii = np.interp(seen.along, seen.along[known], seen.radii[known])
    else:
        radii = np.full(len(known), next((end.radius for end in joined if end.at_end), _USUAL_PX * vessels.unit_px / 2))
    # Where it crosses a wide vessel at a slant, the photo shows that one's width.
    going_on = (_MOST_OF_END * end.radius for end in joined if end.at_end)
    return np.minimum(radii, min([max((end.radius for end in joined), default=np.inf), *going_on]))
