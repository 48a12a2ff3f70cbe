"""A simulated reviewer, who answers Check next by the experts' map."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from avviewer.editing.zone.answers import Reply, answers_to
from avviewer.editing.zone.steering import MeasureAt
from avviewer.measure.calibers.avr import measure_calibers
from avviewer.measure.calibers.check_next import Question, questions_for_avr
from avviewer.measure.calibers.zone_vessels import ZoneVessel
from avviewer.vessels.arrays import Floats
from avviewer.vessels.edits import Edit, PlaceDisc
from avviewer.vessels.segment import Concern, Label
from avviewer.vessels.vessel_map import VesselMap
from benchmarks.avr.experts import NEAR
from benchmarks.avr.proposals import Judged, avr_of
from benchmarks.common import print_table

_MOST_ACTIONS = 20
_RANDOM_RUNS = 5
_SAME_PLACE = 0.04  # disc diameters between two centerlines of one vessel
_SAME_WIDTH = 0.12  # between their logarithms; a reviewer sees no smaller error
_BY_LABEL = {Label.ARTERY: Reply.ARTERY, Label.VEIN: Reply.VEIN, Label.UNDECIDED: Reply.CANNOT_TELL}


class Reviewed(NamedTuple):
    actions: int  # until the AVR is near the experts', or all that were taken if it never is
    gets_near: bool
    near_at_stop: bool | None  # None if the panel never says to stop


class Reviewer:
    def __init__(self, experts: VesselMap) -> None:
        self._experts, self._vessels = experts, measure_calibers(experts).vessels
        lines = [self._line(each, experts) for each in self._vessels]
        self._owners = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
        self._tree = KDTree(np.concatenate(lines))

    def answer(self, question: Question, vessels: VesselMap) -> Edit:
        if (vessel := question.vessel) is None:
            return PlaceDisc(self._experts.disc)
        edits = {answer.kind: answer.edit for answer in answers_to(question, vessels)}
        line = self._line(vessel, vessels)[vessel.used]
        true = self._namesake(line, vessel.label, question.concern is Concern.LABEL)
        if question.concern is Concern.LABEL:
            return edits[_BY_LABEL[true.label] if true else Reply.NOT_A_VESSEL]
        if true is None:
            return edits.get(Reply.NOT_A_VESSEL) or edits.get(Reply.EXCLUDE) or edits[Reply.AS_SHOWN]
        if question.concern in (Concern.BREAKS_OFF, Concern.LOOSE):
            end = -1 if question.concern is Concern.BREAKS_OFF else 0
            return edits[Reply.WHOLE_ZONE if true.presence[end] and not vessel.presence[end] else Reply.AS_SHOWN]
        if abs(np.log(vessel.width / true.width)) < _SAME_WIDTH:
            return edits[Reply.AS_SHOWN]
        if Reply.COUNT_BULGE in edits:
            return edits[Reply.COUNT_BULGE if true.width > vessel.width else Reply.AS_SHOWN]
        course = vessel.course
        errors = np.abs((course.outline_widths_px if vessel.by_outline else course.wall_widths_px) - true.width)
        return MeasureAt.spot(vessel, vessels, line[errors[vessel.used].argmin()])

    def _namesake(self, line: Floats, label: Label, any_label: bool) -> ZoneVessel | None:
        """The experts' vessel along most of a line. Where two run together, the one with that label."""
        near = self._tree.query_ball_point(line, _SAME_PLACE * self._experts.disc.diameter)
        owners = np.concatenate([np.unique(self._owners[found]) for found in near]).astype(int)
        alike = np.array([each.label is label for each in self._vessels])
        shares = np.bincount(owners, minlength=len(alike)) / len(line) * np.where(alike, 1.2, any_label)
        return self._vessels[shares.argmax()] if shares.max() > 0.25 else None

    @staticmethod
    def _line(vessel: ZoneVessel, vessels: VesselMap) -> Floats:
        return vessel.course.points * vessels.disc.diameter + (vessels.disc.x, vessels.disc.y)


def review(photo: Judged, reviewer: Reviewer, choose: Callable[[list[Question]], Question]) -> Reviewed:
    vessels, goal, near, near_at_stop = photo.vessels, avr_of(photo.experts), [], None
    while True:
        calibers = measure_calibers(vessels)
        near.append(calibers.ratio is not None and abs(calibers.ratio.avr - goal) <= NEAR)
        if near_at_stop is None and calibers.settled:
            near_at_stop = near[-1]
        questions = questions_for_avr(vessels, calibers)
        if not questions or len(near) > _MOST_ACTIONS or (any(near) and near_at_stop is not None):
            return Reviewed(near.index(True) if any(near) else len(near) - 1, any(near), near_at_stop)
        vessels = reviewer.answer(choose(questions), vessels).change(vessels).applied_to(vessels)


def report_review(title: str, photos: Sequence[Judged]) -> None:
    random, guided, at_random = np.random.default_rng(0), [], []
    for photo in photos:
        if np.isnan(avr_of(photo.experts)):
            continue
        reviewer = Reviewer(photo.experts)
        guided.append(own := review(photo, reviewer, lambda questions: questions[0]))
        if own.actions:
            runs = [review(photo, reviewer, lambda each: each[random.integers(len(each))]) for _ in range(_RANDOM_RUNS)]
            if any(run.gets_near for run in (own, *runs)):
                at_random.append((own.actions, np.mean([run.actions for run in runs])))
    stops = [each.near_at_stop for each in guided if each.near_at_stop is not None]
    actions = [f"{mean:.1f}" for mean in np.mean(at_random, axis=0)] if at_random else ["–", "–"]
    needing = sum(bool(each.actions) or not each.gets_near for each in guided)
    row = [len(guided), f"{sum(stops)} of {len(stops)}", needing, len(at_random), *actions]
    header = ["Photos", f"Within {NEAR} when told to stop", "Off at first", "That answers mend"]
    print_table(f"Simulated review: {title}", [*header, "Actions with Check next", "In random order"], [row])
