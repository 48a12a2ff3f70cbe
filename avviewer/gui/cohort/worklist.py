"""The list of the study's photos."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
from PySide6.QtCore import (
    QEvent,
    QItemSelectionModel,
    QModelIndex,
    QSignalBlocker,
    Qt,
    QTimer,
    Signal,
)
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QComboBox,
    QHeaderView,
    QLineEdit,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from avviewer.gui.cohort.avr_bins import bin_of
from avviewer.gui.cohort.causes import Causes
from avviewer.gui.cohort.histogram import Histogram
from avviewer.gui.cohort.rows import RowPainter, Rows
from avviewer.gui.state.session import Session
from avviewer.gui.widgets import theme
from avviewer.measure.calibers.zone import Zone
from avviewer.study.file.database import StudyError
from avviewer.study.photos import PhotoId
from avviewer.study.readings import ReadingKey
from avviewer.study.settings import Order
from avviewer.workflows.review.orders import FILTERS, ORDERS

_ORDER_TITLES = {
    Order.STUDY: "In the study's order",
    Order.NAME: "By name",
    Order.PATIENT: "By patient",
    Order.NEED: "Most in need of review first",
    Order.TRAINING_VALUE: "Most to teach first",
}


class _Filter(QLineEdit):
    def event(self, event: QEvent) -> bool:
        # Enter ends the typing. It must not reach the window, which would mark the photo as checked.
        enter = isinstance(event, QKeyEvent) and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if enter and event.type() == QEvent.Type.ShortcutOverride:
            event.accept()
            return True
        return super().event(event)


class Worklist(QWidget):
    chosen = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._rows = Rows(session)
        self._delegate = RowPainter(session, self._rows)
        self.filter = _Filter(placeholderText="Name, patient or visit", clearButtonEnabled=True)
        self.filter.setAccessibleName("Filter the list of photos")
        self.order = _box("Order of the list of photos", _ORDER_TITLES.values())
        self.kind = _box("Which photos to list", FILTERS)
        self.histogram = Histogram()
        self._sorted: list[ReadingKey] = []
        self._texts = np.array([], str)  # what the filter searches, for each of those
        # Unlike a list view, a table never visits the rows that are out of sight.
        self.list = QTableView()
        self.list.setShowGrid(False)
        self.list.setTabKeyNavigation(False)
        self.list.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.list.verticalHeader().setDefaultSectionSize(3 * self.fontMetrics().height() + 14)
        for header in (self.list.horizontalHeader(), self.list.verticalHeader()):
            header.hide()
        self.list.setSelectionMode(QTableView.SelectionMode.ExtendedSelection)
        self.list.setAccessibleName("List of photos")
        self.list.setModel(self._rows)
        self.list.setItemDelegate(self._delegate)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self._count, self._shown = theme.plain_label(role="quiet"), theme.plain_label()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 4, 2, 4)
        for widget in (self.filter, self.kind, self.order, self._shown, self.list, self.histogram, self._count):
            layout.addWidget(widget)
        for signal in (self.filter.textChanged, self.kind.currentIndexChanged, self.histogram.picked):
            signal.connect(self._select)
        self.kind.activated.connect(self.chosen)
        self.filter.returnPressed.connect(self._on_searched)
        self.order.currentIndexChanged.connect(self._arrange)
        self.order.activated.connect(self._on_order_chosen)
        self._count_soon = QTimer(self, singleShot=True, interval=100)
        self._count_soon.timeout.connect(self._count_up)
        self.list.selectionModel().currentChanged.connect(self._on_current)
        self.list.clicked.connect(self._on_clicked)
        session.catalog_changed.connect(self._on_catalog)
        session.photo_changed.connect(self._follow)
        session.edited.connect(self._count_soon.start)

    def selected(self) -> list[PhotoId]:
        keys = [self._rows.keys[index.row()] for index in self.list.selectedIndexes()]
        return list(dict.fromkeys(key.photo for key in keys)) or (
            [self._session.key.photo] if self._session.key else []
        )

    def _on_catalog(self) -> None:
        self._delegate.thumbnail.cache_clear()
        self._sorted, self._texts = [], np.array([], str)
        self.filter.clear()
        self.kind.setCurrentIndex(0)
        self.histogram.pick(None)
        if catalog := self._session.catalog:
            self._rows.causes = Causes(catalog)
            self._rows.causes.found.connect(self.list.viewport().update)
            catalog.reloaded.connect(self._arrange)
            catalog.completed.connect(self._arrange)
            catalog.entry_changed.connect(self._on_entry)
            with QSignalBlocker(self.order):
                self.order.setCurrentText(_ORDER_TITLES[catalog.study.settings.order])
        self._arrange()

    def _chosen_order(self) -> Order:
        return list(_ORDER_TITLES)[self.order.currentIndex()]

    def _on_order_chosen(self) -> None:
        if catalog := self._session.catalog:
            with suppress(StudyError):  # the next edit fails too, and says why
                catalog.study.settings.order = self._chosen_order()
        self.list.scrollToTop()  # and not to the photo in view, which would hide those that now come first
        self.chosen.emit()

    def _arrange(self) -> None:
        """Rows move only here, never under the grader's hand as an edit changes a photo's need."""
        if (catalog := self._session.catalog) is None:
            return
        masked = catalog.rules.coded or catalog.rules.unassisted
        for box in (self.order, self.kind):
            box.setVisible(not masked)
        entries = ORDERS[Order.STUDY if masked else self._chosen_order()](list(catalog.entries.values()))
        self._sorted = [each.key for each in entries]
        texts = [f"{each.name} {each.patient} {each.patient and each.photo.when.title}".casefold() for each in entries]
        self._texts = np.array(texts, str)
        self._select()
        self._count_up()

    def _select(self) -> None:
        if (catalog := self._session.catalog) is None:
            return
        keys = self._sorted
        if words := self.filter.text().casefold().split():
            found = np.all([np.strings.find(self._texts, word) >= 0 for word in words], axis=0)
            keys = keys if found.all() else [keys[row] for row in np.flatnonzero(found).tolist()]
        if self.kind.currentIndex() and not self.kind.isHidden():
            wanted = FILTERS[self.kind.currentText()]
            keys = [key for key in keys if wanted(catalog.entries[key])]
        if bins := self.histogram.bins:
            keys = [key for key in keys if (avr := catalog.entries[key].avr) is not None and bin_of(avr) in bins]
        catalog.order = keys
        self._rows.show(keys)
        self._follow()
        self._shown.setText(f"{len(keys):,} listed")
        self._shown.setVisible(len(keys) < len(self._sorted))

    def _on_entry(self) -> None:
        """The row in view is painted with the edit, and the others a moment later."""
        self.list.update(self.list.currentIndex())
        self._count_soon.start()

    def _count_up(self) -> None:
        if catalog := self._session.catalog:
            entries = catalog.entries.values()
            finished, whose = sum(entry.state.finished for entry in entries), " by you" if catalog.shared else ""
            self._count.setText(f"{finished:,} of {len(entries):,} finished{whose}")
            # A photo counts once. Its reference, if it has one, is listed last.
            avrs = [avr for avr in {entry.key.photo: entry.avr for entry in entries}.values() if avr is not None]
            self.histogram.show_values([] if catalog.rules.coded else avrs)
            self._rows.zone_note = "" if catalog.study.settings.zone is Zone.B else "B "
        self.list.viewport().update()

    def _follow(self) -> None:
        if (key := self._session.key) is None:
            return
        try:
            index = self._rows.index(self._rows.keys.index(key))
        except ValueError:  # a filter hides it
            return
        if index != self.list.currentIndex():
            # Not through the view, which would extend the selection while Ctrl or Shift is held.
            self.list.selectionModel().setCurrentIndex(index, QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def _on_current(self, index: QModelIndex) -> None:
        if index.isValid() and (key := self._rows.keys[index.row()]) != self._session.key:
            self._session.show(key)

    def _on_searched(self) -> None:
        """The next key is meant for a photo that was found, and not for the one that was in view before."""
        if self._rows.keys and self._session.key not in self._rows.keys:
            self._session.show(self._rows.keys[0])
        self.chosen.emit()

    def _on_clicked(self, index: QModelIndex) -> None:
        self._on_current(index)
        self.chosen.emit()


def _box(name: str, choices: Iterable[str]) -> QComboBox:
    box = QComboBox()
    box.addItems(list(choices))
    box.setAccessibleName(name)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    return box
