"""Every vessel that crosses the zone, with its width and its share or the reason why it has none."""

from PySide6.QtCore import QEvent, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QToolTip

from avviewer.drawing.look import Look
from avviewer.gui.widgets import theme
from avviewer.gui.widgets.table import Cell, TableWidget
from avviewer.measure.calibers.avr import Calibers
from avviewer.measure.calibers.zone_vessels import Omission, ZoneVessel
from avviewer.measure.scale import Scale
from avviewer.measure.wording import account, share_in_words
from avviewer.vessels.disc import Disc
from avviewer.vessels.segment import Label

_BLOCKS = ((Label.ARTERY, Label.VEIN), (Label.UNDECIDED, Label.NOT_VESSEL))
_FOLDED = {Label.UNDECIDED: "undecided", Label.NOT_VESSEL: "rejected"}
_UNCERTAIN = 0.2  # the chance of a wrong label, as for a checkered segment
_LEAST_SHARE = 0.015  # that is shown as more than 1%
_HINT = "Each vessel with its width, and its share in CRAE or CRVE. Click one to check its walls."
_NONE = "No vessels are measured in this photo, for the reason above."


class VesselList(TableWidget):
    """Arteries stand left and veins right. What hardly matters is folded away behind one cell for each label."""

    picked = Signal(object)  # a ZoneVessel

    def __init__(self) -> None:
        super().__init__("Vessels in the zone", ["Arteries", "Veins"])
        self.cells: dict[tuple[int, int], ZoneVessel | Label] = {}
        self._unfolded: set[Label] = set()
        self._shown: tuple[Calibers, Scale, Disc | None] | None = None
        self._selected: ZoneVessel | None = None
        self.look, self.widest_px = Look(), 1.0
        self.setItemDelegate(_Columns(self))
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 5)
        self.horizontalHeader().hide()  # the names and the colors tell arteries from veins
        self.cellClicked.connect(self._on_cell)
        self.cellActivated.connect(self._on_activated)

    @property
    def hint(self) -> str:
        return _HINT if self.cells else _NONE

    def show_vessels(self, calibers: Calibers, scale: Scale, disc: Disc | None) -> None:
        self._shown = (calibers, scale, disc)
        self._fill()

    def set_look(self, look: Look) -> None:
        if look.color_blind != self.look.color_blind:
            self.look = look
            self.viewport().update()

    def forget(self) -> None:
        self._shown = self._selected = None
        self._unfolded.clear()
        self._fill()

    def select(self, vessel: ZoneVessel | None) -> None:
        if (vessel is None) != (self._selected is None):
            self.viewport().update()  # for the hint
        self._selected = vessel
        if vessel and vessel not in self.cells.values():
            self._fill()
        self.clearSelection()
        for cell, listed in self.cells.items():
            if listed is vessel:
                self.setCurrentCell(*cell)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        free = self.viewport().rect().adjusted(12, self.verticalHeader().length() + 8, -12, -8)
        if self._shown and self._selected is None and free.height() > 3 * self.fontMetrics().height():
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(theme.QUIET))
                painter.drawText(free, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.hint)

    def viewportEvent(self, event: QEvent) -> bool:
        """Tooltips are worded on demand, since the list is filled anew with every click."""
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            listed = self.cells.get((self.rowAt(event.y()), self.columnAt(event.x())))
            QToolTip.showText(event.globalPos(), _tip(listed) if listed else "", self)
            return True
        return super().viewportEvent(event)

    def _fill(self) -> None:
        self.cells, items, widest = {}, dict[tuple[int, int], Cell](), 1.0
        if self._shown:
            calibers, scale, disc = self._shown
            narrowest = min((each.width for each in calibers.vessels if each.counted), default=0)
            widest = max((each.width for each in calibers.vessels if each.counted), default=1)
            for labels in _BLOCKS:
                top = 1 + max((row for row, _ in items), default=-1)
                for column, label in enumerate(labels):
                    own = sorted(calibers.of(label), key=lambda each: not each.counted)
                    minor = [each for each in own if each is not self._selected and _is_minor(each, narrowest)]
                    listed: list[ZoneVessel | Label] = [each for each in own if each not in minor]
                    listed += [label, *(minor if label in self._unfolded else [])] if minor else []
                    for row, each in enumerate(listed, top):
                        self.cells[row, column] = each
                        items[row, column] = (
                            self._fold(each, len(minor)) if isinstance(each, Label) else _item(each, scale, disc)
                        )
        # Only changed cells are painted again by themselves, but these move every bar, or the hint.
        rows = self.rowCount()
        self.fill(items)
        if (widest, rows) != (self.widest_px, self.rowCount()) or not rows:
            self.widest_px = widest
            self.viewport().update()

    def _fold(self, label: Label, count: int) -> Cell:
        return Cell(f"{'▾' if label in self._unfolded else '▸'} {count} {_FOLDED.get(label, 'smaller')}", theme.QUIET)

    def _on_cell(self, row: int, column: int) -> None:
        if isinstance(listed := self.cells.get((row, column)), Label):
            self._unfolded ^= {listed}
            self._fill()
            self.select(self._selected)
        elif listed:
            self.picked.emit(listed)

    def _on_activated(self, row: int, column: int) -> None:
        """Some desktops activate on a click as well, which would fold again what it has just unfolded."""
        if not self.underMouse():
            self._on_cell(row, column)


