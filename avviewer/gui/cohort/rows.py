"""The worklist's rows, and how each is drawn."""

from functools import lru_cache
from html import escape

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPixmap
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from avviewer.gui.cohort.causes import Causes
from avviewer.gui.state.session import Session
from avviewer.gui.widgets import theme
from avviewer.gui.widgets.icons import icon
from avviewer.measure.calibers.zone import Zone
from avviewer.study.photos import PhotoId
from avviewer.study.readings import ReadingKey
from avviewer.vessels.reading import State
from avviewer.workflows.review.no_avr import Cause, cause_in
from avviewer.workflows.review.worklist import Entry

Index = QModelIndex | QPersistentModelIndex
_BADGE = 18  # screen units
_STATE_COLORS = {
    State.NEW: theme.QUIET,
    State.IN_PROGRESS: theme.WARNING,
    State.UNSETTLED: theme.WARNING,
    State.UNGRADABLE: theme.QUIET,
}


class Rows(QAbstractListModel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.keys: list[ReadingKey] = []
        self.zone_note = ""
        self.causes: Causes | None = None

    def show(self, keys: list[ReadingKey]) -> None:
        if keys is self.keys or keys == self.keys:
            self.dataChanged.emit(self.index(0), self.index(len(keys) - 1))
        else:
            self.beginResetModel()
            self.keys = keys
            self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.keys)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role == Qt.ItemDataRole.AccessibleTextRole:
            return ", ".join(text for text, _ in self.lines(index.row()))
        catalog = self._session.catalog
        if role == Qt.ItemDataRole.ToolTipRole and catalog and (entry := catalog.entries.get(self.keys[index.row()])):
            why = catalog.problem(entry.key) or (self._cause(entry).sentence if self.lacks_avr(index.row()) else "")
            return "".join(f"<p>{escape(text)}</p>" for text in (entry.name, why) if text)
        return None

    def lacks_avr(self, row: int) -> bool:
        """Whether it is known to have none. A round without labels hides the AVR, and so whether there is one."""
        catalog = self._session.catalog
        if catalog is None or (entry := catalog.entries.get(self.keys[row])) is None:
            return False
        measured = entry.summary is not None and not catalog.rules.unassisted
        return bool(catalog.problem(entry.key)) or entry.state is State.UNGRADABLE or (measured and entry.avr is None)

    def lines(self, row: int) -> list[tuple[str, str]]:
        """A row's lines of text, each with its color."""
        catalog = self._session.catalog
        if catalog is None or (entry := catalog.entries.get(self.keys[row])) is None:
            return []
        about = (
            ""
            if catalog.rules.coded
            else " · ".join(filter(None, (entry.patient, entry.photo.eye, entry.photo.when.title)))
        )
        state = (entry.state.capitalize(), _STATE_COLORS.get(entry.state, theme.GOOD))
        if entry.state is State.CHECKED and entry.finished_in != Zone.B:
            state = (f"Checked in {entry.finished_in}", theme.GOOD)  # the AVR beside it is zone B's
        if catalog.problem(entry.key):
            state = ("Cannot be used", theme.BAD)
        elif others := catalog.finished_by_others(entry.key):
            state = (f"Finished by {others} {'other' if others == 1 else 'others'}", theme.TEXT)
        elif entry.summary is None:
            state = ("Waiting…", theme.QUIET) if entry.state is State.NEW else (f"{state[0]} · …", state[1])
        elif entry.summary.avr is not None:
            state = (f"{state[0]} · {self.zone_note}{entry.summary.avr:.2f}", state[1])
        elif self.lacks_avr(row):
            words = self._cause(entry).words
            if entry.state is State.UNGRADABLE or entry.summary.flawed:
                color = theme.QUIET if entry.state.finished else theme.WARNING
                state = (": ".join(filter(None, ("Ungradable", words))), color)
            elif entry.state is State.NEW:
                state = (": ".join(filter(None, ("No AVR", words))), theme.WARNING)
            else:
                state = (f"{state[0]} · {words or 'no AVR'}", state[1])
        return [
            (entry.name, theme.TEXT),
            (about or ("" if catalog.rules.coded else "No patient code"), theme.QUIET),
            state,
        ]

    def _cause(self, entry: Entry) -> Cause:
        review = self._session.review
        # The photo in view has just been measured, and doing that again behind every click would slow it.
        if review and review.key == entry.key and not review.state.finished and review.calibers.zone is Zone.B:
            return cause_in(review.vessels, review.calibers)
        return self.causes.of(entry) if self.causes else Cause()


class RowPainter(QStyledItemDelegate):
    def __init__(self, session: Session, rows: Rows) -> None:
        super().__init__(rows)
        self._session, self._rows = session, rows
        self.thumbnail = lru_cache(maxsize=200)(self._read_thumbnail)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(theme.SELECTED))
        area, metrics = option.rect.adjusted(6, 7, -8, -7), painter.fontMetrics()
        coded = self._session.catalog is None or self._session.catalog.rules.coded
        thumbnail = QPixmap() if coded else self.thumbnail(self._rows.keys[index.row()].photo)
        frame = QRect(area.x(), area.y(), area.height(), area.height())
        if not thumbnail.isNull():
            target = QRect(frame.topLeft(), thumbnail.size().scaled(frame.size(), Qt.AspectRatioMode.KeepAspectRatio))
            target.moveCenter(frame.center())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawPixmap(target, thumbnail)
            if self._rows.lacks_avr(index.row()):
                painter.fillRect(target, QColor(0, 0, 0, 110))
                badge = QRect(frame.right() - _BADGE + 3, frame.bottom() - _BADGE + 3, _BADGE, _BADGE)
                icon("alert", theme.WARNING).paint(painter, badge)
        left = area.x() if coded else frame.right() + 8
        for number, (text, color) in enumerate(self._rows.lines(index.row())):
            painter.setPen(QColor(color))
            cut = Qt.TextElideMode.ElideRight if number == 2 else Qt.TextElideMode.ElideMiddle
            elided = metrics.elidedText(text, cut, area.right() - left)
            painter.drawText(left, area.y() + number * metrics.height() + metrics.ascent(), elided)

    def _read_thumbnail(self, photo: PhotoId) -> QPixmap:
        pixmap = QPixmap()
        if self._session.catalog and (jpeg := self._session.catalog.study.photos.thumbnail(photo)):
            pixmap.loadFromData(jpeg)
        return pixmap
