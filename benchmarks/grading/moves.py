"""The gestures that a grader would try on a fault, the likeliest first. Each is an edit of the real tools."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from avviewer.drawing.render import Overlay
from avviewer.editing.painting import MarkCrossing, Paint
from avviewer.editing.reshaping import Erase
from avviewer.editing.snapping import Measured, trace_stroke
from avviewer.vessels.arrays import Bytes, Floats
from avviewer.vessels.edits import Edit, Relabel
from avviewer.vessels.segment import Label, SegmentId
from avviewer.vessels.vessel_map import VesselMap
from benchmarks.grading.faults import Experts, Fault, Kind
from benchmarks.grading.hand import Hand

_WORTH = 0.4  # of a fault, that a preview must promise to mend
_ON_COURSE = 0.85  # of a fault's way, that a trace's preview must cover


class Move(NamedTuple):
    tool: str
    edit: Edit
    actions: int = 1  # clicks and drags


class Moves:
    """A grader sees each tool's preview, and so passes over a gesture whose preview is plainly wrong."""

    def __init__(self, rgb: Bytes, experts: Experts, hand: Hand) -> None:
        self._rgb, self._experts, self._hand = rgb, experts, hand

    def against(self, fault: Fault, vessels: VesselMap) -> Iterator[Move]:
        hand, experts = self._hand, self._experts
        if fault.kind is Kind.CROSSING:
            middle = fault.points.mean(0)
            yield Move("crossing", MarkCrossing(hand.stroke(np.array([middle, middle + 0.1]), 3 * experts.slack_px)))
            return
        if fault.kind is not Kind.MISSED:
            yield from self._labeling(fault, vessels)
        if fault.kind is Kind.FALSE:
            yield Move("eraser", Erase(hand.stroke(fault.path, 1.5 * experts.slack_px)))
            return
        path = self._led_on(fault)
        ends = hand.click(path[[0, -1]])
        stroke = trace_stroke(self._rgb, *ends, experts.field_px)
        if self._covers(stroke.resampled(1).path, fault):
            yield Move("trace", Measured(Paint(stroke, fault.label), self._rgb))
        stroke = hand.stroke(path, experts.radius_px(fault.label, fault.path))
        yield Move("brush", Measured(Paint(stroke, fault.label), self._rgb))

    def _labeling(self, fault: Fault, vessels: VesselMap) -> Iterator[Move]:
        """A click on a segment, alone, with its branches or with its tree; or a drag along the fault."""
        overlay, options = Overlay(vessels), [set[SegmentId]()]
        for aim in fault.path[np.linspace(0, len(fault.path) - 1, 7).astype(int)[1:-1]]:
            if (key := overlay.segment_near(self._hand.click(aim), self._hand.tolerance_px)) is not None:
                scopes = ([key], vessels.downstream(key), vessels.tree(key))
                options += [{k for k in keys if vessels.segments[k].label is not Label.NOT_VESSEL} for keys in scopes]
        options.append(overlay.segments_along(self._hand.drag(fault.path)))
        best = max(options, key=lambda keys: self._gain(keys, fault.label, vessels))
        if self._gain(best, fault.label, vessels) > _WORTH * len(fault.points):
            yield Move("label", Relabel(dict.fromkeys(best, fault.label)))

    def _gain(self, keys: set[SegmentId], label: Label, vessels: VesselMap) -> float:
        """In pixels of centerline. What would be spoiled weighs more than what is mended."""
        gain, right_px = 0.0, self._experts.right_px
        for segment in (vessels.segments[key] for key in keys if vessels.segments[key].label is not label):
            gain += right_px(segment, label) - 2.5 * right_px(segment, segment.label)
        return gain

    def _led_on(self, fault: Fault) -> Floats:
        """The fault's way, with both ends led a little on, to where the map is right."""
        path, reach = fault.path, 1.5 * self._experts.slack_px
        outward = [path[end] - path[end + np.sign(end + 0.5).astype(int) * min(5, len(path) - 1)] for end in (0, -1)]
        aims = [path[end] + reach * step / max(np.hypot(*step), 1) for end, step in zip((0, -1), outward, strict=True)]
        line = self._experts.line(fault.label)
        first, last = (line[np.hypot(*(line - aim).T).argmin()] for aim in aims)
        return np.vstack([first, path, last])

    def _covers(self, line: Floats, fault: Fault) -> bool:
        return bool(np.mean(KDTree(line).query(fault.path)[0] <= self._experts.slack_px) > _ON_COURSE)