class _Columns(QStyledItemDelegate):
    """Aligns a cell's name, width and share, which are apart by tabs, over a bar as long as the vessel is wide."""

    def __init__(self, table: VesselList) -> None:
        super().__init__(table)
        self._table = table

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        if (text := index.data()) is None:
            return
        selected = option.state & QStyle.StateFlag.State_Selected
        if selected:
            painter.fillRect(option.rect, QColor(theme.ACCENT))
        elif isinstance(vessel := self._table.cells.get((index.row(), index.column())), ZoneVessel) and vessel.counted:
            bar = option.rect.adjusted(0, 1, -4, -1)
            bar.setWidth(round(bar.width() * vessel.width / self._table.widest_px))
            painter.fillRect(bar, QColor(*self._table.look.color(vessel.label), 60))
        painter.setPen(QColor(theme.TEXT) if selected else index.data(Qt.ItemDataRole.ForegroundRole).color())
        box, (name, *figures) = option.rect.adjusted(4, 0, -10, 0), text.split("\t")
        left, right = (
            side | Qt.AlignmentFlag.AlignVCenter for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
        )
        painter.drawText(box, left, name)
        if figures:
            width, share = figures
            room = option.fontMetrics.horizontalAdvance
            painter.drawText(box, right, share)
            taken = max(room(" 88% "), room(f" {share}"))
            if room(f"{name} {width}") + taken > box.width():
                width = width.split()[0]  # the unit stands in the cells above
            painter.drawText(box.adjusted(0, 0, -taken, 0), right, width)


def _is_minor(vessel: ZoneVessel, narrowest_counted: float) -> bool:
    """What a grader has drawn, confirmed or excluded is never folded away."""
    if not vessel.label.decided:
        return vessel.width < narrowest_counted or vessel.omission in (Omission.TOO_SHORT, Omission.ENDS_EARLY)
    if vessel.counted:
        return vessel.share < _LEAST_SHARE and not vessel.vouched
    if vessel.omission is Omission.ENDS_EARLY:
        return vessel.width < narrowest_counted and not vessel.vouched
    return vessel.omission in (Omission.NARROW, Omission.TOO_SHORT) and not vessel.vouched


def _item(vessel: ZoneVessel, scale: Scale, disc: Disc | None) -> Cell:
    uncertain = not vessel.vouched and vessel.doubt > _UNCERTAIN
    mark = "✓" if vessel.vouched and vessel.label.decided else "?" if uncertain else ""
    color = theme.QUIET if vessel.omission else theme.WARNING if uncertain else theme.TEXT
    return Cell(f"{vessel.name}{mark}\t{scale.describe(vessel.width, disc)}\t{share_in_words(vessel)}", color)


def _tip(listed: ZoneVessel | Label) -> str:
    if isinstance(listed, Label):
        return "These count little or not at all. Click to list them, or to fold them away."
    if listed.vouched:
        return f"{account(listed)} A grader has vouched for its label."
    return account(listed) + (f" Its label is {min(1 - listed.doubt, 0.99):.0%} sure." if listed.doubt else "")
