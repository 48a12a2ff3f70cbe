"""The gestures that a grader would try on a fault, the likeliest first. Each is an edit of the real tools."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from avviewer.drawing.render import Overlay
from avviewer.editing.crossings import Crossed
from avviewer.editing.mending import mend_at
from avviewer.editing.painting import MarkCrossing
from avviewer.editing.reshaping import Erase
from avviewer.editing.separating import separate_along
from avviewer.editing.snapping import Measured, drawing, trace_stroke
from avviewer.graph.trees import trees_of
from avviewer.tracing.guide import Guide
from avviewer.vessels.arrays import Floats
from avviewer.vessels.edits import Edit, Relabel
from avviewer.vessels.segment import Label, SegmentId
from avviewer.vessels.strokes import Stroke
from avviewer.vessels.vessel_map import VesselMap
from benchmarks.grading.faults import Experts, Fault, Findings, Kind
from benchmarks.grading.hand import Hand

_WORTH = 0.4  # of a fault, that a preview must promise to mend
_MOST_IN_A_DRAG, _LONGEST_LEG = 4, 0.12  # faults, and the way between two as a share of the field
_ON_COURSE = 0.85  # of a fault's way, that a drawing tool's preview must cover


class Move(NamedTuple):
    """One click or one drag."""

    tool: str
    edit: Edit


class Moves:
    """A grader sees each tool's preview, and so passes over a gesture whose preview is plainly wrong."""

    def __init__(self, guide: Guide, experts: Experts, hand: Hand) -> None:
        self._guide, self._rgb, self._experts, self._hand = guide, guide.rgb, experts, hand

    def against(self, fault: Fault, vessels: VesselMap, findings: Findings) -> Iterator[Move]:
        hand, experts = self._hand, self._experts
        if fault.kind is Kind.CROSSING:
            middle = fault.points.mean(0)
            mend = mend_at(vessels, hand.click(middle), hand.tolerance_px)
            if mend and all(experts.right_share(each.line, mend.label) > _ON_COURSE for each in mend.bridges):
                yield Move("mend", Measured(mend, self._rgb))
            yield Move("crossing", MarkCrossing(hand.stroke(np.array([middle, middle + 0.1]), 3 * experts.slack_px)))
            return
        if fault.kind is not Kind.MISSED:
            yield from self._labeling(fault, vessels, findings)
        if fault.kind is Kind.FALSE:
            yield Move("eraser", Erase(hand.stroke(fault.path, 1.5 * experts.slack_px)))
            return
        yield from self._mending(fault, vessels)
        path, fused = self._led_on(fault), experts.has_other_class_beside(fault)
        if fault.kind is Kind.SWAPPED and fused:
            yield from self._separating(fault, vessels)
        over = fault.kind is Kind.SWAPPED and not fused
        stroke = trace_stroke(self._guide, hand.click(path[[0, -1]]), fault.label)
        if self._covered([stroke.path], fault) > _ON_COURSE:
            yield Move("trace", drawing(stroke, fault.label, self._rgb, over))
        stroke = hand.stroke(path, experts.radius_px(fault.label, fault.path))
        yield Move("brush", drawing(stroke, fault.label, self._rgb, over))

    def _mending(self, fault: Fault, vessels: VesselMap) -> Iterator[Move]:
        """A click that adds a candidate or carries a vessel through, if that is all of the fault and little else."""
        for aim in _spaced(fault.path, 5)[1:-1]:
            mend = mend_at(vessels, self._hand.click(aim), self._hand.tolerance_px)
            if mend is None or mend.label is not fault.label:
                continue
            segments = [*mend.added, *(vessels.segments[key] for key in mend.relabeled)]
            lines = [*(each.line for each in mend.bridges), *(each.shape.centerline for each in segments)]
            wrong_px = sum(each.shape.length - self._experts.right_px(each, fault.label) for each in segments)
            if lines and self._covered(lines, fault) > _ON_COURSE and wrong_px < self._experts.stretch_px / 2:
                yield Move("mend", Measured(mend, self._rgb))
                return

    def _separating(self, fault: Fault, vessels: VesselMap) -> Iterator[Move]:
        path = self._hand.drag(fault.path)
        for swapped in (False, True):
            pair = separate_along(vessels, path, self._hand.tolerance_px, self._rgb, swapped)
            if pair and self._covered([pair.strokes[fault.label].path], fault) > _ON_COURSE:
                yield Move("separate", pair)
                return

    def _labeling(self, fault: Fault, vessels: VesselMap, findings: Findings) -> Iterator[Move]:
        """A click on a segment, its branches or its tree; or a drag along the fault, or across its like."""
        overlay, options = Overlay(vessels), [set[SegmentId]()]
        for aim in _spaced(fault.path, 7)[1:-1]:
            if (key := overlay.segment_near(self._hand.click(aim), self._hand.tolerance_px)) is not None:
                scopes = ([key], trees_of(vessels).downstream(key), trees_of(vessels).tree(key))
                options += [{k for k in keys if vessels.segments[k].label is not Label.NOT_VESSEL} for keys in scopes]
        options.append(overlay.segments_along(self._hand.drag(fault.path)))
        options.append(self._across(fault, vessels, overlay, findings))
        best = max(options, key=lambda keys: self._gain(keys, fault.label, vessels))
        if self._gain(best, fault.label, vessels) > _WORTH * len(fault.points):
            yield Move("label", Crossed(Relabel(dict.fromkeys(best, fault.label))))

    def _across(self, fault: Fault, vessels: VesselMap, overlay: Overlay, findings: Findings) -> set[SegmentId]:
        """What one drag takes that goes on to the neighbors of this fault, as long as it crosses nothing right."""
        path, taken = [_spaced(fault.path, 3)[1]], set[SegmentId]()
        others = [_spaced(each.path, 3)[1] for each in findings.stretches if each.label is fault.label]
        for _ in range(_MOST_IN_A_DRAG - 1):
            others = sorted(
                (each for each in others if (each != path[-1]).any()), key=lambda each: math.dist(each, path[-1])
            )
            if not others or math.dist(others[0], path[-1]) > _LONGEST_LEG * self._experts.field_px:
                break
            line = np.array([*path, others[0]])
            ends = [
                line[end] + self._hand.tolerance_px * _unit(line[end] - line[inner])
                for end, inner in ((0, 1), (-1, -2))
            ]
            keys = overlay.segments_along(self._hand.drag(np.vstack([ends[0], line, ends[1]])))
            if any(self._gain({key}, fault.label, vessels) < 0 for key in keys):
                break
            path, taken = [*path, others[0]], keys
        return taken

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
        aims = [path[end] + reach * _unit(step) for end, step in zip((0, -1), outward, strict=True)]
        line = self._experts.line(fault.label)
        first, last = (line[np.hypot(*(line - aim).T).argmin()] for aim in aims)
        return np.vstack([first, path, last])

    def _covered(self, lines: list[Floats], fault: Fault) -> float:
        dense = np.concatenate([Stroke(line, np.ones(len(line))).resampled(1).path for line in lines])
        return float(np.mean(KDTree(dense).query(fault.path)[0] <= self._experts.slack_px))


def _unit(step: Floats) -> Floats:
    return step / max(np.hypot(*step), 1)


def _spaced(path: Floats, count: int) -> Floats:
    return path[np.linspace(0, len(path) - 1, count).astype(int)]
