"""Learning in the background: the trainings, started by the user or by an idle moment, and a candidate's trial."""

import time
from functools import partial

import psutil
from PySide6.QtCore import QObject, QTimer, Signal

from avviewer.classify.gate import Decision
from avviewer.gui.state.catalog import Catalog
from avviewer.gui.state.session import Session
from avviewer.jobs.progress import Progress
from avviewer.network.training.process import has_torch
from avviewer.study.file.database import StudyError
from avviewer.vessels.reading import State
from avviewer.workflows.learning.candidate import Plan
from avviewer.workflows.learning.learn import learn_in_study, threads_beside_a_window
from avviewer.workflows.learning.outcome import Outcome
from avviewer.workflows.learning.trials import Finding, judge_next, weigh

_LEARNING = "Learning"
_PAUSE_MS = 1500  # after a photo is finished; the next one is being opened then
_IDLE_MS = 120_000  # without an edit or a new photo, after which it learns by itself
_GIVES_WAY_S = 0.7  # after each of those, for which a training waits
_MOST_MINUTES = 160  # of a training that goes on from the last. Each is twice as long, so together they fill a night


class Learner(QObject):
    begun = Signal(str)  # what it learns from, and for how long
    learned = Signal(object)  # an Outcome
    decided = Signal(str, object)  # the name of the model that was on trial, and the Decision
    caught_up = Signal()  # every finished photo has had its say in the trial
    changed = Signal()  # a training has ended, or a trial has gone a step further

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self._session = session
        self._finished = 0  # photos, since the last training began
        self._longer = 0.0  # the minutes for which to go on by itself, after a training that gained something
        self._worked_at = 0.0
        self._judging = False
        self._soon = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._soon.timeout.connect(self.judge)
        self._idle = QTimer(self, interval=_IDLE_MS)
        self._idle.timeout.connect(self._on_idle)
        session.catalog_changed.connect(self._on_catalog)
        session.finished.connect(self._on_finished)
        for signal in (session.edited, session.photo_changed):
            signal.connect(self._on_work)

    @property
    def idle(self) -> bool:
        return self._session.catalog is not None and not self._session.catalog.jobs.is_running(_LEARNING)

    @property
    def judging(self) -> bool:
        return self._judging

    def learn(self, catalog: Catalog, minutes: float = 0, by_itself: bool = False) -> None:
        """Without `minutes`, for the study's. Only what the user has started goes on while the battery runs down."""
        settings, jobs = catalog.study.settings, catalog.jobs
        minutes = (minutes or settings.learning_minutes) if has_torch() and settings.method == "network" else 0
        plan = Plan(settings.ensemble, minutes, threads_beside_a_window())

        def work(progress: Progress) -> Outcome:
            def giving_way(share: float) -> None:
                progress(share)
                while time.monotonic() < self._worked_at + _GIVES_WAY_S or (by_itself and _on_battery()):
                    time.sleep(0.2)
                    progress(share)

            return learn_in_study(
                catalog.study, plan, giving_way, lambda words: jobs.post(partial(self.begun.emit, words))
            )

        def ended() -> None:
            self.changed.emit()
            self._soon.start()

        def done(outcome: Outcome) -> None:
            gained = outcome.candidate is not None and outcome.candidate.trial.ahead
            self._longer = 2 * minutes if gained and 2 * minutes <= _MOST_MINUTES else 0
            self.learned.emit(outcome)
            ended()

        if self.idle:
            self._finished = self._longer = 0
            jobs.start(_LEARNING, work, done, ended, minutes)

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
        self._finished, self._longer, self._judging = 0, 0, False
        if catalog := self._session.catalog:
            catalog.reloaded.connect(self._soon.start)  # also after readings were merged or imported
            self._soon.start()

    def _on_finished(self, state: str) -> None:
        self._finished += state != State.UNGRADABLE
        self._soon.start()

    def _on_work(self) -> None:
        self._worked_at = time.monotonic()
        self._idle.start()

    def _on_idle(self) -> None:
        catalog = self._session.catalog
        if catalog and (every := catalog.study.settings.retrain_every) and not _on_battery():
            if self._finished >= every:
                self.learn(catalog, by_itself=True)
            elif self._longer:
                self.learn(catalog, self._longer, by_itself=True)


def _on_battery() -> bool:
    battery = psutil.sensors_battery()
    return battery is not None and battery.power_plugged is False
