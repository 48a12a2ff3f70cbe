"""Learning in the background: the trainings that the user starts, and the silent trial of a candidate."""

from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from avviewer.classify.gate import Decision
from avviewer.gui.state.catalog import Catalog
from avviewer.gui.state.session import Session
from avviewer.jobs.progress import Progress
from avviewer.network.training.process import has_torch
from avviewer.study.file.database import StudyError
from avviewer.vessels.reading import State
from avviewer.workflows.learning.learn import Plan, learn_in_study, threads_beside_a_window
from avviewer.workflows.learning.outcome import Outcome
from avviewer.workflows.learning.retrain import Lessons
from avviewer.workflows.learning.trials import Finding, judge_next, weigh

_LEARNING = "Learning"
_PAUSE_MS = 1500  # after a photo is finished; the next one is being opened then


class Learner(QObject):
    learned = Signal(object)  # an Outcome, after each stage
    decided = Signal(str, object)  # the name of the model that was on trial, and the Decision
    caught_up = Signal()  # every finished photo has had its say in the trial
    changed = Signal()  # a training has ended, or a trial has gone a step further

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self._session = session
        self._lessons: Lessons = {}
        self._finished = 0  # photos, since the last training began
        self._judging = False
        self._soon = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._soon.timeout.connect(self.judge)
        session.catalog_changed.connect(self._on_catalog)
        session.finished.connect(self._on_finished)

    @property
    def idle(self) -> bool:
        return self._session.catalog is not None and not self._session.catalog.jobs.is_running(_LEARNING)

    @property
    def judging(self) -> bool:
        return self._judging

    def learn(self, catalog: Catalog) -> None:
        settings, lessons, jobs = catalog.study.settings, self._lessons, catalog.jobs
        minutes = settings.learning_minutes if has_torch() and settings.method == "network" else 0
        plan = Plan(settings.ensemble, minutes, threads_beside_a_window())

        def work(progress: Progress) -> Outcome:
            for outcome in learn_in_study(catalog.study, plan, progress, lessons):
                if outcome.provisional:
                    jobs.post(partial(self.learned.emit, outcome))
            return outcome

        def ended() -> None:
            self.changed.emit()
            self._soon.start()

        def done(outcome: Outcome) -> None:
            self.learned.emit(outcome)
            ended()

        if self.idle:
            self._finished = 0
            jobs.start(_LEARNING, work, done, ended)

    def judge(self) -> None:
        """Go on with the trial, if there is one: a photo at a time, so that closing the study waits for no more."""
        if (catalog := self._session.catalog) and self.idle and not self._judging and catalog.study.settings.trial:
            self._judging = True
            catalog.jobs.submit(partial(judge_next, catalog.study), partial(self._weigh, catalog), self._pause)

    def _weigh(self, catalog: Catalog, finding: Finding | None) -> None:
        self._judging = False
        if finding is None:
            self.caught_up.emit()
        elif self.idle:  # a training is judged against the model in use, which must stay
            try:
                decision = weigh(catalog.study, finding)
            except StudyError:
                return  # the grader's next edit fails too, and says why
            if decision in (Decision.TAKES_OVER, Decision.TURNED_DOWN):
                self.decided.emit(finding.running.candidate, decision)
            else:
                self.judge()
        self.changed.emit()

    def _pause(self, _problem: str) -> None:
        self._judging = False
        self.changed.emit()

    def _on_catalog(self) -> None:
        self._lessons, self._finished, self._judging = {}, 0, False
        if catalog := self._session.catalog:
            catalog.reloaded.connect(self._soon.start)  # also after readings were merged or imported
            self._soon.start()

    def _on_finished(self, state: str) -> None:
        self._finished += state != State.UNGRADABLE
        self._soon.start()
        if (catalog := self._session.catalog) and 0 < catalog.study.settings.retrain_every <= self._finished:
            self.learn(catalog)
