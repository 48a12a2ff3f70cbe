"""The status bar: whether all is saved, the grader and the model, and the running job."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QProgressBar, QPushButton, QSizePolicy, QStatusBar

from avviewer.gui.state.session import Session
from avviewer.gui.widgets import theme
from avviewer.workflows.rules.models import titles


class StatusBar(QStatusBar):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.saved = theme.plain_label(wrap=False)
        self.saved.setMinimumWidth(self.fontMetrics().horizontalAdvance("  Not saved  "))
        self.saved.setIndent(6)
        self.pointed = theme.plain_label(role="quiet", wrap=False)
        self.pointed.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.model = theme.plain_label(role="quiet", wrap=False)
        self.progress = QProgressBar(maximum=100)
        self.progress.setFixedSize(190, self.fontMetrics().height() + 4)
        self.cancel = QPushButton("Cancel")
        self.cancel.setStyleSheet("padding: 1px 10px")
        self.cancel.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.addWidget(self.saved)
        self.addWidget(self.pointed, 1)
        for widget in (self.model, self.progress, self.cancel):
            self.addPermanentWidget(widget)
        self.setMinimumHeight(self.fontMetrics().height() + 12)
        self._timer = QTimer(self, interval=150)
        self._timer.timeout.connect(self._show_job)
        self.cancel.clicked.connect(self._cancel)
        session.saved.connect(self._show_saved)
        session.catalog_changed.connect(self._on_catalog)
        self._show_job()

    def _on_catalog(self) -> None:
        self.saved.clear()
        if catalog := self._session.catalog:
            catalog.jobs.changed.connect(self._show_job)
            catalog.reloaded.connect(self._show_model)
        self._show_model()

    def _show_saved(self, saved: bool) -> None:
        if self.saved.text() != (text := "Saved" if saved else "Not saved"):
            self.saved.setText(text)
            self.saved.setStyleSheet(f"color: {theme.GOOD if saved else theme.BAD}")

    def _show_model(self) -> None:
        if catalog := self._session.catalog:
            own = "The round's model" if catalog.rules.in_round else titles(catalog.study)[catalog.proposer.model.name]
            self.model.setText(f"{catalog.study.grader} · {own}")
            self.model.setToolTip(catalog.proposer.name)

    def _show_job(self) -> None:
        jobs = self._session.catalog.jobs.running if self._session.catalog else []
        self.progress.setVisible(bool(jobs))
        self.cancel.setVisible(bool(jobs))
        if jobs:
            self.progress.setFormat(jobs[-1].words)
            self.progress.setValue(round(jobs[-1].share * 100))
            self._timer.start()
        else:
            self._timer.stop()

    def _cancel(self) -> None:
        if self._session.catalog and self._session.catalog.jobs.running:
            self._session.catalog.jobs.running[-1].cancelled = True
