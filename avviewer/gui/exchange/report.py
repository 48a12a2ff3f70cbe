"""A one-page PDF of one photo."""

from datetime import date
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPen

from avviewer.analysis.follow_up_wording import RANGE_NOTE, changes, verdict, with_range
from avviewer.drawing.look import Look
from avviewer.drawing.render import Overlay, Pyramid
from avviewer.drawing.viewport import Viewport
from avviewer.gui.canvas.still import draw_still
from avviewer.gui.widgets.painting.marks import draw_vessel_names, left_out_vessels, polygon
from avviewer.gui.widgets.pdf_page import LINE, WIDTH, pdf_page, write_rows, write_text
from avviewer.measure.photo_wording import quality_in_words, side_in_words
from avviewer.measure.scale import Scale
from avviewer.measure.wording import (
    at_review,
    basis,
    geometry_rows,
    headline,
    other_ratios,
    share_in_words,
)
from avviewer.vessels.landmarks import Side, eye_contradiction
from avviewer.vessels.reading import State
from avviewer.vessels.segment import Label
from avviewer.workflows.exchange.last_visit import LastVisit
from avviewer.workflows.review.review import Review
from avviewer.workflows.review.worklist import Entry

_PHOTO_TOP, _PHOTO_HEIGHT = 96, 520  # in 96ths of an inch
_RIGHT, _LIST_HEIGHT, _LIST_COLUMNS = 390, 180, (0, 58, 120)
_MEASURE_COLUMNS = (0, 140, 220)
_CHANGE_HEIGHT = 96  # which the photo gives up
_MOST_TITLE = 60  # characters that fit on the line
_EXCLUDED = QColor(150, 150, 150)


class About(NamedTuple):
    """What the report may say of the photo. A round with repeats hides the last three."""

    entry: Entry
    given_eye: str
    visit: str
    last_visit: LastVisit | None = None


def write_report(
    path: Path,
    about: About,
    review: Review,
    scale: Scale,
    picture: Pyramid | None,
    look: Look,
) -> None:
    """It touches no widget, so any thread may call it."""
    vessels, calibers, entry = review.vessels, review.calibers, about.entry
    with pdf_page(path) as painter:
        write = partial(write_text, painter)
        write(0, 0, entry.name, 18, bold=True)
        status = (
            "Not reviewed"
            if review.state is State.NEW
            else f"{review.state_as_shown.capitalize()}; grader: {review.key.grader}"
        )
        visit = f"  ·  Visit: {about.visit}" if about.visit else ""
        patient = f"Patient: {entry.patient or 'no code'}{visit}  ·  {status}  ·  Printed {date.today():%Y-%m-%d}"
        write(0, 46, f"{patient}\n{_about_photo(review, about.given_eye)}")
        height = _PHOTO_HEIGHT - (_CHANGE_HEIGHT if about.last_visit else 0)
        _draw_photo(painter, picture, review, Look(color_blind=look.color_blind, opacity=0.6), height)
        top = _PHOTO_TOP + height + 16
        write(0, top, headline(calibers), 22, bold=True)
        on_range = "The range in brackets is a 90% range.\n" if calibers.ratio else ""
        write(0, top + 34, on_range + basis(vessels, calibers, scale), width=_RIGHT - 10)
        stored = review.avr_at_review
        others = [at_review(*stored, calibers.zone)] if stored else []
        others += other_ratios(vessels, calibers.zone) if review.shows_measures else []
        write(_RIGHT, top + 34, "\n".join(others))
        top += 140
        if about.last_visit:
            title, comparison = about.last_visit
            write(0, top, f"Change since the last visit ({title[:_MOST_TITLE]})", bold=True)
            found = "  ·  ".join(f"{name} {with_range(change)}" for name, change in changes(comparison).items())
            lines = [found, verdict(comparison), RANGE_NOTE] if found else [verdict(comparison)]
            write(0, top + LINE, "\n".join(lines))
            top += _CHANGE_HEIGHT
        for left, label, title in ((0, Label.ARTERY, "Artery"), (190, Label.VEIN, "Vein")):
            listed = [each for each in (*calibers.counted, *left_out_vessels(calibers)) if each.label is label]
            rows = [
                [f"{each.name}{' ✓' * each.vouched}", scale.describe(each.width, vessels.disc), share_in_words(each)]
                for each in listed
            ]
            write_rows(painter, left, top, LINE + _LIST_HEIGHT, _LIST_COLUMNS, [[title, "Width", "Share"], *rows])
        if review.shows_measures:
            measures = [["", "Arteries", "Veins"], *geometry_rows(vessels)]
            write_rows(painter, _RIGHT, top, LINE + _LIST_HEIGHT, _MEASURE_COLUMNS, measures)
        origin = f"Model: {vessels.model}" if vessels.model else "Imported label map"
        colors = f"Arteries {'yellow' if look.color_blind else 'pink'}, veins blue, uncertain labels checkered"
        if any(segment.excluded for segment in vessels.segments.values()):
            colors += ", stretches that are left out gray"
        write(
            0,
            top + LINE + _LIST_HEIGHT + 8,
            f"{colors}; ✓ confirmed by the grader.\n{origin}  ·  AV Viewer {version('avviewer')}",
            10,
        )


def _about_photo(review: Review, given_eye: str) -> str:
    side = review.vessels.side
    eye = side_in_words(side or (Side(given_eye) if given_eye in tuple(Side) else None))
    quality = "" if review.unassisted else quality_in_words(review.vessels)
    return "  ·  ".join(filter(None, (eye_contradiction(given_eye, side) or eye, quality)))


def _draw_photo(painter: QPainter, picture: Pyramid | None, review: Review, look: Look, height: int) -> None:
    vessels, calibers = review.vessels, review.calibers
    viewport = Viewport(WIDTH, height, ratio=3).showing(np.asarray(vessels.field_outline))
    painter.save()
    painter.translate(0, _PHOTO_TOP)
    painter.setClipRect(0, 0, WIDTH, height)
    draw_still(painter, viewport, picture, Overlay(vessels), review, look)
    _draw_excluded(painter, viewport, review)
    if vessels.disc:
        draw_vessel_names(painter, viewport, vessels, calibers, look)
    painter.restore()


def _draw_excluded(painter: QPainter, viewport: Viewport, review: Review) -> None:
    """Gray over every stretch that is left out."""
    vessels = review.vessels
    for segment in vessels.segments.values():
        if segment.label.decided and (
            points := sorted(at for at in segment.excluded if at < len(segment.shape.widths))
        ):
            painter.setPen(QPen(_EXCLUDED, 1 + segment.shape.width * viewport.zoom, c=Qt.PenCapStyle.RoundCap))
            for stretch in np.split(points, np.flatnonzero(np.diff(points) > 1) + 1):
                painter.drawPolyline(polygon(viewport.to_screen(segment.shape.centerline[stretch])))
