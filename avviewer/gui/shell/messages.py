"""What the window says: the banner above the photo, and the status bar."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout, QProgressBar, QPushButton, QSizePolicy, QStatusBar, QWidget

from avviewer.analysis.model import shipped_model
from avviewer.gui.learning.verdict_plot import VerdictPlot
from avviewer.gui.state.session import Session
from avviewer.gui.widgets import theme


class Banner(QFrame):
    """It floats, so that the photo never moves under the pointer. A failure stays until it is closed."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setObjectName("banner")
        self.label = theme.plain_label()
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        close = QPushButton("Close")
        close.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        close.clicked.connect(self.hide)
        layout = QHBoxLayout(self)
        layout.addWidget(self.label, 1)
        self.plot = VerdictPlot()
        layout.addWidget(self.plot)
        layout.addWidget(close)
        self._timer = QTimer(self, singleShot=True, interval=8000)
        self._timer.timeout.connect(self.hide)
        self.hide()

    def tell(self, text: str) -> None:
        self._show(text, failure=False)
        self._timer.start()

    def fail(self, text: str) -> None:
        self._timer.stop()
        self._show(text, failure=True)

    def add_plot(self, figures: Sequence[tuple[float, float]]) -> None:
        """A verdict comes minutes after it was asked for, so it stays until it is closed."""
        self._timer.stop()
        self.plot.show_figures(figures)
        self.place()

    def place(self) -> None:
        if parent := self.parentWidget():
            width = min(parent.width() - 40, 720)
            self.setGeometry((parent.width() - width) // 2, 8, width, self.heightForWidth(width))

    def _show(self, text: str, failure: bool) -> None:
        self.label.setText(text)
        self.plot.hide()
        self.setProperty("failure", failure)
        self.style().polish(self)
        self.place()
        self.show()
        self.raise_()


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
            own = "shipped" if catalog.proposer.model is shipped_model() else catalog.proposer.model.name
            self.model.setText(
                f"{catalog.study.grader} · Model: {'fixed for the round' if catalog.rules.in_round else own}"
            )
            self.model.setToolTip(catalog.proposer.name)

    def _show_job(self) -> None:
        jobs = self._session.catalog.jobs.running if self._session.catalog else []
        self.progress.setVisible(bool(jobs))
        self.cancel.setVisible(bool(jobs))
        if jobs:
            self.progress.setFormat("Canceling…" if jobs[-1].cancelled else f"{jobs[-1].title} %p%")
            self.progress.setValue(round(jobs[-1].share * 100))
            self._timer.start()
        else:
            self._timer.stop()

    def _cancel(self) -> None:
        if self._session.catalog and self._session.catalog.jobs.running:
            self._session.catalog.jobs.running[-1].cancelled = True
