"""A short guide on the sample photo. Each step waits for the user to do it."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton, QVBoxLayout

from avviewer.gui.canvas.canvas import Canvas
from avviewer.gui.state.attention import Attention
from avviewer.gui.state.session import Session
from avviewer.gui.widgets import theme
from avviewer.workflows.review.review import Review


class _Step(NamedTuple):
    text: str
    done: Callable[[Review, Attention], object]


_STEPS = (
    _Step(
        "Arteries are pink and veins blue. Click any vessel to swap its label; Shift-click takes its branches along.",
        lambda review, _: review.next_undo,
    ),
    _Step(
        "Every edit is saved at once, and the AVR on the right follows it. Press Ctrl+Z to take that one back.",
        lambda review, _: review.next_redo,
    ),
    _Step(
        "Press N. AV Viewer asks about what matters most to the AVR. Hold Space to see the bare photo.",
        lambda _, attention: attention.question,
    ),
    _Step(
        "Answer in the panel, or press C for yes and F for no. Go on until the panel says to stop.",
        lambda review, _: review.next_undo and not review.next_redo,
    ),
    _Step(
        "Press Enter to finish, or twice if the AVR is still in doubt. M would vouch for the whole map instead.",
        lambda review, _: review.state.finished,
    ),
    _Step("That is all. Open your own photos with Ctrl+O, or drop them here. F1 lists every key.", lambda *_: False),
)


class Guide(QFrame):
    def __init__(self, canvas: Canvas, session: Session, attention: Attention) -> None:
        super().__init__(canvas)
        self.setObjectName("guide")
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.setCursor(Qt.CursorShape.ArrowCursor)
        self._canvas, self._session, self._attention = canvas, session, attention
        self.step = 0
        self._heading, self._text = theme.plain_label(role="heading"), theme.plain_label()
        self.next, self.skip = QPushButton("Next"), QPushButton("Skip the guide")
        words, layout = QVBoxLayout(), QHBoxLayout(self)
        words.addWidget(self._heading)
        words.addWidget(self._text)
        layout.addLayout(words, 1)
        for button in (self.next, self.skip):
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            layout.addWidget(button)
        self.next.clicked.connect(lambda: self.go_to(self.step + 1))
        self.skip.clicked.connect(self.hide)
        for signal in (session.edited, attention.changed):
            signal.connect(self._follow)
        session.catalog_changed.connect(self.hide)
        canvas.installEventFilter(self)
        self.hide()

    def go_to(self, step: int) -> None:
        self.step, last = step, step == len(_STEPS) - 1
        self._heading.setText(f"Guide, step {step + 1} of {len(_STEPS)}")
        self._text.setText(_STEPS[step].text)
        self.next.setVisible(not last)
        self.skip.setText("Close" if last else "Skip the guide")
        self.show()
        self._place()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def _place(self) -> None:
        width = min(self._canvas.width() - 24, 680)
        height = self.heightForWidth(width)
        self.setGeometry((self._canvas.width() - width) // 2, self._canvas.height() - height - 12, width, height)

    def _follow(self) -> None:
        if self.isVisible() and (review := self._session.review) and _STEPS[self.step].done(review, self._attention):
            self.go_to(self.step + 1)
