"""A one-page PDF of one photo."""

from datetime import date
from importlib.metadata import version
from pathlib import Path

import numpy as np
from PySide6.QtCore import QBuffer, QMarginsF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPageLayout, QPageSize, QPainter, QPdfWriter

from avviewer.drawing.look import Look
from avviewer.drawing.render import Overlay, Pyramid
from avviewer.drawing.viewport import Viewport
from avviewer.gui.canvas.still import draw_still
from avviewer.gui.widgets.marks import draw_vessel_names
from avviewer.measure.photo_wording import quality_in_words, side_in_words
from avviewer.measure.scale import Scale
from avviewer.measure.wording import at_review, basis, geometry_rows, headline, other_ratios, share_in_words
from avviewer.vessels.landmarks import eye_contradiction
from avviewer.vessels.reading import State
from avviewer.vessels.segment import Label
from avviewer.workflows.review.review import Review
from avviewer.workflows.review.worklist import Entry

_WIDTH, _PHOTO_TOP, _PHOTO_HEIGHT, _LINE = 680, 96, 520, 18  # in 96ths of an inch
_RIGHT, _LIST_HEIGHT, _LIST_COLUMNS = 390, 180, (0, 58, 120)


def write_report(
    path: Path,
    entry: Entry,
    given_eye: str,
    review: Review,
    scale: Scale,
    picture: Pyramid | None,
    overlay: Overlay,
    look: Look,
) -> None:
    vessels, calibers = review.vessels, review.calibers
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF(15, 15, 15, 15), QPageLayout.Unit.Millimeter)
    writer.setResolution(96)
    writer.setCreator("AV Viewer")
    with QPainter(writer) as painter:

        def write(left: float, top: float, text: str, size: int = 12, bold: bool = False, width: float = 0) -> None:
            font = QFont()
            font.setPixelSize(size)
            font.setBold(bold)
            painter.setFont(font)
            painter.setPen(QColor("black"))
            painter.drawText(QRectF(left, top, width or _WIDTH - left, 104), Qt.TextFlag.TextWordWrap, text)

        write(0, 0, entry.name, 18, bold=True)
        status = (
            "Not reviewed"
            if review.state is State.NEW
            else f"{review.state_as_shown.capitalize()}; grader: {review.key.grader}"
        )
        patient = f"Patient: {entry.patient or 'no code'}  ·  {status}  ·  Printed {date.today():%Y-%m-%d}"
        write(0, 46, f"{patient}\n{_about_photo(review, given_eye)}")
        _draw_photo(painter, picture, overlay, review, Look(color_blind=look.color_blind, opacity=0.6), _PHOTO_TOP)
        top = _PHOTO_TOP + _PHOTO_HEIGHT + 16
        write(0, top, headline(calibers), 22, bold=True)
        on_range = "The range in brackets is a 90% range.\n" if calibers.ratio else ""
        write(0, top + 34, on_range + basis(vessels, calibers, scale), width=_RIGHT - 10)
        stored = review.avr_at_review
        others = [at_review(*stored, calibers.zone)] if stored else []
        others += other_ratios(vessels, calibers.zone) if review.shows_measures else []
        write(_RIGHT, top + 34, "\n".join(others))
        top += 140
        for left, label, title in ((0, Label.ARTERY, "Artery"), (190, Label.VEIN, "Vein")):
            counted = [each for each in calibers.counted if each.label is label]
            line = min(_LINE, _LIST_HEIGHT / max(len(counted), 1))
            for offset, text in zip(_LIST_COLUMNS, (title, "Width", "Share"), strict=True):
                write(left + offset, top, text, bold=True)
            for row, vessel in enumerate(counted):
                name = f"{vessel.name} ✓" if vessel.vouched else vessel.name
                cells = [name, scale.describe(vessel.width, vessels.disc), share_in_words(vessel)]
                for offset, text in zip(_LIST_COLUMNS, cells, strict=True):
                    write(left + offset, top + _LINE + line * row, text, min(12, int(0.85 * line)))
        for row, cells in enumerate(
            [] if review.unmeasurable else [["", "Arteries", "Veins"], *geometry_rows(vessels)]
        ):
            for left, text in zip((_RIGHT, 530, 610), cells, strict=True):
                write(left, top + _LINE * row, text, bold=row == 0)
        origin = f"Model: {vessels.model}" if vessels.model else "Imported label map"
        colors = f"Arteries {'yellow' if look.color_blind else 'pink'}, veins blue, uncertain labels checkered"
        write(
            0,
            top + _LINE + _LIST_HEIGHT + 8,
            f"{colors}; ✓ confirmed by the grader.\n{origin}  ·  AV Viewer {version('avviewer')}",
            10,
        )
    path.write_bytes(buffer.data().data())


def _about_photo(review: Review, given_eye: str) -> str:
    side = review.vessels.side
    eye = f"Eye given as {given_eye}" if given_eye and side is None else side_in_words(side)
    quality = "" if review.unassisted else quality_in_words(review.vessels)
    return "  ·  ".join(filter(None, (eye_contradiction(given_eye, side) or eye, quality)))


def _draw_photo(
    painter: QPainter, picture: Pyramid | None, overlay: Overlay, review: Review, look: Look, top: int
) -> None:
    vessels, calibers = review.vessels, review.calibers
    viewport = Viewport(_WIDTH, _PHOTO_HEIGHT, ratio=3).showing(np.asarray(vessels.field_outline))
    painter.save()
    painter.translate(0, top)
    painter.setClipRect(0, 0, _WIDTH, _PHOTO_HEIGHT)
    draw_still(painter, viewport, picture, overlay, review, look)
    if vessels.disc:
        draw_vessel_names(painter, viewport, vessels, calibers, look)
    painter.restore()
