"""Keep a grader's cuts and joins on their vessels while those are erased, merged or drawn on."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from avviewer.graph.graph import Graph, graph_of, index_at
from avviewer.vessels.change import Change
from avviewer.vessels.strokes import as_complex
from avviewer.vessels.vessel_map import Tie, VesselMap


def with_ties_kept(change: Change, vessels: VesselMap) -> Change:
    """A tie follows an end that is shortened, and goes with one that is gone. A cut end joins what is drawn onto it."""
    if not vessels.ties or change.ties or not vessels.segments:
        return change
    reshaped = _Reshaped(graph_of(vessels), graph_of(change.applied_to(vessels)), change)
    ties = tuple(kept for tie in vessels.ties for kept in reshaped.ties_for(tie))
    return change if ties == vessels.ties else replace(change, ties=(vessels.ties, ties))


class _Reshaped:
    def __init__(self, before: Graph, after: Graph, change: Change) -> None:
        self._before, self._after = before, after
        new = (each for each in change.after if each.id not in before.index)
        self._drawn = {after.index[each.id] for each in new if change.split_from(each) is None}

    def ties_for(self, tie: Tie) -> Iterator[Tie]:
        marks, end = self._after.layout.marks, self._moved(tie.end)
        if end is None or (number := index_at(marks, end)) is None:
            return
        if tie.to is None:
            yield Tie(end, None)
            yield from (Tie(end, complex(marks[other])) for other in self._drawn_onto(number)[:1])
        elif (to := self._moved(tie.to)) is not None:
            yield Tie(end, to)

    def _moved(self, place: complex) -> complex | None:
        """The nearest place on what is left of its segment: an end's mark, or a point of a centerline."""
        old, new = self._before.layout, self._after.layout
        if not self._after.segments:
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
        pairs, labels = self._after.layout.pairs, self._after.labels
        at_end = pairs.touching & ((pairs.first == end) | (pairs.second == end))
        others = np.where(pairs.first == end, pairs.second, pairs.first)[at_end].tolist()
        return [other for other in others if other // 2 in self._drawn and labels[other // 2] == labels[end // 2]]
