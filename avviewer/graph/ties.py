"""The edits by which a grader overrules the graph. They are stored as places on the photo."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from avviewer.graph.graph import AT_DISC, Graph, JointKind, graph_of
from avviewer.graph.trees import trees_of
from avviewer.vessels.change import Change
from avviewer.vessels.errors import UserError
from avviewer.vessels.segment import SegmentId
from avviewer.vessels.strokes import as_complex
from avviewer.vessels.vessel_map import Tie, VesselMap

CUT, JOIN = "cut a branch from its trunk", "join a branch to a trunk"


@dataclass(frozen=True)
class Cut:
    """Part a segment, with all that hangs on it, from its trunk."""

    segment: SegmentId

    def change(self, vessels: VesselMap) -> Change:
        return _with_ties(CUT, vessels, self.segment, _cut_off(vessels, self.segment))


@dataclass(frozen=True)
class Join:
    """Hang a segment on another, by its nearer end. No label changes."""

    segment: SegmentId
    parent: SegmentId

    def change(self, vessels: VesselMap) -> Change:
        graph, trees = graph_of(vessels), trees_of(vessels)
        if self.segment in trees.upstream(self.parent):
            raise UserError("A vessel cannot come from one of its own branches. Pick the branch first.")
        index, trunk = graph.index[self.segment], vessels.segments[self.parent].shape
        line, marks = as_complex(trunk.centerline.astype(float)), graph.layout.marks
        distances = np.abs(graph.layout.ends.tip[2 * index : 2 * index + 2, None] - line)
        side, at = np.unravel_index(distances.argmin(), distances.shape)
        target, from_ends = line[at], np.abs(line[[0, -1]] - line[at])
        if from_ends.min() <= trunk.width:
            target = marks[2 * graph.index[self.parent] + from_ends.argmin()]
        root = trees.upstream(self.segment)[-1]
        # A loose piece comes along whole. Any other would close a loop, so it leaves its old trunk.
        is_loose = graph.from_disc[graph.index[root]] >= AT_DISC and root != trees.upstream(self.parent)[-1]
        ties = [] if is_loose else _cut_off(vessels, self.segment)
        return _with_ties(JOIN, vessels, self.segment, [*ties, Tie(complex(marks[2 * index + side]), complex(target))])


def _cut_off(vessels: VesselMap, segment: SegmentId) -> list[Tie]:
    """A piece that is cut from its trunk may touch something else, and is cut from that too."""
    if trees_of(vessels).parents[segment] is None:
        return []
    piece, ties = {graph_of(vessels).index[key] for key in trees_of(vessels).downstream(segment)}, list[Tie]()
    while ends := _ends_that_hold(graph := graph_of(vessels), piece):
        ends.sort(key=lambda end: end // 2 != graph.index[segment])  # the piece begins at the first cut
        new = [Tie(complex(graph.layout.marks[end]), None) for end in ends]
        if set(new) <= set(ties):  # two segments lie exactly on each other
            break
        ties += new
        vessels = replace(vessels, ties=_in_place_of(vessels.ties, new))
    return ties


def _ends_that_hold(graph: Graph, piece: set[int]) -> list[int]:
    """Those to cut. Where the piece goes on within itself, it is the other vessel's end."""
    found = []
    for joint in graph.joints:
        if joint.kind is JointKind.CONTACT or (joint.end // 2 in piece) == (joint.other in piece):
            continue
        met = [joint.end] if joint.other_end is None else graph.ends_at[graph.nodes[joint.end]]
        own = [end for end in met if end // 2 in piece]
        found += own if len(own) == 1 else [end for end in met if end not in own]
    return sorted(set(found))


def _in_place_of(old: Sequence[Tie], new: Sequence[Tie]) -> tuple[Tie, ...]:
    ends, cut = {tie.end for tie in new}, {tie.end for tie in new if tie.to is None}
    return (*(tie for tie in old if tie.end not in ends and tie.to not in cut), *new)


def _with_ties(title: str, vessels: VesselMap, segment: SegmentId, ties: list[Tie]) -> Change:
    """The segment is listed, so that an undo shows where it was."""
    if (new := _in_place_of(vessels.ties, ties)) == vessels.ties:
        return Change(title)
    own = (vessels.segments[segment],)
    return Change(title, own, own, ties=(vessels.ties, new))
