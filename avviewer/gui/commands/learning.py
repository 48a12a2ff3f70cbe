"""The commands of the Model menu, and what the user is told of learning."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QCheckBox, QSpinBox, QWidget

from avviewer.analysis.model import shipped_model, write_model
from avviewer.classify.gate import Decision
from avviewer.drawing.look import Look
from avviewer.drawing.render import Pyramid
from avviewer.formats.file_errors import explain
from avviewer.gui.commands.files import Files
from avviewer.gui.compare.proposals import Preview
from avviewer.gui.state.catalog import Catalog
from avviewer.gui.state.learner import Learner
from avviewer.gui.state.messages import Message, Messages, News, Offer
from avviewer.gui.state.session import Session
from avviewer.gui.widgets import dialogs
from avviewer.network.training.process import NO_TORCH, has_torch
from avviewer.vessels.errors import UserError
from avviewer.vessels.reading import State
from avviewer.workflows.learning.outcome import Outcome
from avviewer.workflows.learning.trials import import_model, running_trial
from avviewer.workflows.review.worklist import load_photo
from avviewer.workflows.rules.models import history, model_in_use, stored_model, title_of, titles, use_model

_ON_TRIAL = "is on trial. It is judged on each photo that you finish, and takes over once it is clearly better."
_NEXT_STEP = "Finish more photos, best those that are named under Models, and learn again."


class ModelCommands(QObject):
    def __init__(
        self, window: QWidget, session: Session, messages: Messages, files: Files, look: Callable[[], Look]
    ) -> None:
        super().__init__(window)
        self._window, self._session, self._messages, self._files, self._look = window, session, messages, files, look
        self._imported = ""  # the name of a model whose first verdict the user is waiting for
        self.learner = Learner(self, session)
        self.learner.begun.connect(messages.tell)
        self.learner.learned.connect(self._on_learned)
        self.learner.decided.connect(self._on_decided)
        self.learner.caught_up.connect(self._on_caught_up)

    def edit_settings(self, catalog: Catalog) -> None:
        settings, by_itself = catalog.study.settings, QCheckBox("Whenever I have finished photos and take a break")
        by_itself.setChecked(settings.retrain_every > 0)
        by_itself.setToolTip("While that gains something, it goes on for longer, also overnight. It waits on battery.")
        minutes = QSpinBox(maximum=240, value=settings.learning_minutes, suffix=" minutes")
        minutes.setSpecialValueText("Only a moment, without the network")
        fields = {"Learn by itself": by_itself, "Time to learn": minutes}
        note = "However it is started, a new model takes over only if it does better."
        if dialogs.ask_form(self._window, "Learning", note if has_torch() else f"{note} {NO_TORCH}", fields):
            settings.retrain_every = max(settings.retrain_every, 1) if by_itself.isChecked() else 0
            settings.learning_minutes = minutes.value()

    def show_history(self, catalog: Catalog) -> None:
        from avviewer.gui.learning.history import HistoryWindow  # noqa: PLC0415 - its plots are slow to import

        window = HistoryWindow(self._window, catalog, self.learner)

        def guarded(run: Callable[[str], None], name: str) -> None:
            try:
                run(name)
                window.reload()
            except (UserError, OSError) as error:
                window.note.setText(explain(error))

        window.used.connect(partial(guarded, partial(self._use, catalog)))
        window.exported.connect(partial(guarded, partial(self._export, catalog, window.save)))
        window.previewed.connect(partial(guarded, partial(self._preview, catalog, window)))
        window.prospects.learning_wanted.connect(partial(self.learner.learn, catalog))
        window.prospects.photo_wanted.connect(self._session.show)
        for signal in (window.prospects.learning_wanted, window.prospects.photo_wanted):
            signal.connect(window.accept)
        window.exec()
        window.deleteLater()

    def import_model(self, catalog: Catalog) -> None:
        if path := self._files.ask_model():
            catalog.jobs.start(
                "Importing the model", lambda _: import_model(catalog.study, path), partial(self._on_imported, catalog)
            )

    def _on_imported(self, catalog: Catalog, name: str) -> None:
        if (running := running_trial(catalog.study)) and running.candidate == name:
            self._imported = name
            self._messages.tell(f"{titles(catalog.study)[name]} is being tried on this study's readings.")
            self.learner.judge()
        else:
            self._took_over(catalog, name)

    def use_method(self, catalog: Catalog, method: str) -> None:
        catalog.study.settings.method = method
        self._propose_again(catalog)

    def _on_learned(self, outcome: Outcome) -> None:
        if (catalog := self._session.catalog) is None:
            return
        new, problems = outcome.candidate, catalog.masking.findings(outcome.skipped)
        if outcome.passed:
            self._took_over(catalog, outcome.model.name, problems)
        elif new is None:
            self._announce(News.NOTICE, f"The model in use stays. {outcome.verdict}", problems)
        elif new.trial.decision is Decision.ON_TRIAL:
            self._announce(News.NOTICE, f"The new model {_ON_TRIAL} {new.trial.sentence}", problems)
        else:
            self._announce(News.NOTICE, f"The model in use stays. {outcome.verdict} {_NEXT_STEP}", problems)

    def _on_decided(self, name: str, decision: Decision) -> None:
        self._imported = ""
        if (catalog := self._session.catalog) is None:
            return
        if decision is Decision.TAKES_OVER:
            self._took_over(catalog, name)
        else:
            self._announce(News.NOTICE, f"{titles(catalog.study)[name]} was not better. {_NEXT_STEP}")

    def _on_caught_up(self) -> None:
        name, self._imported = self._imported, ""
        if (catalog := self._session.catalog) and name in (named := titles(catalog.study)):
            self._announce(News.NOTICE, f"{named[name]} {_ON_TRIAL}")

    def _took_over(self, catalog: Catalog, name: str, problems: Sequence[str] = ()) -> None:
        self._propose_again(catalog)
        record = next(each for each in history(catalog.study) if each.name == name)
        when = " once this round has ended, or in a round for which you choose it" if catalog.rules.in_round else ""
        self._announce(News.SUCCESS, f"{title_of(record)} takes over{when}. {record.verdict}".strip(), problems)

    def _announce(self, news: News, text: str, problems: Sequence[str] = ()) -> None:
        def show() -> None:
            if self._session.catalog:
                self.show_history(self._session.catalog)

        self._messages.send(Message(news, text, problems, Offer("Models…", show)))

    def _use(self, catalog: Catalog, name: str) -> None:
        if not self.learner.idle:
            raise UserError("A training is being judged against the model in use. Wait for it, or cancel it.")
        stored_model(catalog.study, name)  # a damaged one must not become the model in use
        use_model(catalog.study, name)
        self._propose_again(catalog)

    def _export(self, catalog: Catalog, save: Callable[[Callable[[], None], Path], None], name: str) -> None:
        if path := self._files.ask_new_model(titles(catalog.study)[name]):
            save(partial(write_model, stored_model(catalog.study, name), path), path)

    def _preview(self, catalog: Catalog, parent: QWidget, name: str) -> None:
        study, in_use, named = catalog.study, model_in_use(catalog.study).name, titles(catalog.study)
        other = next(record.parent for record in history(study) if record.name == name) if name == in_use else in_use
        if other not in named:  # it began from the model that an earlier release shipped
            other = shipped_model().name
        sides = {
            f"{named[each]}{' (in use)' if each == in_use else ''}": replace(
                catalog.proposer, model=stored_model(study, each)
            )
            for each in (other, name)
        }
        # On a photo that it has learned from, any model looks good.
        learned = study.models.familiar_photos(name) | study.models.familiar_photos(other)
        entries = [*filter(None, [self._session.entry]), *catalog.entries.values()]
        if (entry := next((each for each in entries if each.photo.id not in learned), None)) is None:
            raise UserError("It has learned from every photo here. Add another to compare the two on.")
        preview = Preview(parent, Pyramid(load_photo(entry.photo)), sides, self._look())
        preview.setWindowTitle(f"Before and after, on {entry.name}")
        preview.exec()
        preview.deleteLater()

    def _propose_again(self, catalog: Catalog) -> None:
        """Also for the photo in view, unless it has been edited."""
        before, review = catalog.proposer.maker, self._session.review
        catalog.reload_proposer()
        if catalog.proposer.maker != before and (review is None or review.state is State.NEW):
            self._session.show(self._session.key)
