"""Keep a grader's cuts and joins on their vessels while those are erased, merged or drawn on."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from avviewer.graph.graph import graph_of, index_at
from avviewer.graph.layout import layout_of
from avviewer.vessels.change import Change
from avviewer.vessels.strokes import as_complex
from avviewer.vessels.vessel_map import Tie, VesselMap


def with_ties_kept(change: Change, vessels: VesselMap) -> Change:
    """A tie follows an end that is shortened, and goes with one that is gone. A cut end joins what is drawn onto it."""
    if not vessels.ties or change.ties or not vessels.segments:
        return change
    reshaped = _Reshaped(vessels, change)
    ties = tuple(kept for tie in vessels.ties for kept in reshaped.ties_for(tie))
    return change if ties == vessels.ties else replace(change, ties=(vessels.ties, ties))


class _Reshaped:
    def __init__(self, vessels: VesselMap, change: Change) -> None:
        self._segments = list(change.applied_to(vessels).segments.values())
        self._old = graph_of(vessels).layout
        self._new = layout_of([each.shape for each in self._segments], vessels.unit_px)
        added = (each for each in change.after if each.id not in vessels.segments)
        self._drawn = {each.id for each in added if change.split_from(each) is None}

    def ties_for(self, tie: Tie) -> Iterator[Tie]:
        marks, end = self._new.marks, self._moved(tie.end)
        if end is None or (number := index_at(marks, end)) is None:
            return
        if tie.to is None:
            yield Tie(end, None)
            yield from (Tie(end, complex(marks[other])) for other in self._drawn_onto(number)[:1])
        elif (to := self._moved(tie.to)) is not None:
            yield Tie(end, to)

    def _moved(self, place: complex) -> complex | None:
        """The nearest place on what is left of its segment: an end's mark, or a point of a centerline."""
        old, new = self._old, self._new
        if not self._segments:
            return None
        if index_at(new.marks, place) is not None:
            return place
        if (end := index_at(old.marks, place)) is not None:
            owner = end // 2
        elif (point := index_at(old.points, place)) is not None:
            owner = old.owners[point]
        else:
            return None
        is_shared = np.isin(new.points, as_complex(old.shapes[owner].centerline.astype(float)))
        # A neighbor shares one tip with it.
        left = np.flatnonzero(is_shared & (np.bincount(new.owners, is_shared) > 1)[new.owners])
        if not len(left):
            return None
        nearest = left[np.abs(new.points[left] - place).argmin()]
        for end in 2 * new.owners[nearest] + np.arange(2):
            if new.ends.tip[end] == new.points[nearest]:
                return complex(new.marks[end])
        return complex(new.points[nearest])

    def _drawn_onto(self, end: int) -> list[int]:
        """The ends of new segments of its label that touch it."""
        label = self._segments[end // 2].label
        touched = {other: self._segments[other // 2] for other in self._new.ends_touching(end)}
        return [other for other, segment in touched.items() if segment.id in self._drawn and segment.label is label]
