"""The AVR, the vessels that it rests on, and the other measures."""

from dataclasses import replace
from html import escape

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
from avviewer.gui.widgets.actions import Button
from avviewer.gui.widgets.avr_scale import KEY, AvrScale
from avviewer.gui.widgets.painting.avr_scale import Row
from avviewer.measure.wording import at_review, conditions, equivalents, headline
from avviewer.measure.worksheet import worksheet
from avviewer.vessels.segment import Label

_USUAL_DISC_UM = 1850


class Measures(QWidget):
    def __init__(self, session: Session, attention: Attention, view: PhotoView) -> None:
        super().__init__()
        self._session, self._attention, self._view = session, attention, view
        self.headline = theme.plain_label(role="figure", wrap=False)
        self.headline.setToolTip("The arteriolar-to-venular ratio, with its 90% range.")
        self.scale, self.meaning = AvrScale(), theme.plain_label()
        self.micrometers = Button("µm", compact=True)
        self.micrometers.setCheckable(True)
        self.micrometers.setToolTip(
            f"Estimate micrometers in this study, from a disc of {_USUAL_DISC_UM} µm. F4 sets a true scale."
        )
        self.micrometers.clicked.connect(self._estimate_micrometers)
        meaning = "The central retinal {} equivalent: the six widest {} as one trunk.".format
        self.crae = Equivalent("CRAE", meaning("artery", "arteries"), lambda: self._worksheet(Label.ARTERY))
        self.crve = Equivalent("CRVE", meaning("vein", "veins"), lambda: self._worksheet(Label.VEIN))
        self._cards = QWidget()
        cards = QHBoxLayout(self._cards)
        cards.setContentsMargins(0, 0, 0, 0)
        cards.setSpacing(4)
        for card in (self.crae, self.crve):
            cards.addWidget(card, 1)
        cards.addWidget(self.micrometers)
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
        for widget in (
            self.headline,
            self.scale,
            self.meaning,
            self._cards,
            self.at_review,
            self.basis,
            self.tabs,
            self.picked,
        ):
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

    def _estimate_micrometers(self, wanted: bool) -> None:
        if catalog := self._session.catalog:
            catalog.study.settings.disc_um = _USUAL_DISC_UM if wanted else None
            self._session.reload_details()

    def _show_meaning(self) -> None:
        review, catalog = self._session.review, self._session.catalog
        ratio = catalog.reference.ratio_of(review.vessels, review.calibers) if review and catalog else None
        # While one vessel is in question, the room is needed for that.
        shown = ratio if review and ratio is review.calibers.ratio and not self._attention.scrutinizing else None
        if catalog and shown:
            self.scale.show_rows([Row("", shown)], catalog.reference)
            self.scale.setToolTip(f"<p>{escape(f'{KEY} {catalog.reference.origin}')}</p>")
            self.meaning.setText(catalog.reference.sentence(shown))
        for widget in (self.scale, self.meaning):
            widget.setVisible(shown is not None)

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
        self.micrometers.setChecked(scale.disc_um is not None)
        # A scale that somebody has typed is not for one click to change.
        has_other = review is None or replace(scale, disc_um=None).factor(review.vessels.disc) is not None
        self.micrometers.setVisible(not has_other and scale.disc_um in (None, _USUAL_DISC_UM))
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
        self._show_meaning()
        self.vessels.select(self._attention.vessel or self._attention.left_out)
        if self._attention.scrutinizing:
            self.more.put_away()
