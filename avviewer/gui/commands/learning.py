"""The commands of the Model menu."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QComboBox, QSpinBox, QWidget

from avviewer.analysis.model import shipped_model, write_model
from avviewer.analysis.propose import Proposer
from avviewer.classify.kinds import Kind
from avviewer.drawing.look import Look
from avviewer.gui.commands.files import Files
from avviewer.gui.compare.proposals import Preview
from avviewer.gui.learning.history import HistoryWindow
from avviewer.gui.state.catalog import Catalog
from avviewer.gui.state.messages import Messages
from avviewer.gui.state.session import Session
from avviewer.gui.widgets import dialogs
from avviewer.jobs.progress import Progress
from avviewer.jobs.workers import usable_cores
from avviewer.network.training.process import NO_TORCH, has_torch
from avviewer.vessels.errors import UserError
from avviewer.vessels.reading import State
from avviewer.workflows.learning.adapt import DEFAULT_MINUTES, adapt
from avviewer.workflows.learning.retrain import MatchCache, retrain, train_study
from avviewer.workflows.learning.sources import Material
from avviewer.workflows.learning.training import Outcome
from avviewer.workflows.rules.models import history, import_model, model_in_use, stored_model, use_model

_RETRAINING, _ADAPTING = "Retraining", "Adapting"


class ModelCommands(QObject):
    def __init__(self, window: QWidget, session: Session, messages: Messages, files: Files) -> None:
        super().__init__(window)
        self._window, self._session, self._messages, self._files = window, session, messages, files
        self._matches: MatchCache = {}
        self._accepted = 0  # maps, since the last training began
        session.catalog_changed.connect(self._on_catalog)
        session.finished.connect(self._on_finished)

    @property
    def idle(self) -> bool:
        catalog = self._session.catalog
        return catalog is not None and not any(map(catalog.jobs.is_running, (_RETRAINING, _ADAPTING)))

    def retrain(self, catalog: Catalog) -> None:
        kind, matches = catalog.study.settings.ensemble, self._matches

        def train(material: Material, proposer: Proposer, progress: Progress) -> Outcome:
            return retrain(material, proposer, kind, progress, known=matches)

        self._start(catalog, _RETRAINING, train)

    def adapt(self, catalog: Catalog) -> None:
        if not has_torch():
            raise UserError(NO_TORCH)
        box = QSpinBox(minimum=1, maximum=240, value=DEFAULT_MINUTES, suffix=" minutes")
        note = (
            "The network learns this study's photos from your readings, while you go on working."
            " The new model takes over only if it does better on patients that it has not seen."
        )
        if dialogs.ask_form(self._window, "Adapt to this camera", note, {"Time": box}):
            kind, minutes, threads = catalog.study.settings.ensemble, box.value(), min(max(usable_cores() - 1, 1), 8)

            def train(material: Material, proposer: Proposer, progress: Progress) -> Outcome:
                return adapt(material, proposer.model, kind, minutes, progress, threads)

            self._start(catalog, _ADAPTING, train)

    def edit_settings(self, catalog: Catalog) -> None:
        study, kinds, every = catalog.study, QComboBox(), QSpinBox(maximum=100, suffix=" accepted photos")
        kinds.addItems([kind.words.capitalize() for kind in Kind])
        kinds.setCurrentIndex(list(Kind).index(study.settings.ensemble))
        every.setSpecialValueText("Never")
        every.setValue(study.settings.retrain_every)
        note = "However it is started, a retrained model takes over only if it does better."
        if dialogs.ask_form(self._window, "Retraining", note, {"Ensemble": kinds, "Retrain by itself after": every}):
            study.settings.ensemble = list(Kind)[kinds.currentIndex()]
            study.settings.retrain_every = every.value()

    def show_history(self, catalog: Catalog, look: Look) -> None:
        # In a round, a retrained model's proposal would show one grader's readings to another.
        window = HistoryWindow(self._window, catalog.study, bool(self._session.picture) and not catalog.rules.in_round)

        def guarded(run: Callable[[str], None], name: str) -> None:
            try:
                run(name)
                window.reload(name)
            except (UserError, OSError) as error:
                window.verdict.setText(str(error))

        window.used.connect(partial(guarded, partial(self._use, catalog)))
        window.exported.connect(partial(guarded, partial(self._export, catalog)))
        window.previewed.connect(partial(guarded, partial(self._preview, catalog, window, look)))
        window.exec()
        window.deleteLater()

    def import_model(self, catalog: Catalog) -> None:
        if path := self._files.ask_model():
            name = import_model(catalog.study, path).name
            self._propose_again(catalog)
            when = (
                " once this round has ended. Graders › Grading round can choose it now"
                if catalog.rules.in_round
                else ""
            )
            self._messages.tell(f"Model {name} is in use{when}. Model › Models switches back.")

    def use_method(self, catalog: Catalog, method: str) -> None:
        catalog.study.settings.method = method
        self._propose_again(catalog)

    def _start(self, catalog: Catalog, title: str, train: Callable[[Material, Proposer, Progress], Outcome]) -> None:
        def work(progress: Progress) -> Outcome:
            return train_study(catalog.study, lambda material, proposer: train(material, proposer, progress))

        def done(outcome: Outcome) -> None:
            catalog.reload_proposer()
            when = (
                "once this grading round has ended, or in a round for which you choose it"
                if catalog.rules.in_round
                else "from the next photo on"
            )
            sentence = f"{outcome.sentence} It proposes {when}." if outcome.passed else outcome.sentence
            self._messages.report(sentence, outcome.skipped)

        if self.idle:
            self._accepted = 0
            catalog.jobs.start(title, work, done)

    def _use(self, catalog: Catalog, name: str) -> None:
        if not self.idle:
            raise UserError("A training is being judged against the model in use. Wait for it, or cancel it.")
        stored_model(catalog.study, name)  # a damaged one must not become the model in use
        use_model(catalog.study, name)
        self._propose_again(catalog)

    def _export(self, catalog: Catalog, name: str) -> None:
        if path := self._files.ask_new_model(name):
            write_model(stored_model(catalog.study, name), path)

    def _preview(self, catalog: Catalog, parent: QWidget, look: Look, name: str) -> None:
        study, in_use = catalog.study, model_in_use(catalog.study).name
        parents = {record.name: record.parent for record in history(study)}
        other = parents[name] if name == in_use else in_use
        if other not in parents:  # it began from the model that an earlier release shipped
            other = shipped_model().name
        sides = {
            f"Model {each}{' (in use)' if each == in_use else ''}": replace(
                catalog.proposer, model=stored_model(study, each)
            )
            for each in (other, name)
        }
        if picture := self._session.picture:
            preview = Preview(parent, picture, sides, look)
            preview.exec()
            preview.deleteLater()

    def _propose_again(self, catalog: Catalog) -> None:
        catalog.reload_proposer()
        self._session.show(self._session.key)

    def _on_catalog(self) -> None:
        self._matches, self._accepted = {}, 0

    def _on_finished(self, state: str) -> None:
        self._accepted += state == State.ACCEPTED
        if (catalog := self._session.catalog) and 0 < catalog.study.settings.retrain_every <= self._accepted:
            self.retrain(catalog)
