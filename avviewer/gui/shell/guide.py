"""A short guide on the sample photo. Each step waits for the user to do it."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton, QVBoxLayout

from avviewer.gui.canvas.canvas import Canvas
from avviewer.gui.shell.practice_gap import PracticeGap
from avviewer.gui.state.attention import Attention
from avviewer.gui.state.session import Session
from avviewer.gui.widgets import theme
from avviewer.gui.widgets.keys import key_name
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.review.review import Review


class _Now(NamedTuple):
    review: Review
    attention: Attention
    began: VesselMap  # the map when the step began


class _Step(NamedTuple):
    title: str
    text: str
    done: Callable[[_Now], object]


def _edited(now: _Now) -> bool:
    return now.review.vessels is not now.began


_MISSED = _Step(
    "A missed vessel",
    "For practice, part of this artery has lost its color. Press P for the Pen, and click in both small circles.",
    _edited,
)
_STEPS = (
    _Step("Labels", "Arteries are pink and veins blue. Click any vessel to swap its label.", _edited),
    _Step(
        "Undo",
        f"Every edit is saved at once, and the AVR follows it. Press {key_name('Ctrl+Z')} to take that one back.",
        lambda now: now.review.next_redo,
    ),
    _Step(
        "The disc",
        "Vessels are measured between the two white rings, so the green circle must fit the optic disc."
        " Press D, and drag the circle a little.",
        lambda now: now.review.vessels.disc != now.began.disc,
    ),
    _Step(
        "Widths",
        "Click A1 in the list on the right. The lines across it should run from wall to wall."
        " To move a wall, drag a yellow line in the plot.",
        _edited,
    ),
    _MISSED,
    _Step(
        "Check next",
        "Press S to put the Pen away, and then N. AV Viewer asks about what matters most to the AVR.",
        lambda now: now.attention.question,
    ),
    _Step(
        "Answers",
        "Hold Space to see the bare photo. Answer in the panel, or press the key that the answer names.",
        _edited,
    ),
    _Step(
        "Finishing",
        f"When the panel says that you can stop, press {key_name('Return')}. Press it twice to finish sooner.",
        lambda now: now.review.state.finished,
    ),
    _Step(
        "That is all",
        f"Open your own photos with {key_name('Ctrl+O')}, or drop them here. F1 lists every key.",
        lambda _: False,
    ),
)


class Tutorial(QFrame):
    def __init__(self, canvas: Canvas, session: Session, attention: Attention) -> None:
        super().__init__(canvas)
        self.setObjectName("guide")
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.setCursor(Qt.CursorShape.ArrowCursor)
        self._canvas, self._session, self._attention = canvas, session, attention
        self.step = 0
        self._began: VesselMap | None = None
        self.gap = PracticeGap(canvas)
        self.gap.stackUnder(self)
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
        self.skip.clicked.connect(self.leave)
        for signal in (session.edited, attention.changed):
            signal.connect(self._follow)
        session.loaded.connect(self._on_loaded)
        session.catalog_changed.connect(self.leave)
        canvas.installEventFilter(self)
        self.hide()

    def go_to(self, step: int) -> None:
        self.step, last = step, step == len(_STEPS) - 1
        self._heading.setText(f"Guide, {step + 1} of {len(_STEPS)} · {_STEPS[step].title}")
        self._text.setText(_STEPS[step].text)
        self.next.setVisible(not last)
        self.skip.setText("Close" if last else "Skip the guide")
        self.show()
        self._place()
        self._began = None
        self.gap.put_away()
        # Not at once: the edit that ended the last step is still being shown.
        QTimer.singleShot(0, self, self._begin)

    def leave(self) -> None:
        self.hide()
        self.gap.put_away()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def _on_loaded(self) -> None:
        if self._began is None and not self.isHidden():
            self._begin()

    def _begin(self) -> None:
        if _STEPS[self.step] is _MISSED and self._began is None and not self.isHidden():
            self._attention.clear()
            self.gap.open()
        self._began = self._session.review.vessels if self._session.review else None

    def _place(self) -> None:
        self.gap.setGeometry(self._canvas.rect())
        width = min(self._canvas.width() - 24, 680)
        height = self.heightForWidth(width)
        self.setGeometry((self._canvas.width() - width) // 2, self._canvas.height() - height - 12, width, height)

    def _follow(self) -> None:
        review, began = self._session.review, self._began
        if self.isVisible() and review and began and _STEPS[self.step].done(_Now(review, self._attention, began)):
            self.go_to(self.step + 1)
