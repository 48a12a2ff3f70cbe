"""Adapt to a camera: fine-tune the network on its readings, and then refit the ensemble."""

import time
from collections.abc import Sequence
from contextlib import suppress
from threading import Lock

from avviewer.classify.exam import Exam, Mistakes
from avviewer.classify.fitting import refit, relying
from avviewer.classify.gate import LEAST_PATIENTS, Trial
from avviewer.classify.kinds import Kind
from avviewer.network.training.examples import vouched_example
from avviewer.network.training.process import Tuner
from avviewer.network.weights import shipped_weights
from avviewer.vessels.errors import UserError
from avviewer.workflows.course import Course, KeptError, Outcome
from avviewer.workflows.lessons import Material, Source, examine
from avviewer.workflows.model import Model
from avviewer.workflows.progress import Progress

DEFAULT_MINUTES = 5
_PHOTOS_A_MINUTE, _FEWEST_PHOTOS, _MOST_PHOTOS = 6, 12, 60  # each takes about 20 MB
_HELD_SHARE = 0.25
_FIRST_LEG = 0.65  # of the time that is left after reading the photos
_SECOND_VIGOR = 0.5
_RELIANCE = 0.25
_FAILED = Mistakes(1000, 1, 1)  # for a model that finds no vessel


def adapt(material: Material, parent: Model, kind: Kind, minutes: float, progress: Progress, threads: int) -> Outcome:
    """The candidate is judged on patients that were held back. Only if it passes does it learn from them too."""
    clock = _Clock(60 * minutes, progress)
    sources = material.at_most(min(max(round(_PHOTOS_A_MINUTE * minutes), _FEWEST_PHOTOS), _MOST_PHOTOS))
    course, turn = Course(parent, list(material.skipped), material.caveat, LEAST_PATIENTS + 2), Lock()

    def exam_of(source: Source) -> Exam | None:
        rgb, truth = source.load()
        exam, evidence = examine(rgb, truth, parent.network)
        example = vouched_example(rgb, truth, evidence)
        with turn:
            tuner.add(source.hash, example)
        return exam

    def taught(start: Model, pupils: Sequence[Source], share: float, vigor: float) -> Model:
        # The exams hold the parent's evidence. On its own training photos the new network would seem never to err.
        ensemble = relying(refit(parent.ensemble, course.lesson(pupils), kind, clock.tick), _RELIANCE)
        keys = [source.hash for source in pupils if len(course.exams[source].lesson.is_artery)]
        seconds = max(share * clock.left - judging_seconds, 1)
        return Model(ensemble, tuner.tune(start.weights or shipped_weights(), keys, seconds, vigor, clock.tick))

    def trial_of(model: Model) -> Trial:
        after = {}
        for source in judged:
            clock.tick()
            with suppress(UserError):  # the photo has been removed or moved in the meantime
                exam = examine(*source.load(), model.network)[0]
                after[source] = exam.mistakes(model.ensemble) if exam else _FAILED
        if not after:
            raise UserError("The photos that were held back to judge the new model are gone, so the old one was kept.")
        before = [course.exams[source].mistakes(parent.ensemble) for source in after]
        return Trial([source.patient for source in after], before, list(after.values()))

    with Tuner(threads) as tuner:
        try:
            course.prepare(sources, exam_of, threads, clock.tick)
            held = _held_patients(course)
        except KeptError as error:
            return Outcome(parent, str(error), course.skipped)
        judged = [source for source in course.exams if source.patient in held and source.can_judge]
        judging_seconds = clock.spent * threads * len(judged) / len(sources) + 2
        learned = [source for source in course.exams if source.patient not in held]
        candidate = taught(parent, learned, _FIRST_LEG, 1)
        if (trial := trial_of(candidate)).passed:
            further = taught(candidate, list(course.exams), 1, _SECOND_VIGOR)
            # It has now seen these photos, so doing worse on them would mean that its training went wrong.
            if (again := trial_of(further)).passed and again.means[1].area <= trial.means[1].area:
                candidate, learned = further, list(course.exams)
    return course.outcome(candidate, f"Adapted network, {kind.words}", trial, learned)


def _held_patients(course: Course) -> list[str]:
    patients = course.judging_patients()
    held = patients[: max(LEAST_PATIENTS, round(_HELD_SHARE * len(patients)))]
    if not any(len(exam.lesson.is_artery) for source, exam in course.exams.items() if source.patient not in held):
        raise KeptError("There is too little to learn from. Accept the whole maps of 2 more patients.")
    return held


class _Clock:
    """Progress is the share of the time that has passed."""

    def __init__(self, seconds: float, progress: Progress) -> None:
        self._start, self._seconds, self._progress = time.monotonic(), seconds, progress

    @property
    def spent(self) -> float:
        return time.monotonic() - self._start

    @property
    def left(self) -> float:
        return self._seconds - self.spent

    def tick(self, _share_of_a_step: float = 0) -> None:
        self._progress(min(self.spent / self._seconds, 0.99))
