"""What Check next asks, in a clinician's words, and the answers that a grader can give."""

from dataclasses import dataclass, replace
from enum import Enum, auto

from avviewer.editing.crossings import Crossed
from avviewer.editing.zone.steering import Count, Dismiss, ExcludeVessel, LabelVessel
from avviewer.measure.calibers.check_next import Question
from avviewer.vessels.edits import Edit, PlaceDisc, Relabel
from avviewer.vessels.segment import Concern, Counting, Label, SegmentId
from avviewer.vessels.vessel_map import VesselMap

WITH_ARTICLE = {Label.ARTERY: "an artery", Label.VEIN: "a vein"}
_QUESTIONS = {
    Concern.BREAKS_OFF: "{name} breaks off in the white circle. Does the vessel go on across the zone?",
    Concern.LOOSE: "{name} begins in the white circle, and never reaches the disc. Does it come from there?",
    Concern.WIDTH_JUMPS: "The width of {name} jumps in the white circle. Do its cross-sections fit the vessel?",
    Concern.BULGE: "{name} bulges in the white circle, as through a hemorrhage. Should that stretch stay out?",
    Concern.NO_WALLS: "The walls of {name} were not found, so its drawn outline gives its width. Does that fit?",
    Concern.FUSED: "{name} may be two vessels that run side by side. Is it one?",
    Concern.DISC: "The disc's circle does not suit the vessels around it. Does it lie on the disc's margin?",
}


class Reply(Enum):
    ARTERY = auto()
    VEIN = auto()
    NOT_A_VESSEL = auto()
    CANNOT_TELL = auto()
    AS_SHOWN = auto()  # it ends here, it is a branch, the width is right, it is one vessel, or the disc is right
    COUNT_BULGE = auto()
    WHOLE_ZONE = auto()  # it goes on, or it comes from the disc
    EXCLUDE = auto()
    MEASURE_HERE = auto()
    MOVE_DISC = auto()
    SEPARATE = auto()
    DRAW_ON = auto()


LABEL_REPLIES = {
    Label.ARTERY: Reply.ARTERY,
    Label.VEIN: Reply.VEIN,
    Label.UNDECIDED: Reply.CANNOT_TELL,
    Label.NOT_VESSEL: Reply.NOT_A_VESSEL,
}


@dataclass(frozen=True)
class Answer:
    kind: Reply
    text: str
    edit: Edit | None  # None where the grader has yet to point: at where to measure, or at the disc


def in_words(question: Question) -> str:
    if question.concern is not Concern.LABEL:
        return _QUESTIONS[question.concern].format(name=question.vessel.name if question.vessel else "")
    return f"Is the vessel in the yellow band {WITH_ARTICLE.get(question.label, 'an artery or a vein')}?"


def answers_to(question: Question, vessels: VesselMap) -> list[Answer]:
    """The first says yes to the question and the second no. Only those to a label's question vouch for a label."""
    concern, vessel = question.concern, question.vessel
    if concern is Concern.LABEL:
        return _about_label(question)
    if vessel is None:
        vouched = PlaceDisc(vessels.disc and replace(vessels.disc, vouched=True))
        return [Answer(Reply.AS_SHOWN, "It is right", vouched), Answer(Reply.MOVE_DISC, "Move it…", None)]
    one_way = Counting.OUTWARD if concern is Concern.BREAKS_OFF else Counting.INWARD
    across = Count(vessel, one_way if vessel.counting is Counting.USUAL else Counting.WHOLE_ZONE)
    dismiss = Dismiss(vessel, concern)
    exclude = Answer(Reply.EXCLUDE, "Leave it out", ExcludeVessel(vessel))
    if concern is Concern.BREAKS_OFF:
        return [
            Answer(Reply.WHOLE_ZONE, "It goes on", across),
            Answer(Reply.AS_SHOWN, "It ends here", dismiss),
            _not_a_vessel(question),
        ]
    if concern is Concern.LOOSE:
        return [
            Answer(Reply.WHOLE_ZONE, "From the disc", across),
            Answer(Reply.AS_SHOWN, "It is a branch", dismiss),
            _not_a_vessel(question),
        ]
    if concern is Concern.BULGE:
        counted = Dismiss(vessel, Concern.WIDTH_JUMPS)
        return [Answer(Reply.AS_SHOWN, "Keep it out", dismiss), Answer(Reply.COUNT_BULGE, "It is that wide", counted)]
    if concern is Concern.FUSED:
        return [Answer(Reply.AS_SHOWN, "One vessel", dismiss), Answer(Reply.SEPARATE, "Two: draw one…", None), exclude]
    return [
        Answer(Reply.AS_SHOWN, "Width is right", dismiss),
        Answer(Reply.MEASURE_HERE, "Measure here…", None),
        exclude,
    ]


def _about_label(question: Question) -> list[Answer]:
    def labeled(kind: Reply, label: Label) -> Answer:
        segments = question.shown if label is question.label else question.flipped
        lead = "" if not question.label.decided else "Yes, " if label is question.label else "No, "
        return Answer(kind, f"{lead}{label}".capitalize(), _labeling(question, segments, label))

    classes = [labeled(Reply.ARTERY, Label.ARTERY), labeled(Reply.VEIN, Label.VEIN)]
    return [
        *(classes[::-1] if question.label is Label.VEIN else classes),
        _not_a_vessel(question),
        Answer(Reply.CANNOT_TELL, "Can't tell", _labeling(question, _without_stem(question), Label.UNDECIDED)),
    ]


def _not_a_vessel(question: Question) -> Answer:
    return Answer(Reply.NOT_A_VESSEL, "Not a vessel", _labeling(question, _without_stem(question), Label.NOT_VESSEL))


def _labeling(question: Question, segments: tuple[SegmentId, ...], label: Label) -> Edit:
    if question.vessel:
        return LabelVessel(question.vessel, segments, label)
    return Crossed(Relabel(dict.fromkeys(segments, label)))


def _without_stem(question: Question) -> tuple[SegmentId, ...]:
    """What is shown, less a stem before the zone that it shares with other vessels."""
    if question.vessel is None:
        return question.shown
    course, inner = question.vessel.course, question.vessel.zone.bounds[0]
    forks = [
        place for place, piece in enumerate(course.pieces[:-1]) if course.branches[place] and piece.radii.max() < inner
    ]
    stem = {each.id for each in course.segments[: max(forks, default=-1) + 1]}
    return tuple(key for key in question.shown if key not in stem) or question.shown
