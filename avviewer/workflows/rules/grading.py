"""The rules of a grading round: what graders are shown, and in which order."""

import hashlib
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from avviewer.study.photos import PhotoId, PhotoRecord
from avviewer.study.readings import FIRST, REPEAT
from avviewer.study.settings import Assistance
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.vessels.segment import Label, Segment, SegmentId
from avviewer.vessels.vessel_map import VesselMap

MOST_REPEATED = 0.5  # of the photos
MOST_READINGS_NEEDED = 9


@dataclass(frozen=True)
class Rules:
    in_round: bool = False  # everyone sees the same proposals, whichever model is in use
    assistance: Assistance = Assistance.LABELS
    repeat_share: float = 0.0
    # Finished readings, by as many graders, before a photo is ground truth. Ending the round does not lower it.
    readings_needed: int = 1
    model: str = ""  # the name of the one that proposes the photos which are new to it; empty for the shipped one

    @property
    def unassisted(self) -> bool:
        return self.assistance is not Assistance.LABELS

    @property
    def coded(self) -> bool:
        """Names, patients and thumbnails would give a repeat away."""
        return self.repeat_share > 0

    def starting_map(self, proposal: VesselMap) -> VesselMap:
        if self.assistance is Assistance.NONE:
            return replace(proposal, segments={}, suggestions={}, disc=None, fovea=None, side=None, model="", flaw="")
        if self.assistance is Assistance.VESSELS:
            segments, suggestions = _unlabeled(proposal.segments), _unlabeled(proposal.suggestions)
            return replace(proposal, segments=segments, suggestions=suggestions)
        return proposal


def _unlabeled(segments: Mapping[SegmentId, Segment]) -> dict[SegmentId, Segment]:
    return {key: replace(each, label=Label.UNDECIDED, artery_probability=None) for key, each in segments.items()}


def study_rules(study: Study) -> Rules:
    settings = study.settings
    if (in_round := settings.in_round) is None:
        # A second grader starts a round by itself: a model retrained on one's readings would show them to the other.
        in_round = len(study.readings.graders()) > 1
    if not in_round:
        return Rules(readings_needed=settings.readings_needed)
    return Rules(True, settings.assistance, settings.repeat_share, settings.readings_needed, settings.round_model)


def set_rules(study: Study, rules: Rules) -> None:
    with study.database.transaction():
        study.settings.in_round = rules.in_round
        study.settings.assistance = rules.assistance
        study.settings.repeat_share = rules.repeat_share
        study.settings.readings_needed = rules.readings_needed
        study.settings.round_model = rules.model


def enroll(study: Study, name: str) -> str:
    """Return the grader's name as the study spells it. A newcomer among others starts a round."""
    name, known = " ".join(name.split()), study.readings.graders()
    if not name:
        raise UserError("A grader needs a name.")
    if spelled := next((each for each in known if each.casefold() == name.casefold()), None):
        return spelled
    with study.database.transaction():
        if known:
            set_rules(study, replace(study_rules(study), in_round=True))
        study.readings.add_grader(name)
    return name


def enroll_other(study: Study, name: str) -> str:
    """Enroll a grader who does not thereby take the place of the one at the window."""
    study.settings.grader = enroll(study, study.grader)
    return enroll(study, name)


def rename_grader(study: Study, name: str) -> None:
    name = " ".join(name.split())
    if not name or name.casefold() in {each.casefold() for each in study.readings.graders() if each != study.grader}:
        raise UserError("Choose a name that no other grader of this study has.")
    with study.database.transaction():
        study.readings.rename_grader(study.grader, name)
        study.readings.add_grader(name)
        study.settings.grader = name


def removable_graders(study: Study) -> list[str]:
    return [name for name in study.readings.idle_graders() if name != study.grader]


def remove_grader(study: Study, name: str) -> None:
    """The rules stay as they are: a packet may still be out."""
    with study.database.transaction():
        if name not in removable_graders(study):
            raise UserError(f"{name} has readings or is grading now, and cannot be deleted.")
        set_rules(study, study_rules(study))
        study.readings.remove_grader(name)
        study.settings.forget_grader(name)


def turns(
    photos: Sequence[PhotoRecord], rules: Rules, grader: str, repeated: Collection[PhotoId]
) -> list[tuple[PhotoRecord, int]]:
    """The worklist as photos and rounds. `repeated` photos have a second reading already, and keep it."""
    if not rules.coded:
        return [(photo, FIRST) for photo in photos]

    def chance(photo: PhotoRecord, round_: int) -> float:
        return int.from_bytes(hashlib.sha256(f"{grader} {round_} {photo.hash}".encode()).digest()[:6]) / 2**48

    shuffled = sorted(photos, key=lambda photo: chance(photo, FIRST))
    count, total = math.ceil(round(rules.repeat_share * len(photos), 6)), len(photos)
    places = [(float(rank), photo, FIRST) for rank, photo in enumerate(shuffled)]
    for rank, photo in enumerate(shuffled):
        if rank < count or photo.id in repeated:
            earliest = rank + max(total / 3, 1.5)
            places.append((earliest + chance(photo, REPEAT) * max(total - 1 - earliest, 0), photo, REPEAT))
    return [(photo, round_) for _, photo, round_ in sorted(places, key=lambda place: place[0])]
