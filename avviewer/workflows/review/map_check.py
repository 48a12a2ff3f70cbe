"""The list by which a whole map is checked: its faults and its doubted vessels, worst first, and then its trees.

Lengths are in pixels of the tracing grid. They were set on three data sets (benchmarks.grading).
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from avviewer.editing.gaps import Gap, LeaveGap, gaps_of
from avviewer.editing.zone.answers import WITH_ARTICLE, Answer, Reply, answers_to, in_words
from avviewer.graph.faults import Anomaly, Fault, faults_of
from avviewer.graph.graph import kept_with_map
from avviewer.graph.trees import trees_of
from avviewer.measure.calibers.check_next import Question, followers
from avviewer.measure.more.junctions import lengths_with_branches
from avviewer.vessels.segment import Concern, Label, SegmentId
from avviewer.vessels.strokes import as_xy
from avviewer.vessels.vessel_map import VesselMap

_LEAST_PX = 20  # of a piece that is worth a question
_LEAST_TREE_PX = 60  # that nobody has vouched for
# The model is too sure of itself, and most of all when it is surest. This power of its doubt is nearer the chance.
_DOUBT_POWER = 0.6
_LEAST_WRONG_PX = 14  # the expected wrong length of a vessel that is listed for its doubt alone
_CHANCE_AT_A_FAULT = 0.1  # that is added for a vessel which does what none can
_REACH_PX = 250  # the most of such a vessel that is put in doubt: a long one is seldom wrong


class Topic(StrEnum):
    DISPUTE = "The visits disagree"
    DOUBT = "Doubtful label"
    CHANGE = "Changes its class"
    LOOSE = "Leads nowhere"
    ORIGIN = "Not joined to a tree"
    GAP = "Breaks off"
    OWN_CROSSING = "Crosses its own class"
    LOOP = "Closes a loop"
    BULGE = "Wider than its trunk"
    TREE = "Whole tree"

    @property
    def is_fault(self) -> bool:
        return self not in (Topic.DISPUTE, Topic.DOUBT, Topic.TREE)


_REASONS = {
    Anomaly.CHANGE_OF_CLASS: (Topic.CHANGE, "It seems to come from {other} in the white circle."),
    Anomaly.LOOSE: (Topic.LOOSE, "It begins in the white circle, and never reaches the disc."),
    Anomaly.OWN_CROSSING: (Topic.OWN_CROSSING, "It crosses {own} in the white circle, which {own} never does."),
    Anomaly.LOOP: (Topic.LOOP, "It runs into {own} in the white circle, and so closes a loop."),
    Anomaly.BULGE: (Topic.BULGE, "It is much wider than the vessel that it comes from in the white circle."),
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Item(Question):
    topic: Topic
    words: str
    answers: tuple[Answer, ...]

    @property
    def identity(self) -> Hashable:
        return self.topic is Topic.TREE, super().identity


@kept_with_map
def items_of(vessels: VesselMap) -> tuple[Item, ...]:
    """An answer is stored in the map, so the item that it settles is not found again."""
    gaps = [_about_gap(vessels, gap) for gap in gaps_of(vessels) if gap.beyond_px >= _LEAST_PX * vessels.unit_px]
    with_gap = {key for each in gaps for key in each.flipped}
    labels = list(_about_vessels(vessels, with_gap))
    asked = with_gap.union(*(each.shown for each in labels if each.topic.is_fault))
    found = sorted([*gaps, *labels, *_about_origins(vessels, asked)], key=_order)
    return (*found, *sorted(_about_trees(vessels), key=_order))


def still_open(vessels: VesselMap, with_list: bool) -> list[str]:
    """What keeps the map from being a set of whole trees that a grader has looked at, in sentences."""
    items, found = items_of(vessels) if with_list else (), []
    if faults := sum(each.topic.is_fault for each in items):
        found.append(f"Faults that the map's check still lists: {faults}.")
    if doubts := sum(each.topic is Topic.DOUBT for each in items):
        found.append(f"Doubtful vessels that you have not answered for: {doubts}.")
    if loose := len(_loose_pieces(vessels)):
        found.append(f"Pieces that reach neither the disc nor the photo's edge: {loose}.")
    return found


def _order(item: Item) -> float:
    return -item.weight


def _whole_vessels(vessels: VesselMap) -> dict[SegmentId, list[SegmentId]]:
    """By their first segments. At a fork, a vessel goes on along the branch of its class on which most hangs."""
    trees, lengths, segments = trees_of(vessels), lengths_with_branches(vessels), vessels.segments
    firsts: dict[SegmentId, SegmentId] = {}
    found = defaultdict(list)
    for key, parent in trees.parents.items():
        label, firsts[key] = segments[key].label, key
        if parent is not None and segments[parent].label is label:
            alike = (each for each in trees.children[parent] if segments[each].label is label)
            firsts[key] = firsts[parent] if key == max(alike, key=lengths.__getitem__) else key
        found[firsts[key]].append(key)
    return found


def _about_vessels(vessels: VesselMap, with_gap: set[SegmentId]) -> Iterator[Item]:
    """A loose piece that has a gap to ask about is not listed twice for that."""
    segments, whole = vessels.segments, _whole_vessels(vessels)
    first_of = {key: first for first, keys in whole.items() for key in keys}
    faults = {}
    for fault in reversed(faults_of(vessels)):
        unvouched = [key for key in fault.segments if not segments[key].vouched]
        if unvouched and not (fault.anomaly is Anomaly.LOOSE and with_gap.intersection(fault.segments)):
            own = [segments[key] for key in unvouched]
            suspect = max(own, key=lambda each: each.shape.length if fault.of_piece else each.doubt).id
            faults[first_of[suspect]] = fault
    for first, keys in whole.items():
        label, shown = segments[first].label, tuple(key for key in keys if not segments[key].vouched)
        if label is Label.NOT_VESSEL or (length := _length(vessels, shown)) < _LEAST_PX:
            continue
        wrong = sum(_length(vessels, (key,)) * _chance(vessels, key) for key in shown)
        question = Question(label, shown, followers(vessels, shown), wrong)
        words = in_words(question)
        if first in faults:
            fault = faults[first]
            topic, reason = _REASONS[fault.anomaly]
            question = replace(
                question, weight=wrong + _CHANCE_AT_A_FAULT * min(length, _REACH_PX), place=as_xy([fault.place])[0]
            )
            reason = reason.format(own=WITH_ARTICLE.get(label), other=WITH_ARTICLE.get(label.opposite))
            yield _item(vessels, question, topic, f"{words} {reason}")
        elif wrong >= _LEAST_WRONG_PX:
            yield _item(vessels, question, Topic.DOUBT, words)


def _about_origins(vessels: VesselMap, asked: set[SegmentId]) -> Iterator[Item]:
    """The loose pieces that neither another label nor an offered gap has brought home."""
    for _, keys, place in _loose_pieces(vessels):
        piece = [vessels.segments[key] for key in keys]
        label = piece[0].label
        if asked.isdisjoint(keys) and not all(Concern.ORIGIN in each.dismissed for each in piece):
            yield Item(
                label=label,
                shown=keys,
                flipped=keys,
                weight=_CHANCE_AT_A_FAULT * _length(vessels, keys),
                concern=Concern.ORIGIN,
                place=as_xy([place])[0],
                topic=Topic.ORIGIN,
                words=f"This {label} begins in the white circle. Can you see where it comes from?",
                answers=(
                    Answer(Reply.DRAW_ON, "Yes, draw it…", None),
                    Answer(Reply.AS_SHOWN, "No, leave it", LeaveGap(keys, Concern.ORIGIN)),
                ),
            )


def _loose_pieces(vessels: VesselMap) -> list[Fault]:
    pieces = (each for each in faults_of(vessels) if each.of_piece and vessels.segments[each.segments[0]].label.decided)
    return [each for each in pieces if _length(vessels, each.segments) >= _LEAST_PX]


def _about_trees(vessels: VesselMap) -> Iterator[Item]:
    trees, segments = trees_of(vessels), vessels.segments
    for tree in trees.runs({key: each.label for key, each in segments.items() if each.label.decided}):
        unvouched = tuple(key for key in tree if not segments[key].vouched)
        if (length := _length(vessels, unvouched)) >= _LEAST_TREE_PX:
            label = segments[tree[0]].label
            words = f"Is all of this tree {WITH_ARTICLE[label]}? If only a part is wrong, click that first."
            # All of it is shown, but no answer changes what has been judged.
            yield replace(_item(vessels, Question(label, unvouched, unvouched, length), Topic.TREE, words), shown=tree)


def _about_gap(vessels: VesselMap, gap: Gap) -> Item:
    return Item(
        label=gap.label,
        shown=(),
        flipped=gap.segments,
        weight=_CHANCE_AT_A_FAULT * gap.beyond_px / vessels.unit_px,
        concern=Concern.GAP,
        place=gap.stroke.path[len(gap.stroke.path) // 2],
        offered=(gap.stroke,),
        topic=Topic.GAP,
        words="A vessel breaks off in the yellow band. Does it go on along the dotted line?",
        answers=(
            Answer(Reply.WHOLE_ZONE, "It goes on", gap),
            Answer(Reply.AS_SHOWN, "It does not", LeaveGap(gap.segments)),
        ),
    )


def _item(vessels: VesselMap, question: Question, topic: Topic, words: str) -> Item:
    return Item(**vars(question), topic=topic, words=words, answers=tuple(answers_to(question, vessels)))


def _chance(vessels: VesselMap, key: SegmentId) -> float:
    segment = vessels.segments[key]
    if segment.artery_probability is None:  # no model was asked
        return 0.0 if segment.label.decided else 0.5
    return segment.doubt**_DOUBT_POWER


def _length(vessels: VesselMap, keys: tuple[SegmentId, ...]) -> float:
    return sum(vessels.segments[key].shape.length for key in keys) / vessels.unit_px
