"""The panel: the eye, measures, what to check next, the overlay's opacity, and the ways to finish."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QScrollArea, QSizePolicy, QSlider, QVBoxLayout, QWidget

from avviewer.gui.canvas.view import PhotoView
from avviewer.gui.review.advice import advice
from avviewer.gui.review.answer_buttons import AnswerButtons
from avviewer.gui.review.check_list import CheckList
from avviewer.gui.review.edge_bar import EdgeBar
from avviewer.gui.review.eye import EyeBar
from avviewer.gui.review.measures import Measures
from avviewer.gui.review.tone import ToneSliders
from avviewer.gui.state.attention import Attention
from avviewer.gui.state.edges import EdgeControl
from avviewer.gui.state.session import Session
from avviewer.gui.widgets import theme
from avviewer.gui.widgets.actions import action_button
from avviewer.gui.widgets.keys import key_name
from avviewer.vessels.segment import Label
from avviewer.workflows.review.disputes import origin


class Panel(QWidget):
    def __init__(
        self,
        session: Session,
        attention: Attention,
        view: PhotoView,
        strokes: QWidget,
        edges: EdgeControl,
        actions: Mapping[str, QAction],
    ) -> None:
        super().__init__()
        self._session, self._attention, self._view = session, attention, view
        self.eye = EyeBar(session, [actions[name] for name in ("right_eye", "left_eye", "unknown_eye")])
        self.measures = Measures(session, attention, view)
        self.checks = CheckList(session, attention)
        self.tone = ToneSliders(view)
        self.measures.tabs.addTab(self.tone, "Picture")
        self.origin = theme.plain_label(role="quiet")
        self.advice = theme.plain_label()
        self.advice.setMinimumHeight(2 * self.fontMetrics().height())
        self.advice.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.answers = AnswerButtons(attention, actions)
        self.edges = EdgeBar(edges)
        self._next = action_button(actions["check_next"])
        self._to_map = action_button(actions["whole_map"], "Check the map")
        self._accept = action_button(actions["accept"])
        self._overrule = action_button(actions["overrule"])
        self._checked = action_button(actions["checked"], primary=True)
        self._reopen = action_button(actions["reopen"], primary=True)
        self.opacity = QSlider(Qt.Orientation.Horizontal)
        self.opacity.setRange(10, 100)
        self.opacity.setAccessibleName("Overlay opacity")
        self.opacity.setToolTip("Overlay opacity. Hold Space to hide the overlay.")
        self.opacity.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.legend = theme.plain_label(wrap=False)
        self.legend.setTextFormat(Qt.TextFormat.RichText)

        onward, overlay = QHBoxLayout(), QHBoxLayout()
        for button in (self._next, self._to_map, self._overrule):
            onward.addWidget(button)
        uncertain = theme.plain_label("▚ uncertain", wrap=False)
        uncertain.setToolTip("A checkered or dashed segment's label is less than 80% sure.")
        overlay.addWidget(uncertain)
        overlay.addSpacing(12)
        overlay.addWidget(theme.plain_label("Overlay", "quiet"))
        overlay.addWidget(self.opacity, 1)
        # It scrolls when all is shown at once on a small screen, or it would push the window off that.
        self.upper = QScrollArea(widgetResizable=True)
        self.upper.setFrameShape(QScrollArea.Shape.NoFrame)
        self.upper.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.upper.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.upper.setWidget(content := QWidget())
        content.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        upper, layout = QVBoxLayout(content), QVBoxLayout(self)
        upper.setContentsMargins(0, 0, 0, 0)
        upper.setSpacing(4)
        upper.addWidget(self.eye)
        upper.addWidget(self.measures, 1)
        upper.addWidget(self.checks, 1)
        layout.setContentsMargins(8, 4, 8, 4)
        layout.setSpacing(4)
        layout.addWidget(self.upper, 1)
        layout.addWidget(self.origin)
        layout.addWidget(self.advice)
        layout.addWidget(self.answers)
        layout.addLayout(onward)
        layout.addWidget(strokes)
        layout.addWidget(self.edges)
        layout.addWidget(self.legend)
        layout.addLayout(overlay)
        for button in (self._checked, self._reopen, self._accept):
            layout.addWidget(button)

        self._show_look()
        self._refresh()
        self.opacity.valueChanged.connect(lambda percent: view.change_look(opacity=percent / 100))
        actions["dismiss"].triggered.connect(self.measures.more.put_away)
        view.look_changed.connect(self._show_look)
        for signal in (session.photo_changed, session.loaded, session.edited, attention.changed):
            signal.connect(self._refresh)

    def _show_look(self) -> None:
        look = self._view.look
        self.opacity.setValue(round(look.opacity * 100))
        colors = {"artery": look.color(Label.ARTERY), "vein": look.color(Label.VEIN), "crossing": look.crossing}
        colors["undecided"] = look.color(Label.UNDECIDED)
        # The color-blind palette's crossings are black, like the panel.
        keys = (
            f'<span style="color: rgb{color}">■</span> {name}' if max(color) > 60 else f"□ {name}"
            for name, color in colors.items()
        )
        self.legend.setText("&nbsp; ".join(keys))

    def _refresh(self) -> None:
        review, asking = self._session.review, self._attention.question is not None
        finished = review is not None and review.state.finished
        drawing, on_map = self._attention.whole_map, self._attention.on_map
        self.measures.setVisible(not drawing)
        self.checks.setVisible(drawing)
        self._checked.setVisible(not (finished or drawing))
        finish = "Finish as unsettled" if self._attention.warned else "Checked, next"
        self._checked.setText(f"{finish}  ({key_name('Return')})")
        self._reopen.setVisible(finished)
        flawed = bool(review and review.vessels.flaw)
        self._overrule.setVisible(flawed)
        self._next.setVisible(not (flawed or (review and review.unassisted)))
        self._next.setText("Skip  (N)" if asking else "Check next  (N)")
        self._to_map.setVisible(on_map and not (drawing or asking or finished or self._next.isHidden()))
        for button, primary in ((self._checked, not on_map), (self._accept, on_map and not finished)):
            if button.property("primary") != primary:
                button.setProperty("primary", primary)
                button.style().polish(button)
        self.origin.setText(origin(review) if review and not asking else "")
        self.origin.setVisible(bool(self.origin.text()))
        self.advice.setText(advice(review, self._attention) if review else "")
        style = f"color: {theme.WARNING if self._attention.warned and not finished else theme.TEXT}"
        style += "; font-weight: bold" if asking else ""
        if style != self.advice.styleSheet():
            self.advice.setStyleSheet(style)
