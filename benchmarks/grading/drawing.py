"""A grader's use of the Pen, and how well it redraws the experts' own vessels."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from avviewer.drawing.render import Overlay
from avviewer.editing.pen import Click, pen_label, pen_stroke, penned
from avviewer.editing.reshaping import Erase
from avviewer.tracing.guide import Guide
from avviewer.vessels.arrays import Floats
from avviewer.vessels.edits import Edit
from avviewer.vessels.segment import Label
from avviewer.vessels.strokes import Stroke
from avviewer.vessels.vessel_map import SPACING_PX, VesselMap
from benchmarks.grading.faults import Experts
from benchmarks.grading.hand import Hand

_ON_COURSE = 0.9  # of the vessel that a stroke must cover, and of the stroke that must lie on the vessel
_LEAST_WIDTH, _LENGTHS = 1 / 300, (1 / 40, 1 / 8)  # of the field's width, for a stretch that is redrawn
_STRETCHES_A_PHOTO = 12
_HOOK_POINTS = 4  # at either end of a segment, where a skeleton bends away from the vessel's middle
_KEPT_POINTS = 2  # at either end of a stretch, which are not erased


def draw_along(
    vessels: VesselMap, guide: Guide, experts: Experts, hand: Hand, path: Floats, label: Label
) -> tuple[Edit, Stroke, int]:
    """With a click at either end. If the preview strays from the vessel, a third click goes where it strays most."""
    overlay = Overlay(vessels)

    def click(aim: Floats) -> Click:
        key = overlay.segment_near(point := hand.click(aim), hand.tolerance_px)
        return Click(point, None if key is None else vessels.segments[key])

    clicks = [click(path[0]), click(path[-1])]
    stroke = pen_stroke(vessels, guide, clicks, label)
    if not follows(stroke, path, experts):
        clicks.insert(1, click(path[KDTree(stroke.resampled(1).path).query(path)[0].argmax()]))
        stroke = pen_stroke(vessels, guide, clicks, label)
    joins = clicks[-1].on is not None and clicks[-1].on.label is label  # or one more click has to finish it
    return penned(stroke, label, guide.rgb), stroke, len(clicks) + (not joins) + (pen_label(clicks, guide) is not label)


def follows(stroke: Stroke, path: Floats, experts: Experts) -> bool:
    drawn, true = (each.resampled(1).path for each in (stroke, Stroke(path, np.ones(len(path)))))
    shares = (np.mean(KDTree(one).query(other)[0] <= experts.slack_px) for one, other in ((drawn, true), (true, drawn)))
    return bool(min(shares) >= _ON_COURSE)


def redrawn(whole: VesselMap, guide: Guide, experts: Experts, hand: Hand) -> Iterator[tuple[bool, bool]]:
    """Erase stretches of the experts' map. For each, whether the Pen follows it, and whether it has its width."""
    shortest, longest = (experts.field_px * share for share in _LENGTHS)
    hooks_px = 2 * _HOOK_POINTS * SPACING_PX * whole.unit_px
    wide = [each for each in whole.segments.values() if each.shape.width > _LEAST_WIDTH * experts.field_px]
    usable = [each for each in wide if each.label.decided and each.shape.length > shortest + hooks_px]
    for segment in usable[:: max(len(usable) // _STRETCHES_A_PHOTO, 1)]:
        shape = segment.shape
        count = min(len(shape.widths) - 2 * _HOOK_POINTS, round(longest / shape.length * len(shape.widths)))
        start = (len(shape.widths) - count) // 2
        path, widths = shape.centerline[start : start + count], shape.widths[start : start + count]
        inner = slice(_KEPT_POINTS, -_KEPT_POINTS)
        erased = Erase(Stroke(path[inner], widths[inner] / 2 + 1), segment.label).change(whole).applied_to(whole)
        stroke = draw_along(erased, guide, experts, hand, path, segment.label)[1]
        true = float(np.median(widths))
        yield follows(stroke, path, experts), abs(2 * np.median(stroke.radii) - true) <= max(true / 4, 1)
