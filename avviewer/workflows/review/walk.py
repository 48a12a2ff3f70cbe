"""The walk over the whole map: the places at which a proposal is most often wrong, each as one question.

Lengths are in pixels of the tracing grid. They were tuned on the training photos of three data sets, for stops that
lie at a difference from the experts' map (benchmarks.walk).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
from scipy.spatial import KDTree

from avviewer.editing.candidates import connected_suggestions, open_suggestions
from avviewer.editing.mending import Mend, add_suggestion, carry_through
from avviewer.editing.zone.answers import Answer, Reply, answers_to, in_words
from avviewer.graph.faults import Anomaly, faults_of
from avviewer.graph.graph import JointKind, graph_of, kept_with_map
from avviewer.measure.calibers.check_next import Question, questions_for_map
from avviewer.vessels.arrays import Floats
from avviewer.vessels.change import Change
from avviewer.vessels.segment import Concern, Label, Provenance, Segment, SegmentId
from avviewer.vessels.strokes import Stroke, as_xy, gap
from avviewer.vessels.vessel_map import VesselMap

_LEAST_WRONG_PX = 10  # the expected wrong length of a doubtful run
_LEAST_CHANGED_PX, _LEAST_STRAY_PX = 20, 45  # of a piece that continues the other class, or that hangs on nothing
_WIDEST_GAP_PX = 30  # the experts seldom draw across a wider one
# A suggestion this long is asked about, or a shorter one that begins this near a loose end.
_LONG_SUGGESTION_PX, _SHORT_SUGGESTION_PX, _NEAR_END_PX = 42, 24, 7
_A = {Label.ARTERY: "an artery", Label.VEIN: "a vein"}
_REPLIES = {Label.ARTERY: Reply.ARTERY, Label.VEIN: Reply.VEIN, Label.UNDECIDED: Reply.CANNOT_TELL}


class StopKind(StrEnum):
    DOUBT = "doubtful label"
    CHANGE = "change of label"
    STRAY = "stray vessel"
    GAP = "loose end"
    SUGGESTION = "faint vessel"


@dataclass(frozen=True, eq=False, kw_only=True)
class Stop(Question):
    kind: StopKind
    words: str
    answers: tuple[Answer, ...]


@dataclass(frozen=True)
class LeaveGap:
    """The walk no longer asks whether these two segments are one vessel."""

    segments: tuple[SegmentId, ...]

    def change(self, vessels: VesselMap) -> Change:
        own = (vessels.segments[key] for key in self.segments)
        dismissed = [replace(each, dismissed=each.dismissed | {Concern.GAP}) for each in own]
        return Change.replacing("leave a gap", vessels, dismissed)


@dataclass(frozen=True)
class RejectSuggestions:
    """They enter the map as rejected segments, which keeps them from being suggested again."""

    suggestions: tuple[Segment, ...]

    def change(self, vessels: VesselMap) -> Change:
        rejected = [
            Segment(key, each.shape, Label.NOT_VESSEL, provenance=Provenance.CORRECTED)
            for key, each in enumerate(self.suggestions, vessels.next_id)
        ]
        return Change.replacing("reject a faint vessel", vessels, rejected)


@dataclass(frozen=True)
class _AddAs:
    suggestion: Segment
    label: Label

    def change(self, vessels: VesselMap) -> Change:
        return _adding(vessels, self.suggestion, self.label).change(vessels)


@kept_with_map
def stops_of(vessels: VesselMap) -> tuple[Stop, ...]:
    """An answer is stored in the map, so the stop that it settles is not found again."""
    apart = list(_pieces_apart(vessels))
    asked = {key for stop in apart for key in stop.shown}
    doubts = (
        _about_label(vessels, StopKind.DOUBT, each)
        for each in questions_for_map(vessels)
        if each.weight >= _LEAST_WRONG_PX * vessels.unit_px and asked.isdisjoint(each.shown)
    )
    return (*apart, *doubts, *_gaps(vessels), *_suggestions(vessels))


def nearest_first(stops: Sequence[Question], vessels: VesselMap, place: Floats | None) -> list[Question]:
    """By their distance from the last stop, or at the start from the disc."""
    if place is None:
        place = np.array([vessels.disc.x, vessels.disc.y]) if vessels.disc else vessels.field_outline.mean(0)
    return sorted(stops, key=lambda stop: gap(stop.points(vessels), place[None]))


def _pieces_apart(vessels: VesselMap) -> Iterator[Stop]:
    for anomaly, keys, place in faults_of(vessels):
        piece = [vessels.segments[key] for key in keys]
        shown = tuple(each.id for each in piece if not each.vouched)
        length, label = sum(vessels.segments[key].shape.length for key in shown), piece[0].label
        if length < sum(each.shape.length for each in piece) / 2:
            continue
        question = Question(label, shown, shown, length)
        if anomaly is Anomaly.CHANGE_OF_CLASS and length >= _LEAST_CHANGED_PX * vessels.unit_px:
            lead = f"It seems to come from {_A[label.opposite]} in the white circle. "
            yield _about_label(vessels, StopKind.CHANGE, replace(question, place=as_xy([place])[0]), lead)
        elif anomaly is Anomaly.LOOSE and length >= _LEAST_STRAY_PX * vessels.unit_px:
            yield _about_label(vessels, StopKind.STRAY, question, "It never reaches the disc. ")


def _about_label(vessels: VesselMap, kind: StopKind, question: Question, lead: str = "") -> Stop:
    words = f"{in_words(question)} {lead}".strip()
    return Stop(**vars(question), kind=kind, words=words, answers=tuple(answers_to(question, vessels)))


def _gaps(vessels: VesselMap) -> Iterator[Stop]:
    graph = graph_of(vessels)
    for joint in (each for each in graph.joints if each.kind is JointKind.GAP):
        (first, second), tip = graph.both(joint), graph.end(joint.end).tip
        label, shown, place = first.label, (first.id, second.id), as_xy([(tip + joint.target) / 2])[0]
        is_dismissed = Concern.GAP in first.dismissed & second.dismissed
        if is_dismissed or label is Label.NOT_VESSEL or abs(tip - joint.target) > _WIDEST_GAP_PX * vessels.unit_px:
            continue
        mend = carry_through(vessels, place, vessels.unit_px)
        if mend and mend.label is label and mend.bridges and not (mend.added or mend.relabeled):
            yield Stop(
                label=label,
                shown=(),
                flipped=(),
                weight=abs(tip - joint.target),
                concern=Concern.GAP,
                place=place,
                offered=_strokes(mend),
                kind=StopKind.GAP,
                words="A vessel breaks off in the yellow band. Does it go on along the dotted line?",
                answers=(
                    Answer(Reply.WHOLE_ZONE, "It goes on", mend),
                    Answer(Reply.AS_SHOWN, "It ends here", LeaveGap(shown)),
                ),
            )


def _suggestions(vessels: VesselMap) -> Iterator[Stop]:
    graph, unit_px = graph_of(vessels), vessels.unit_px
    loose = KDTree(as_xy([graph.layout.ends.tip[ends[0]] for ends in graph.ends_at.values() if len(ends) == 1]))
    seen: set[SegmentId] = set()
    for first in open_suggestions(vessels, vessels.field_outline, 0):
        if first.id in seen:
            continue
        members = connected_suggestions(vessels, first)
        seen.update(each.id for each in members)
        length = sum(each.shape.length for each in members)
        from_end = loose.query(np.concatenate([each.shape.centerline[[0, -1]] for each in members]))[0].min()
        if length >= (_SHORT_SUGGESTION_PX if from_end <= _NEAR_END_PX * unit_px else _LONG_SUGGESTION_PX) * unit_px:
            mend = _adding(vessels, first)
            label, other = mend.label, mend.label.opposite
            yield Stop(
                label=label,
                shown=(),
                flipped=(),
                weight=length,
                offered=_strokes(mend),
                kind=StopKind.SUGGESTION,
                words=f"The map lacks what is in the yellow band. Is it {_A.get(label, 'a vessel')}?",
                answers=(
                    Answer(_REPLIES[label], f"Add {label}", mend),
                    Answer(_REPLIES[other], f"Add {other}", _AddAs(first, other)),
                    Answer(Reply.NOT_A_VESSEL, "Not a vessel", RejectSuggestions(tuple(members))),
                ),
            )


def _adding(vessels: VesselMap, suggestion: Segment, label: Label | None = None) -> Mend:
    """Joined at one end only. Whether it goes on at the other is a question of its own."""
    mend = add_suggestion(vessels, suggestion, label)
    return replace(mend, bridges=mend.bridges[:1])


def _strokes(mend: Mend) -> tuple[Stroke, ...]:
    added = (Stroke(each.shape.centerline, each.shape.widths / 2) for each in mend.added)
    return (*added, *(bridge.stroke for bridge in mend.bridges))
