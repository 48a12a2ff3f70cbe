"""The AVR, the vessels that it rests on, and the other measures."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QPushButton, QTableWidget, QTableWidgetItem, QTabWidget, QVBoxLayout, QWidget

from avviewer.gui.review.profile_plot import ProfilePlot
from avviewer.gui.state.attention import Attention
from avviewer.gui.state.session import Session
from avviewer.gui.widgets import theme
from avviewer.gui.widgets.marks import named_vessels
from avviewer.measure.profile import vessel_profile
from avviewer.measure.wording import basis, geometry_rows, headline
from avviewer.measure.zone_vessels import Omission, ZoneVessel
from avviewer.vessels.segment import Label


class Measures(QWidget):
    def __init__(self, session: Session, attention: Attention, exclude: QPushButton) -> None:
        super().__init__()
        self._session, self._attention = session, attention
        self._cells: dict[tuple[int, int], ZoneVessel] = {}
        self.headline = theme.plain_label(role="figure", wrap=False)
        self.headline.setToolTip("The arteriolar-to-venular ratio, with its 90% range.")
        self.basis = theme.plain_label(role="quiet")
        self.vessels = _table("Measured vessels", ["Arteries", "Veins"])
        self.vessels.setToolTip("Click a vessel to see how it was measured. ✓ confirmed, ? uncertain.")
        self.others = _table("Other measures", ["", "Arteries", "Veins"])
        self.others.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        self.plot = ProfilePlot()
        self._exclude = exclude
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(self.vessels, "Widths")
        self.tabs.addTab(self.others, "Geometry")
        self.tabs.tabBar().setFocusPolicy(Qt.FocusPolicy.TabFocus)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        for widget in (self.headline, self.basis, self.tabs, self.plot, exclude):
            layout.addWidget(widget)
        self.vessels.cellClicked.connect(self._on_cell)
        self.vessels.cellActivated.connect(self._on_cell)
        self.plot.edited.connect(session.apply)
        self.tabs.currentChanged.connect(self.refresh)
        attention.changed.connect(self._show_picked)
        for signal in (session.photo_changed, session.loaded, session.edited):
            signal.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        review, scale = self._session.review, self._session.scale
        self.headline.setText(headline(review.calibers) if review else "AVR")
        self.basis.setText(basis(review.vessels, review.calibers, scale) if review else "\n")
        self._cells, texts = {}, {}
        if review:
            names = {vessel: name for name, vessel in named_vessels(review.calibers)}
            for column, label in enumerate((Label.ARTERY, Label.VEIN)):
                own = [vessel for vessel in review.calibers.vessels if vessel.label is label]
                listed = [vessel for vessel in own if vessel in names or _excluded(vessel) or not names]
                for row, vessel in enumerate(listed):
                    width = "excluded" if _excluded(vessel) else scale.describe(vessel.width, review.vessels.disc)
                    mark = "✓" if vessel.vouched else "?" if vessel.doubt > 0.2 else ""
                    self._cells[row, column], texts[row, column] = vessel, f"{names.get(vessel, '')}  {width}  {mark}"
        _fill(self.vessels, texts)
        for (row, column), vessel in self._cells.items():
            if vessel.doubt > 0.2 and (item := self.vessels.item(row, column)):
                item.setForeground(QColor(theme.WARNING))
        wanted = self.tabs.currentWidget() is self.others
        rows = geometry_rows(review.vessels) if wanted and review and not review.unmeasurable else []
        _fill(self.others, {(row, column): text for row, cells in enumerate(rows) for column, text in enumerate(cells)})
        self._show_picked()

    def _show_picked(self) -> None:
        review, picture = self._session.review, self._session.picture
        vessel = None if self._attention.question else self._attention.vessel
        self.plot.show_profile(
            vessel_profile(picture.rgb, review.vessels, vessel) if vessel and review and picture else None
        )
        self.plot.setVisible(vessel is not None)
        self._exclude.setVisible(vessel is not None)
        self._exclude.setText("Include this vessel" if vessel and _excluded(vessel) else "Exclude this vessel")
        self.vessels.clearSelection()
        for cell, listed in self._cells.items():
            if listed is self._attention.vessel:
                self.vessels.setCurrentCell(*cell)

    def _on_cell(self, row: int, column: int) -> None:
        if vessel := self._cells.get((row, column)):
            self._attention.pick(vessel.first)


def _excluded(vessel: ZoneVessel) -> bool:
    return vessel.omission is Omission.EXCLUDED


def _table(name: str, headers: list[str]) -> QTableWidget:
    table = QTableWidget(0, len(headers))
    table.setAccessibleName(name)
    table.setHorizontalHeaderLabels(headers)
    table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
    table.horizontalHeader().setHighlightSections(False)
    table.verticalHeader().hide()
    table.verticalHeader().setMinimumSectionSize(10)
    table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + 6)
    table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
    table.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
    table.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    table.setTabKeyNavigation(False)
    table.setShowGrid(False)
    return table


def _fill(table: QTableWidget, texts: dict[tuple[int, int], str]) -> None:
    table.clearContents()
    table.setRowCount(1 + max((row for row, _ in texts), default=-1))
    for cell, text in texts.items():
        table.setItem(*cell, QTableWidgetItem(text))
