"""The walk over the whole map: the places at which a proposal is most often wrong, each as one question.

Lengths are in pixels of the tracing grid. They were tuned on the training photos of three data sets, for stops that
lie at a difference from the experts' map (benchmarks.walk).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache

import numpy as np
from scipy.spatial import KDTree

from avviewer.editing.candidates import connected_suggestions, open_suggestions
from avviewer.editing.ends import End, as_xy, grid_unit_px, misfit
from avviewer.editing.mending import Mend, add_suggestion, carry_through
from avviewer.editing.pieces import Piece, Pieces
from avviewer.editing.zone.answers import Answer, Reply, answers_to, in_words
from avviewer.measure.calibers.check_next import Question, questions_for_map
from avviewer.tracing.strokes import Stroke, gap
from avviewer.vessels.arrays import Floats
from avviewer.vessels.change import Change
from avviewer.vessels.segment import Concern, Label, Provenance, Segment, SegmentId
from avviewer.vessels.vessel_map import VesselMap

_LEAST_WRONG_PX = 10  # the expected wrong length of a doubtful run
_LEAST_CHANGED_PX, _LEAST_STRAY_PX = 20, 45  # of a piece that continues the other class, or that hangs on nothing
_LONGEST_GAP_PX, _LONGEST_CROSSED_PX, _MOST_MISFIT = 22, 40, 0.8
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


@lru_cache(maxsize=1)
def stops_of(vessels: VesselMap) -> tuple[Stop, ...]:
    """An answer is stored in the map, so the stop that it settles is not found again."""
    pieces, unit_px = Pieces(vessels), grid_unit_px(vessels)
    facing = list(_facing_ends(pieces, unit_px))
    apart = list(_pieces_apart(vessels, pieces, facing, unit_px))
    asked = {key for stop in apart for key in stop.shown}
    doubts = (
        _about_label(vessels, StopKind.DOUBT, each)
        for each in questions_for_map(vessels)
        if each.weight >= _LEAST_WRONG_PX * unit_px and asked.isdisjoint(each.shown)
    )
    return (*apart, *doubts, *_gaps(vessels, facing, unit_px), *_suggestions(vessels, pieces, unit_px))


def nearest_first(stops: Sequence[Question], vessels: VesselMap, place: Floats | None) -> list[Question]:
    """By their distance from the last stop, or at the start from the disc."""
    if place is None:
        place = np.array([vessels.disc.x, vessels.disc.y]) if vessels.disc else vessels.field_outline.mean(0)
    return sorted(stops, key=lambda stop: gap(stop.points(vessels), place[None]))


def _facing_ends(pieces: Pieces, unit_px: float) -> Iterator[tuple[End, End]]:
    """Pairs in line, the best first. Two pieces that both reach the disc are two vessels."""
    ends = [end for piece in pieces.all for end in piece.loose_ends]
    found = []
    for pair in KDTree(as_xy([end.tip for end in ends])).query_pairs(_LONGEST_CROSSED_PX * unit_px):
        first, second = (ends[each] for each in pair)
        one, other = pieces.of[first.segment.id], pieces.of[second.segment.id]
        crossed = pieces.others_at[first] or pieces.others_at[second]
        near = crossed or abs(first.tip - second.tip) <= _LONGEST_GAP_PX * unit_px
        if near and one is not other and not (one.at_disc and other.at_disc):
            found.append((misfit(first, second), pair))
    taken: set[int] = set()
    for fit, indices in sorted(found):
        if fit <= _MOST_MISFIT and taken.isdisjoint(indices):
            taken.update(indices)
            yield ends[indices[0]], ends[indices[1]]


def _pieces_apart(
    vessels: VesselMap, pieces: Pieces, facing: Sequence[tuple[End, End]], unit_px: float
) -> Iterator[Stop]:
    """Those that never reach the disc, unless only a gap parts them from their own class."""
    partners = {end: other.segment for pair in facing for end, other in (pair, pair[::-1])}
    for piece in pieces.all:
        open_ones = [each for each in piece.segments if not each.vouched]
        length = sum(each.shape.length for each in open_ones)
        if piece.at_disc or length < max(_LEAST_CHANGED_PX * unit_px, piece.length_px / 2):
            continue
        shown = tuple(each.id for each in open_ones)
        question, start = Question(piece.label, shown, shown, length), _inner_end(piece, vessels)
        met = [*pieces.others_at[start], *([partners[start]] if start in partners else [])] if start else []
        if any(each.label is piece.label for each in met):
            continue
        if start and piece.label.decided and any(each.label is piece.label.opposite for each in met):
            lead = f"It seems to come from {_A[piece.label.opposite]} in the white circle. "
            yield _about_label(vessels, StopKind.CHANGE, replace(question, place=as_xy([start.tip])[0]), lead)
        elif vessels.disc and length >= _LEAST_STRAY_PX * unit_px and _is_stray(piece, start, pieces, unit_px):
            yield _about_label(vessels, StopKind.STRAY, question, "It never reaches the disc. ")


def _inner_end(piece: Piece, vessels: VesselMap) -> End | None:
    if (disc := vessels.disc) is None:
        return max(piece.loose_ends, key=lambda end: end.width, default=None)
    return min(piece.loose_ends, key=lambda end: abs(end.tip - complex(disc.x, disc.y)), default=None)


def _is_stray(piece: Piece, start: End | None, pieces: Pieces, unit_px: float) -> bool:
    """Whether it neither comes in from the field's rim nor begins beside a vessel of its own class."""
    near = pieces.lines.touched(as_xy([start.tip]), _NEAR_END_PX * unit_px) if start else []
    return not piece.at_rim and not any(each.label is piece.label and pieces.of[each.id] is not piece for each in near)


def _about_label(vessels: VesselMap, kind: StopKind, question: Question, lead: str = "") -> Stop:
    words = f"{in_words(question)} {lead}".strip()
    return Stop(**vars(question), kind=kind, words=words, answers=tuple(answers_to(question, vessels)))


def _gaps(vessels: VesselMap, facing: Sequence[tuple[End, End]], unit_px: float) -> Iterator[Stop]:
    for first, second in facing:
        segments, place = (first.segment, second.segment), as_xy([(first.tip + second.tip) / 2])[0]
        label, shown = first.segment.label, (first.segment.id, second.segment.id)
        if label is not second.segment.label or all(Concern.GAP in each.dismissed for each in segments):
            continue
        mend = carry_through(vessels, place, unit_px)
        if mend and mend.label is label and mend.bridges and not (mend.added or mend.relabeled):
            yield Stop(
                label=label,
                shown=(),
                flipped=(),
                weight=abs(first.tip - second.tip),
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


def _suggestions(vessels: VesselMap, pieces: Pieces, unit_px: float) -> Iterator[Stop]:
    loose = KDTree(as_xy([end.tip for piece in pieces.all for end in piece.loose_ends]))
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
