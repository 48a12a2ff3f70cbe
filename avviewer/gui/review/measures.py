"""The AVR, the vessels that it rests on, and the other measures."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QTabWidget, QVBoxLayout, QWidget

from avviewer.gui.canvas.view import PhotoView
from avviewer.gui.review.equivalent import Equivalent
from avviewer.gui.review.more_measures import MoreMeasures
from avviewer.gui.review.vessel_box import VesselBox
from avviewer.gui.review.vessel_list import VesselList
from avviewer.gui.state.attention import Attention
from avviewer.gui.state.session import Session
from avviewer.gui.widgets import theme
from avviewer.measure.wording import at_review, conditions, equivalents, headline
from avviewer.measure.worksheet import worksheet
from avviewer.vessels.segment import Label


class Measures(QWidget):
    def __init__(self, session: Session, attention: Attention, view: PhotoView) -> None:
        super().__init__()
        self._session, self._attention, self._view = session, attention, view
        self.headline = theme.plain_label(role="figure", wrap=False)
        self.headline.setToolTip("The arteriolar-to-venular ratio, with its 90% range.")
        meaning = "The central retinal {} equivalent: the six widest {} as one trunk.".format
        self.crae = Equivalent("CRAE", meaning("artery", "arteries"), lambda: self._worksheet(Label.ARTERY))
        self.crve = Equivalent("CRVE", meaning("vein", "veins"), lambda: self._worksheet(Label.VEIN))
        self._cards = QWidget()
        cards = QHBoxLayout(self._cards)
        cards.setContentsMargins(0, 0, 0, 0)
        cards.setSpacing(4)
        for card in (self.crae, self.crve):
            cards.addWidget(card, 1)
        self.at_review = theme.plain_label()
        self.at_review.setToolTip("Zone B's AVR as it was stored when this reading was finished.")
        self.basis = theme.plain_label(role="quiet")
        self.vessels, self.picked = VesselList(), VesselBox(session, attention)
        self.more = MoreMeasures(session, view)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(self.vessels, "Vessels")
        self.tabs.addTab(self.more, "More measures")
        self.tabs.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        self.tabs.setMinimumHeight(4 * self.fontMetrics().height())
        self.tabs.tabBar().setFocusPolicy(Qt.FocusPolicy.TabFocus)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        for widget in (self.headline, self._cards, self.at_review, self.basis, self.tabs, self.picked):
            layout.addWidget(widget, int(widget is self.tabs))
        self.vessels.picked.connect(attention.pick)
        attention.changed.connect(self._show_picked)
        for signal in (session.photo_changed, session.loaded, session.edited):
            signal.connect(self._refresh)
        view.look_changed.connect(self._show_colors)
        self._show_colors()
        self._refresh()

    def _show_colors(self) -> None:
        self.crae.set_color(self._view.look.color(Label.ARTERY))
        self.crve.set_color(self._view.look.color(Label.VEIN))
        self.vessels.set_look(self._view.look)

    def _worksheet(self, label: Label) -> str:
        if (review := self._session.review) is None:
            return ""
        return worksheet(review.calibers, label, self._session.scale.on(review.vessels).factor(review.vessels.disc))

    def _refresh(self) -> None:
        review, scale = self._session.review, self._session.scale
        self.headline.setText(headline(review.calibers) if review else "AVR")
        self.basis.setText(conditions(review.vessels, review.calibers, scale) if review else " ")
        values = equivalents(review.vessels, review.calibers, scale) if review else [" ", " "]
        for card, value in zip((self.crae, self.crve), values, strict=True):
            card.value.setText(value)
        measured = review is None or review.calibers.ratio is not None
        self._cards.setVisible(measured)
        if (style := "" if measured else f"color: {theme.WARNING}") != self.basis.styleSheet():
            self.basis.setStyleSheet(style)
        stored = review.avr_at_review if review else None
        self.at_review.setText(at_review(*stored, review.calibers.zone) if review and stored else "")
        self.at_review.setVisible(stored is not None)
        if review:
            self.vessels.show_vessels(review.calibers, scale.on(review.vessels), review.vessels.disc)
        else:
            self.vessels.forget()
        self._show_picked()

    def _show_picked(self) -> None:
        self.picked.refresh()
        self.vessels.select(self._attention.vessel or self._attention.left_out)
        if self._attention.scrutinizing:
            self.more.put_away()
