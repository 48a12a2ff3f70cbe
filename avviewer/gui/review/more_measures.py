"""The measures besides the AVR, region by region. The one that is picked is drawn on the photo."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QHeaderView, QVBoxLayout, QWidget

from avviewer.gui.canvas.view import PhotoView
from avviewer.gui.state.session import Session
from avviewer.gui.widgets import theme
from avviewer.gui.widgets.table import Cell, TableWidget
from avviewer.measure.more.more_measures import Measure
from avviewer.measure.more.regions import RegionName
from avviewer.measure.more.sketches import Sketcher
from avviewer.measure.wording import geometry_rows, measure_rows, other_ratios, shown_measures
from avviewer.vessels.segment import CLASSES

_REGIONS = (None, *filter(shown_measures, RegionName))


class MoreMeasures(QWidget):
    """It works only while its tab is open: it would slow every click."""

    def __init__(self, session: Session, view: PhotoView) -> None:
        super().__init__()
        self._session, self._view = session, view
        self._measures: list[Measure] = []
        self.ratios = theme.plain_label()
        self.region = QComboBox(maxVisibleItems=len(_REGIONS))
        self.region.addItems([f"In {each.in_words if each else 'the whole field'}" for each in _REGIONS])
        self.region.setAccessibleName("Region")
        self.region.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.table = TableWidget("Other measures", ["", "Arteries", "Veins"])
        self.table.setToolTip("Click a measure to see it on the photo. Esc takes it off.")
        self.table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 6, 0, 0)
        layout.setSpacing(4)
        note = theme.plain_label("These repeat well between visits. An export has more.")
        for widget in (self.ratios, self.region, self.table, note):
            layout.addWidget(widget)
        self.region.currentIndexChanged.connect(self._on_region)
        self.table.itemSelectionChanged.connect(self._draw)
        for signal in (session.photo_changed, session.loaded, session.edited):
            signal.connect(self._refresh)

    def put_away(self) -> None:
        """Take the sketch off the photo."""
        self.table.clearSelection()
        self.region.setCurrentIndex(0)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self._view.show_sketch(None)

    def _on_region(self) -> None:
        self.table.clearSelection()
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        review, region = self._session.review, _REGIONS[self.region.currentIndex()]
        ratios, rows, self._measures = [], [], []
        if review and review.shows_measures:
            ratios = other_ratios(review.vessels, review.calibers.zone)
            measured = measure_rows(review.vessels, review.calibers, self._session.scale, region)
            self._measures, rows = list(measured), list(measured.values())
        elif review and review.measurable:
            rows = geometry_rows(review.vessels)
        self.ratios.setText("\n".join(ratios))
        self.region.setVisible(bool(self._measures))
        self.table.fill({(row, column): Cell(text) for row, own in enumerate(rows) for column, text in enumerate(own)})
        self.table.clearSpans()
        for row, measure in enumerate(self._measures):
            if not measure.by_class:
                self.table.setSpan(row, 1, 1, len(CLASSES))
        self._draw()

    def _draw(self) -> None:
        review, region = self._session.review, _REGIONS[self.region.currentIndex()]
        cell = next((each for each in self.table.selectedIndexes() if each.row() < len(self._measures)), None)
        if not (review and self._measures and self.isVisible() and (cell is not None or region)):
            self._view.show_sketch(None)
            return
        vessels = review.vessels
        sketcher = Sketcher(vessels, review.calibers, self._session.scale.on(vessels).factor(vessels.disc))
        measure = None if cell is None else self._measures[cell.row()]
        labels = [CLASSES[cell.column() - 1]] if cell is not None and cell.column() else CLASSES
        self._view.show_sketch(sketcher.sketch(measure, region, labels))
