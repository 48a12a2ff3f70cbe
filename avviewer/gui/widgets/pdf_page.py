"""A4 pages, as a PDF. Their unit is a 96th of an inch."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QPageLayout, QPageSize, QPainter, QPdfWriter, QTextDocument

WIDTH, LINE = 680, 18  # between the margins, and of a line of plain text
RESEARCH_ONLY = (
    "AV Viewer is research software, not a certified medical device. This report describes, and does not diagnose."
)
_TEXT_HEIGHT = 104  # beyond which a text is cut off


@contextmanager
def pdf_page(path: Path) -> Iterator[QPainter]:
    """The file is written only once the page is whole. Any thread may paint one."""
    writer = _writer(buffer := QBuffer())
    with QPainter(writer) as painter:
        yield painter
    path.write_bytes(buffer.data().data())


def pdf_of(document: QTextDocument) -> bytes:
    """On as many pages as it takes."""
    writer = _writer(buffer := QBuffer())
    document.documentLayout().setPaintDevice(writer)
    document.setDocumentMargin(0)
    document.setPageSize(QSizeF(writer.width(), writer.height()))
    document.print_(writer)
    return bytes(buffer.data().data())


def _writer(buffer: QBuffer) -> QPdfWriter:
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF(15, 15, 15, 15), QPageLayout.Unit.Millimeter)
    writer.setResolution(96)
    writer.setCreator("AV Viewer")
    return writer


def write_text(
    painter: QPainter, left: float, top: float, text: str, size: int = 12, bold: bool = False, width: float = 0
) -> None:
    """It wraps at `width`, or else at the right margin."""
    font = QFont()
    font.setPixelSize(size)
    font.setBold(bold)
    painter.setFont(font)
    painter.setPen(QColor("black"))
    painter.drawText(QRectF(left, top, width or WIDTH - left, _TEXT_HEIGHT), Qt.TextFlag.TextWordWrap, text)


def write_rows(
    painter: QPainter, left: float, top: float, height: float, columns: Sequence[int], rows: Sequence[Sequence[str]]
) -> None:
    """A table whose first row is its heading, in smaller letters if it would not fit. `columns` are their offsets."""
    line = min(LINE, height / max(len(rows), 1))
    for row, cells in enumerate(rows):
        for offset, text in zip(columns, cells, strict=True):
            write_text(painter, left + offset, top + line * row, text, min(12, int(0.85 * line)), bold=row == 0)
