"""The toolbar: a short bar of buttons for each job, between the buttons that every job needs."""

from collections.abc import Iterable
from enum import StrEnum
from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction, QColor
from PySide6.QtWidgets import QMenu, QSizePolicy, QTabBar, QToolBar, QToolButton, QWidget

from avviewer.drawing.look import Look
from avviewer.gui.widgets import icons, theme
from avviewer.gui.widgets.actions import Actions
from avviewer.vessels.segment import Label


class Workspace(StrEnum):
    REVIEW = "Review"
    DRAW = "Draw"
    GRADERS = "Graders"


_JOB_TIPS = {
    Workspace.REVIEW: "Check the labels, the disc and the widths that the AVR rests on",
    Workspace.DRAW: "Make the whole map right: check it, and draw, shape and erase vessels",
    Workspace.GRADERS: "Compare the readings of several graders, and settle their differences",
}
# Each action's word on its button, and its icon.
_BUTTONS = {
    "undo": ("Undo", "undo"),
    "redo": ("Redo", "redo"),
    "swap": ("Swap", "swap-horizontal"),
    "artery": ("Artery", "alpha-a-circle"),
    "vein": ("Vein", "alpha-v-circle"),
    "undecided": ("Undecided", "help-circle"),
    "not_vessel": ("Not a vessel", "close-circle"),
    "disc": ("Disc", "circle-double"),
    "ruler": ("Caliper", "ruler"),
    "measure": ("Width here", "arrow-left-right"),
    "leave_out": ("Leave out", "minus-circle-outline"),
    "next_crossing": ("Nicking", "shuffle-variant"),
    "findings": ("Findings", "clipboard-text-outline"),
    "ungradable": ("Ungradable", "image-off-outline"),
    "report": ("Report", "file-document-outline"),
    "pen": ("Pen", "fountain-pen-tip"),
    "shape": ("Shape", "vector-curve"),
    "brush": ("Brush", "brush"),
    "eraser": ("Eraser", "eraser"),
    "scissors": ("Scissors", "content-cut"),
    "edges": ("Edges", "arrow-expand-horizontal"),
    "visits": ("Patient", "account-outline"),
    "adjudicate": ("Adjudicate", "scale-balance"),
    "agreement": ("Agreement", "account-multiple-check-outline"),
    "progress": ("Progress", "progress-check"),
    "open_photos": ("Open", "folder-open-outline"),
    "learn": ("Learn", "school-outline"),
    "export": ("Export", "tray-arrow-up"),
}
_LABELS = ("swap", "artery", "vein", "undecided", "not_vessel")
_BARS = {
    Workspace.REVIEW: (
        _LABELS,
        ("pen", "disc", "measure", "leave_out", "ruler"),
        ("next_crossing", "findings", "ungradable"),
        ("visits", "report"),
    ),
    Workspace.DRAW: (_LABELS, ("pen", "shape", "scissors", "brush", "eraser", "edges"), ("learn",)),
    Workspace.GRADERS: (("adjudicate", "agreement", "progress"),),
}
_FIRST, _LAST = ("undo", "redo"), ("open_photos", "export")
_STYLE = f"""
QToolBar {{ padding: 2px 4px; spacing: 1px; }}
QToolBar::separator {{ background: {theme.RAISED}; width: 1px; margin: 6px 4px; }}
QToolButton {{ padding: 2px 1px 1px; min-width: 42px; font-size: 12px; }}
QTabBar::tab {{ color: {theme.QUIET}; padding: 13px 11px 10px; border-bottom: 3px solid transparent; }}
QTabBar::tab:hover {{ color: {theme.TEXT}; }}
QTabBar::tab:selected {{ color: {theme.TEXT}; border-color: {theme.ACCENT}; background: {theme.RAISED}; }}
"""


class Toolbar(QToolBar):
    tools_hidden = Signal()  # the bar in view has none

    def __init__(self, actions: Actions, view: QMenu) -> None:
        super().__init__("Tools", movable=False)
        self._actions = actions
        self._shown: list[QAction] = []
        self.toggleViewAction().setVisible(False)
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        self.setIconSize(QSize(icons.SIZE, icons.SIZE))
        self.setStyleSheet(_STYLE)
        for name, (word, icon) in _BUTTONS.items():
            actions[name].setIconText(word)
            actions[name].setIcon(icons.icon(icon))
            actions[name].setIconVisibleInMenu(False)  # it would take the place of the tick
        self.jobs = QTabBar(drawBase=False, usesScrollButtons=False)
        self.jobs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.jobs.setAccessibleName("Job")
        for job in Workspace:
            self.jobs.setTabToolTip(self.jobs.addTab(job), _JOB_TIPS[job])
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)

        self.addWidget(self.jobs)
        self.addSeparator()
        self.addActions([actions[name] for name in _FIRST])
        self._gap = self.addWidget(gap)
        self.addWidget(self._menu_button(view))
        self.addActions([actions[name] for name in _LAST])
        self._fill()

        self.jobs.currentChanged.connect(self._on_job)
        for name, action in actions.items():
            if action.actionGroup() is actions["swap"].actionGroup():
                action.triggered.connect(partial(self.show_button, name))

    @property
    def job(self) -> Workspace:
        return list(Workspace)[self.jobs.currentIndex()]

    def show_button(self, name: str) -> None:
        """Go to a job that has this button, unless it is in view. A tool without a button belongs to Review."""
        holding = [job for job in (self.job, *Workspace) if name in _names(job)]
        self.go_to(holding[0] if holding else Workspace.REVIEW)

    def go_to(self, job: Workspace) -> None:
        self.jobs.setCurrentIndex(list(Workspace).index(job))

    def show_colors(self, look: Look) -> None:
        for label in Label:
            name, color = label.name.lower(), QColor(*look.color(label))
            ground = theme.SURROUND if label in (Label.ARTERY, Label.UNDECIDED) else theme.TEXT
            self._actions[name].setIcon(icons.icon(_BUTTONS[name][1], color.name(), ground))

    def _on_job(self) -> None:
        self._fill()
        # An eraser whose button is out of sight would still erase.
        swap = self._actions["swap"]
        if (chosen := swap.actionGroup().checkedAction()) in self._shown or (
            chosen and chosen.icon().isNull() and self.job is Workspace.REVIEW
        ):
            return
        if swap in self._shown:
            swap.trigger()
        else:
            chosen.setChecked(False)
            self.tools_hidden.emit()

    def _fill(self) -> None:
        for action in self._shown:
            self.removeAction(action)
            if action.isSeparator():
                action.deleteLater()
        self._shown = []
        for names in _BARS[self.job]:
            group = [self._actions[name] for name in names]
            self._shown += [self.insertSeparator(self._gap), *group]
            self.insertActions(self._gap, group)

    def _menu_button(self, view: QMenu) -> QToolButton:
        button = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        button.setText("View ▾")
        button.setToolTip("How the photo and its labels are shown")
        button.setIcon(icons.icon("eye-outline"))
        button.setIconSize(self.iconSize())
        button.setToolButtonStyle(self.toolButtonStyle())
        button.setMenu(view)
        return button


def _names(job: Workspace) -> Iterable[str]:
    return (name for names in _BARS[job] for name in names)
