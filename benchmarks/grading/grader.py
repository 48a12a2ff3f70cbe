"""One grader's work on one photo.

The experts' map stands for what the grader can tell from the photo: a vessel's label, and its way home from a loose
piece. It never says what a gesture would gain. Each key, click and undo is an action, also if it turns out wrong.
"""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial import KDTree

from avviewer.drawing.render import Overlay
from avviewer.editing.crossings import Crossed
from avviewer.editing.kept_ties import with_ties_kept
from avviewer.editing.zone.answers import LABEL_REPLIES
from avviewer.tracing.guide import Guide
from avviewer.vessels.arrays import Floats
from avviewer.vessels.change import Change
from avviewer.vessels.disc import Disc
from avviewer.vessels.edits import Edit, Relabel
from avviewer.vessels.segment import Concern, Label, SegmentId
from avviewer.vessels.strokes import as_xy
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.review.map_check import Item, Topic, items_of
from benchmarks.grading.drawing import draw_along
from benchmarks.grading.faults import Experts, Fault, Kind
from benchmarks.grading.hand import Hand

_ON_COURSE = 0.85  # of a dotted line, that has to lie on the vessel
_IN_VIEW = 0.4  # of a fault, that has to lie in the yellow band to be seen there
_MOST_ITEMS, _MOST_TRIES = 100, 4


@dataclass
class Work:
    vessels: VesselMap
    actions: Counter[str] = field(default_factory=Counter)  # by tool, and "undo"
    changes: list[Change] = field(default_factory=list)  # those that were not undone
    looked_at: list[Floats] = field(default_factory=list)  # the points of each item of the list, in turn


class Grader:
    def __init__(self, vessels: VesselMap, experts: Experts, guide: Guide, hand: Hand, disc: Disc | None) -> None:
        self.work, self._tool = Work(vessels), "label"
        self._experts, self._guide, self._hand, self._disc = experts, guide, hand, disc

    def go_through_list(self) -> None:
        """Without the trees at its end, for which Accept vouches too."""
        seen = set()
        while len(seen) < _MOST_ITEMS:
            items = (each for each in items_of(self.work.vessels) if each.topic is not Topic.TREE)
            if (item := next((each for each in items if each.identity not in seen), None)) is None:
                return
            seen.add(item.identity)
            self.work.looked_at.append(points := item.points(self.work.vessels))
            self._answer(item, points)
            answered = self.work.actions.total()
            for fault in self._faults([Kind.SWAPPED]):
                if lies_along(fault, points, self._experts):
                    self._mend(fault)
            self.work.actions["keys"] += self.work.actions.total() > answered  # N, to go on with the list

    def look_over(self, kinds: Collection[Kind], notices: Callable[[], bool]) -> None:
        """`notices` is asked once for each fault."""
        for fault in self._faults(kinds):
            if notices() and self._is_there(fault):
                self._mend(fault)

    def _answer(self, item: Item, points: Floats) -> None:
        if item.concern is Concern.ORIGIN:
            answer = item.answers[1]
            if (way := self._way_home(points, item.label)) is not None:
                # The answer chooses the Pen and sets its first point, and N goes on with the list.
                edit, _, clicks = draw_along(
                    self.work.vessels, self._guide, self._experts, self._hand, way[::-1], item.label
                )
                self._tool = "pen"
                self._do("pen", edit, clicks + 1)
                return
        elif item.topic is Topic.GAP:
            answer = item.answers[self._experts.right_share(points, item.label) < _ON_COURSE]
        else:
            # A fine vessel that the experts left out is a matter of style.
            seen = self._experts.label_of(points)
            label = item.label if seen is None or (seen is Label.NOT_VESSEL and item.topic is Topic.DOUBT) else seen
            answer = next(each for each in item.answers if each.kind is LABEL_REPLIES[label])
        assert answer.edit is not None
        self._do("list", answer.edit)

    def _mend(self, fault: Fault) -> None:
        """Click each segment along it that has the wrong label. If that is not all, draw the vessel."""
        if fault.kind is not Kind.MISSED:
            for _ in range(_MOST_TRIES):
                if (wrong := self._wrong_segment(fault)) is None:
                    break
                self._do("label", Crossed(Relabel(dict([wrong]))))
        if fault.kind is not Kind.FALSE and self._is_there(fault):
            before, path = (
                self.work.vessels,
                self._way_home(fault.points, fault.label) if fault.kind is Kind.LOOSE else fault.path,
            )
            if path is not None:
                edit, _, clicks = draw_along(before, self._guide, self._experts, self._hand, path, fault.label)
                self._do("pen", edit, clicks)
                if self._is_there(fault):
                    self.work.actions["undo"] += 1
                    self.work.vessels = before
                    self.work.changes.pop()

    def _wrong_segment(self, fault: Fault) -> tuple[SegmentId, Label] | None:
        vessels = self.work.vessels
        overlay, path = Overlay(vessels), fault.path if fault.kind is not Kind.LOOSE else fault.points
        for aim in path[np.linspace(0, len(path) - 1, 9).astype(int)[1:-1]]:
            if (key := overlay.segment_near(self._hand.click(aim), self._hand.tolerance_px)) is not None:
                segment = vessels.segments[key]
                if (label := self._experts.label_of(segment.shape.centerline)) not in (None, segment.label):
                    return key, label
        return None

    def _way_home(self, piece: Floats, label: Label) -> Floats | None:
        """Along the vessel in the photo, to a loose piece from the disc or the nearest other part with its label."""
        others = np.concatenate(
            [each.shape.centerline for each in self.work.vessels.segments.values() if each.label is label]
        )
        others = others[KDTree(piece).query(others)[0] > 2 * self._experts.slack_px]
        if disc := self._disc:
            margin = complex(disc.x, disc.y) + disc.diameter / 2 * np.exp(2j * np.pi * np.linspace(0, 1, 200))
            others = np.concatenate([others, as_xy(margin)])
        return self._experts.way_between(piece, others, label)

    def _do(self, tool: str, edit: Edit, actions: int = 1) -> None:
        work = self.work
        work.actions[tool] += actions
        if tool not in ("list", self._tool):
            work.actions["keys"] += 1
            self._tool = tool
        work.changes.append(change := with_ties_kept(edit.change(work.vessels), work.vessels))
        work.vessels = change.applied_to(work.vessels)

    def _faults(self, kinds: Collection[Kind]) -> list[Fault]:
        vessels = self.work.vessels
        found = self._experts.stretches(vessels) if set(kinds) - {Kind.LOOSE} else []
        found += self._experts.loose(vessels, self._disc) if Kind.LOOSE in kinds else []
        return [each for each in found if each.kind in kinds]

    def _is_there(self, fault: Fault) -> bool:
        others = (each for each in self._faults([fault.kind]) if each.label is fault.label)
        return any(lies_along(fault, each.points, self._experts) for each in others)


def lies_along(fault: Fault, points: Floats, experts: Experts) -> bool:
    return bool(np.mean(KDTree(points).query(fault.points)[0] <= 2 * experts.slack_px) > _IN_VIEW)
