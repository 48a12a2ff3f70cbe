"""A one-page PDF of the change between two visits."""

from collections.abc import Sequence
from datetime import date
from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage

from avviewer.analysis import follow_up_wording as wording
from avviewer.gui.compare.visits.change_colors import IN_WORDS
from avviewer.gui.compare.visits.change_wording import COLUMNS, OWN_RATIOS_NOTE, caution, own_ratios, vessel_cells
from avviewer.gui.compare.visits.pair import ShownPair
from avviewer.gui.widgets.pdf_page import LINE, RESEARCH_ONLY, WIDTH, pdf_page, write_rows, write_text
from avviewer.measure.scale import Scale
from avviewer.vessels.segment import Label

# In the page's units, from its top or its left.
_PHOTOS_TOP, _FIGURES_TOP, _VERDICT_TOP, _LIST_TOP, _NOTES_TOP = 84, 440, 530, 610, 915
_PHOTO_HEIGHT, _HALF, _GAP = 320, WIDTH // 2, 8
_LIST_COLUMNS = (0, 56, 126, 196)


def write_change_report(path: Path, title: str, pair: ShownPair, scale: Scale, photos: Sequence[QImage]) -> None:
    """`photos` are the two visits as the window shows them."""
    with pdf_page(path) as page:
        write_text(page, 0, 0, title, 18, bold=True)
        about = ("Change between two visits", f"Printed {date.today():%Y-%m-%d}", caution(pair))
        write_text(page, 0, 30, "  ·  ".join(filter(None, about)))
        for left, picture, photo, avr in zip((0, _HALF), pair.pictures, photos, own_ratios(pair), strict=True):
            heading = page.fontMetrics().elidedText(picture.visit.title, Qt.TextElideMode.ElideRight, _HALF - _GAP)
            write_text(page, left, _PHOTOS_TOP - LINE, heading)
            size = photo.size().scaled(_HALF - _GAP, _PHOTO_HEIGHT, Qt.AspectRatioMode.KeepAspectRatio)
            page.drawImage(QRectF(left, _PHOTOS_TOP, size.width(), size.height()), photo)
            write_text(page, left, _PHOTOS_TOP + size.height() + 2, avr)
        for row, (name, change) in enumerate(wording.changes(pair.comparison).items()):
            top = _FIGURES_TOP + 1.5 * LINE * row
            write_text(page, 0, top, name, 16, bold=True)
            write_text(page, 100, top, wording.with_range(change), 16)
            write_text(page, _HALF, top, wording.direction(name, change), 16)
        write_text(page, 0, _VERDICT_TOP, wording.verdict(pair.comparison), 14)
        for left, label in ((0, Label.ARTERY), (_HALF, Label.VEIN)):
            listed = (each for each in pair.vessels if each.counted or each.vessel.stands_out)
            rows = [list(COLUMNS), *(vessel_cells(each, pair, scale) for each in listed if each.vessel.label is label)]
            write_rows(page, left, _LIST_TOP, _NOTES_TOP - LINE - _LIST_TOP, _LIST_COLUMNS, rows)
        listing = "The list has the vessels that count for the first photo's AVR, and any that stand out."
        notes = " ".join((wording.RANGE_NOTE, OWN_RATIOS_NOTE, IN_WORDS, listing, wording.VESSEL_NOTE))
        write_text(page, 0, _NOTES_TOP, f"{notes}\n{RESEARCH_ONLY} Version {version('avviewer')}.", 10)
