"""The list of the study's photos."""

from functools import lru_cache

from PySide6.QtCore import (
    QAbstractListModel,
    QEvent,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPixmap
from PySide6.QtWidgets import (
    QComboBox,
    QLineEdit,
    QListView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QVBoxLayout,
    QWidget,
)

from avviewer.gui import theme
from avviewer.gui.session import Session
from avviewer.measure.zone import Zone
from avviewer.study.photos import PhotoId
from avviewer.study.readings import ReadingKey
from avviewer.vessels.reading import State
from avviewer.workflows.orders import ORDERS
from avviewer.workflows.review import study_zone
from avviewer.workflows.worklist import Entry

Index = QModelIndex | QPersistentModelIndex
_STATE_COLORS = {State.NEW: theme.QUIET, State.IN_PROGRESS: theme.WARNING, State.UNGRADABLE: theme.QUIET}


class _Rows(QAbstractListModel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.keys: list[ReadingKey] = []
        self.zone_note = ""

    def show(self, keys: list[ReadingKey]) -> None:
        if keys == self.keys:
            self.dataChanged.emit(self.index(0), self.index(len(keys) - 1))
        else:
            self.beginResetModel()
            self.keys = keys
            self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.keys)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        lines = self.lines(index.row()) if role == Qt.ItemDataRole.AccessibleTextRole else None
        return ", ".join(text for text, _ in lines) if lines else None

    def lines(self, row: int) -> list[tuple[str, str]]:
        """A row's lines of text, each with its color."""
        catalog = self._session.catalog
        if catalog is None or (entry := catalog.entries.get(self.keys[row])) is None:
            return []
        about = "" if catalog.rules.coded else " · ".join(filter(None, (entry.patient, entry.photo.eye)))
        state = (entry.state.capitalize(), _STATE_COLORS.get(entry.state, theme.GOOD))
        if catalog.problem(entry.key):
            state = ("Cannot be used", theme.BAD)
        elif entry.summary is None:
            state = ("Waiting…", theme.QUIET)
        elif entry.summary.avr is not None:
            state = (f"{state[0]} · {self.zone_note}{entry.summary.avr:.2f}", state[1])
        return [
            (entry.name, theme.TEXT),
            (about or ("" if catalog.rules.coded else "No patient code"), theme.QUIET),
            state,
        ]


class _Delegate(QStyledItemDelegate):
    def __init__(self, session: Session, rows: _Rows) -> None:
        super().__init__(rows)
        self._session, self._rows = session, rows
        self.thumbnail = lru_cache(maxsize=200)(self._read_thumbnail)

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(120, 3 * option.fontMetrics.height() + 14)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor("#26394a"))
        area, metrics = option.rect.adjusted(6, 7, -4, -7), option.fontMetrics
        coded = self._session.catalog is None or self._session.catalog.rules.coded
        thumbnail = QPixmap() if coded else self.thumbnail(self._rows.keys[index.row()].photo)
        frame = QRect(area.x(), area.y(), area.height() + 8, area.height())
        if not thumbnail.isNull():
            target = QRect(frame.topLeft(), thumbnail.size().scaled(frame.size(), Qt.AspectRatioMode.KeepAspectRatio))
            target.moveCenter(frame.center())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawPixmap(target, thumbnail)
        left = area.x() if coded else frame.right() + 8
        for number, (text, color) in enumerate(self._rows.lines(index.row())):
            painter.setPen(QColor(color))
            elided = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, area.right() - left)
            painter.drawText(left, area.y() + number * metrics.height() + metrics.ascent(), elided)

    def _read_thumbnail(self, photo: PhotoId) -> QPixmap:
        pixmap = QPixmap()
        if self._session.catalog and (jpeg := self._session.catalog.study.photos.thumbnail(photo)):
            pixmap.loadFromData(jpeg)
        return pixmap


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
        self._rows = _Rows(session)
        self._delegate = _Delegate(session, self._rows)
        self.filter = _Filter(placeholderText="Name, patient or state", clearButtonEnabled=True)
        self.filter.setAccessibleName("Filter the worklist")
        self.order = QComboBox()
        self.order.addItems(list(ORDERS))
        self.order.setAccessibleName("Order of the worklist")
        self.order.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.list = QListView(uniformItemSizes=True)
        self.list.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.list.setAccessibleName("Worklist")
        self.list.setModel(self._rows)
        self.list.setItemDelegate(self._delegate)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self._count = theme.plain_label(role="quiet")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 4, 2, 4)
        for widget in (self.filter, self.order, self.list, self._count):
            layout.addWidget(widget)
        self.filter.textChanged.connect(self._arrange)
        self.filter.returnPressed.connect(self.chosen)
        self.order.currentIndexChanged.connect(self._arrange)
        self.order.activated.connect(self.chosen)
        self.list.selectionModel().currentChanged.connect(self._on_current)
        self.list.clicked.connect(self._on_clicked)
        session.catalog_changed.connect(self._on_catalog)
        session.photo_changed.connect(self._follow)
        session.edited.connect(self._repaint)

    def selected(self) -> list[PhotoId]:
        keys = [self._rows.keys[index.row()] for index in self.list.selectedIndexes()]
        return list(dict.fromkeys(key.photo for key in keys)) or (
            [self._session.key.photo] if self._session.key else []
        )

    def _on_catalog(self) -> None:
        self._delegate.thumbnail.cache_clear()
        if catalog := self._session.catalog:
            catalog.reloaded.connect(self._arrange)
            catalog.entry_changed.connect(self._repaint)
        self.filter.clear()
        self._arrange()

    def _arrange(self) -> None:
        """Rows move only here, never under the grader's hand as an edit changes a photo's need."""
        if (catalog := self._session.catalog) is None:
            return
        words = self.filter.text().casefold().split()

        def matches(entry: Entry) -> bool:
            text = f"{entry.name} {entry.patient} {entry.state}".casefold()
            return all(word in text for word in words)

        self.order.setVisible(not (catalog.rules.coded or catalog.rules.unassisted))
        arrange = ORDERS[self.order.itemText(0) if self.order.isHidden() else self.order.currentText()]
        catalog.order = [entry.key for entry in arrange(list(catalog.entries.values())) if matches(entry)]
        self._rows.show(catalog.order)
        self._follow()
        self._repaint()

    def _repaint(self) -> None:
        if catalog := self._session.catalog:
            finished = sum(entry.state.finished for entry in catalog.entries.values())
            self._count.setText(f"{finished} of {len(catalog.entries)} finished")
            self._rows.zone_note = "" if study_zone(catalog.study) is Zone.B else "B "
        self.list.viewport().update()

    def _follow(self) -> None:
        if (key := self._session.key) in self._rows.keys:
            index = self._rows.index(self._rows.keys.index(key))
            if index != self.list.currentIndex():
                # Not through the view, which would extend the selection while Ctrl or Shift is held.
                self.list.selectionModel().setCurrentIndex(index, QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def _on_current(self, index: QModelIndex) -> None:
        if index.isValid() and (key := self._rows.keys[index.row()]) != self._session.key:
            self._session.show(key)

    def _on_clicked(self, index: QModelIndex) -> None:
        self._on_current(index)
        self.chosen.emit()
