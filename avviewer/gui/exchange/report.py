"""A patient's report for the chart: both eyes on its first page, and their vessels on the second."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import date
from html import escape
from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QGuiApplication, QImage, QTextDocument

from avviewer.analysis.follow_up_wording import RANGE_NOTE, changes, verdict, with_range
from avviewer.drawing.look import Look
from avviewer.drawing.render import Pyramid
from avviewer.gui.exchange.report_pictures import marked_picture, plain_picture, scale_picture
from avviewer.gui.widgets.avr_scale import KEY
from avviewer.gui.widgets.painting.marks import left_out_vessels
from avviewer.gui.widgets.painting.trend import trend_rows
from avviewer.gui.widgets.pdf_page import RESEARCH_ONLY, pdf_of
from avviewer.measure.photo_wording import findings_in_words, quality_in_words
from avviewer.measure.wording import at_review, basis, geometry_rows, headline, share_in_words
from avviewer.photo.read import UnreadablePhotoError
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.vessels.landmarks import eye_contradiction
from avviewer.vessels.reading import State
from avviewer.vessels.segment import CLASSES
from avviewer.workflows.review.chart import Chart, Eye, chart_of, last_of
from avviewer.workflows.review.follow_up import FollowUp, Visit
from avviewer.workflows.review.references import study_reference
from avviewer.workflows.review.review import Review
from avviewer.workflows.review.worklist import Entry, load_photo, study_scale

_VERSION = version("avviewer")
SUFFIXES = (".pdf", ".dcm")
_TITLE = "Retinal vessel report"
_SAME_VESSELS = "A change is measured on the same stretches in both photos, so it need not match the two AVRs."
_TERMS = (
    "CRAE and CRVE sum up the widths of the largest arteries and veins, and the AVR is their ratio. Zone B lies half"
    " to one disc diameter from the disc's edge. Share is how much of the CRAE or CRVE rests on a vessel."
)
_COLUMN, _PHOTO_HEIGHT, _NAMED_HEIGHT = 328, 212, 328  # in 96ths of an inch


def write_report(path: Path, study: Study, follow_up: FollowUp, current: Entry | None, look: Look) -> None:
    """As a PDF, or by the path's ending as DICOM. It touches no widget, so any thread may call it."""
    chart = chart_of(follow_up, study_reference(study), current)
    chart = chart.up_to(current) if current else chart
    pdf = pdf_of(_Pages(study, follow_up, chart, Look(color_blind=look.color_blind, opacity=0.6)).document())
    if path.suffix.lower() == ".dcm":
        from avviewer.formats.dicom_report import encapsulated  # noqa: PLC0415 - pydicom would slow every start

        shown = [eye.shown.entry for eye in chart.eyes]
        leading = current or last_of(shown)
        shown.sort(key=lambda each: each is not leading)
        if not shown[0].patient:
            raise UserError("A DICOM report has to name its patient, and this photo has no patient code in view.")
        for entry in shown:
            load_photo(entry.photo)  # a file that has been replaced may be another patient's
        pdf = encapsulated(pdf, _TITLE, shown[0].patient, [each.photo.path for each in shown])
    path.write_bytes(pdf)


def without_window() -> QGuiApplication:
    """Keep the result for as long as reports are written."""
    if sys.platform == "linux":  # elsewhere that platform finds no fonts
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    running = QGuiApplication.instance()
    return running if isinstance(running, QGuiApplication) else QGuiApplication([])


class _Pages:
    def __init__(self, study: Study, follow_up: FollowUp, chart: Chart, look: Look) -> None:
        self._study, self._follow_up, self._chart, self._look = study, follow_up, chart, look
        self._document, self._images = QTextDocument(), 0
        self._photos = {eye.side: _photo(eye) for eye in chart.eyes}

    def document(self) -> QTextDocument:
        chart, patient = self._chart, self._chart.eyes[0].shown.entry.patient or "no code"
        whose = _text(f"Patient: {patient}  ·  Printed {date.today():%Y-%m-%d}")
        first = self._side_by_side((self._heading, self._pictures, self._ratio, self._change, _findings, _signature))
        referred = any(chart.ratio(visit) for eye in chart.eyes for visit in eye.visits)
        artery = "yellow" if self._look.color_blind else "pink"
        colors = f"Arteries are {artery} and veins blue. Uncertain labels are checkered."
        notes = ["The AVR is the width of the arteries over that of the veins, between the two white rings.", colors]
        notes += [KEY, chart.reference.origin] if referred else []
        notes += [_SAME_VESSELS, RANGE_NOTE] if any(eye.since_last_visit(self._follow_up) for eye in chart.eyes) else []
        legend = f"{_TERMS} ✓ marks a label that the grader confirmed. Stretches that are left out are gray."
        self._document.setHtml(
            f"{_text(_TITLE, 18, bold=True)}{whose}{_text(RESEARCH_ONLY, 10)}{_text(chart.about_both_eyes, bold=True)}"
            f"{first}{_text(' '.join(notes), 10)}"
            f'<p style="page-break-before: always; font-size: 18px; margin: 0"><b>The measured vessels</b></p>{whose}'
            f"{self._side_by_side((self._heading, self._vessels))}{_text(f'{legend} AV Viewer {_VERSION}.', 10)}"
        )
        return self._document

    def _side_by_side(self, parts: Sequence[Callable[[Eye], str]]) -> str:
        """The right eye stands at the left, as in a chart. An eye that is not known goes below the two."""
        eyes = sorted(self._chart.eyes, key=lambda eye: (not eye.side, eye.side))
        pairs = (eyes[at : at + 2] for at in range(0, len(eyes), 2))
        rows = ("".join(f'<td width="{_COLUMN}">{part(eye)}</td>' for eye in pair) for pair in pairs for part in parts)
        return f'<table cellspacing="0" cellpadding="4">{"".join(f"<tr>{row}</tr>" for row in rows)}</table>'

    def _heading(self, eye: Eye) -> str:
        entry, review = eye.shown.entry, eye.shown.review
        # In a round with repeats, the entry hides its patient, and the visit would give the photo away too.
        hidden = entry.patient != entry.photo.patient or entry.name != entry.photo.name
        facts = [entry.photo.when.title and not hidden and f"Visit: {entry.photo.when.title}", entry.name]
        facts.append(quality_in_words(review.vessels) if review and not review.unassisted else "")
        contradiction = eye_contradiction(eye.side, review.vessels.side) if review else ""
        return (
            _text(eye.title, 14, bold=True)
            + _text("  ·  ".join(each for each in facts if each), 10)
            + _text(contradiction, bold=True)
        )

    def _pictures(self, eye: Eye) -> str:
        if (review := eye.shown.review) is None:
            return ""
        photo, size = self._photos[eye.side], (_COLUMN, _PHOTO_HEIGHT)
        plain = self._image(plain_picture(size, photo, review)) if photo else _text("The photo's file was not found.")
        return plain + self._marked(eye, review, _PHOTO_HEIGHT, named=False)

    def _ratio(self, eye: Eye) -> str:
        if (review := eye.shown.review) is None or review.calibers.ratio is None:
            return _text("No AVR", 18, bold=True) + _text(
                eye.shown.problem or (review.calibers.reason if review else "")
            )
        chart, zone = self._chart, review.calibers.zone
        if ratio := chart.ratio(eye.shown):
            meaning = (
                "" if ratio is review.calibers.ratio else f"In zone B it is {ratio.avr:.2f}. "
            ) + chart.reference.sentence(ratio)
        elif (modality := review.vessels.modality) and modality != chart.reference.modality:
            meaning = f"This photo is {modality}, and the reference is for {chart.reference.modality} ones."
        else:
            meaning = "The reference does not hold for how this photo was measured."
        scale = self._image(scale_picture(_COLUMN, trend_rows(chart, eye), chart.reference)) if ratio else ""
        unsettled = "" if review.calibers.settled else " The AVR is not settled, so read it with its range."
        return (
            _text(f"{headline(review.calibers)}{'' if zone == 'B' else f', zone {zone}'}", 18, bold=True)
            + _text(meaning + unsettled)
            + scale
        )

    def _change(self, eye: Eye) -> str:
        if (last := eye.since_last_visit(self._follow_up)) is None:
            return ""
        found = "  ·  ".join(f"{name} {with_range(change)}" for name, change in changes(last.comparison).items())
        return (
            _text(f"Change since the last visit ({last.title})", bold=True)
            + _text(verdict(last.comparison, with_vessels=False))
            + _text(found, 10)
        )

    def _vessels(self, eye: Eye) -> str:
        if (review := eye.shown.review) is None:
            return ""
        vessels, calibers = review.vessels, review.calibers
        scale, stored = study_scale(self._study, eye.shown.entry.photo).on(vessels), review.avr_at_review
        listed = (*calibers.counted, *left_out_vessels(calibers))
        tables = (
            _table(
                [label.capitalize(), "Width", "Share"],
                (
                    [
                        f"{each.name}{' ✓' * each.vouched}",
                        scale.describe(each.width, vessels.disc),
                        share_in_words(each),
                    ]
                    for each in listed
                    if each.label is label
                ),
            )
            for label in CLASSES
        )
        lines = [basis(vessels, calibers, scale)]
        if stored and calibers.ratio and f"{stored.avr:.2f}" != f"{calibers.ratio.avr:.2f}":
            lines.append(at_review(*stored, calibers.zone))
        lines.append(f"Model: {vessels.model}" if vessels.model else "Imported label map")
        return (
            self._marked(eye, review, _NAMED_HEIGHT, named=True)
            + _text("\n".join(lines), 10)
            + (f"<table><tr>{''.join(f'<td>{each}</td>' for each in tables)}</tr></table>" if listed else "")
            + (_table(["", "Arteries", "Veins"], geometry_rows(vessels)) if review.shows_measures else "")
        )

    def _marked(self, eye: Eye, review: Review, height: int, named: bool) -> str:
        scale = study_scale(self._study, eye.shown.entry.photo).on(review.vessels)
        return self._image(marked_picture((_COLUMN, height), self._photos[eye.side], review, scale, self._look, named))

    def _image(self, image: QImage) -> str:
        self._images += 1
        size = image.deviceIndependentSize()
        self._document.addResource(
            QTextDocument.ResourceType.ImageResource, QUrl(name := f"image{self._images}"), image
        )
        return (
            f'<p style="margin: 2px 0"><img src="{name}" width="{size.width():.0f}" height="{size.height():.0f}"></p>'
        )


def _photo(eye: Eye) -> Pyramid | None:
    with suppress(UnreadablePhotoError):
        return Pyramid(load_photo(eye.shown.entry.photo))
    return None


def _findings(eye: Eye) -> str:
    """Also those that were entered on the visit's other photos."""
    lines = _entered(eye.shown)
    for other in eye.others_of_visit:
        if own := _entered(other):
            lines += [f"On {other.entry.name}:", *own, _signed(other.review)]
    if not (lines or eye.shown.review):
        return ""
    return _text("The clinician's findings", bold=True) + _text("\n".join(lines) or "None were entered at this visit.")


def _entered(visit: Visit) -> list[str]:
    if (review := visit.review) is None:
        return []
    note = review.remarks.note and f"Note: {review.remarks.note}"
    return list(filter(None, [*findings_in_words(review.vessels.signs), note]))


def _signature(eye: Eye) -> str:
    return _text(_signed(eye.shown.review), bold=True)


def _signed(review: Review | None) -> str:
    if review is None or review.state is State.NEW:
        return "Not signed: nobody has reviewed this photo."
    if not review.state.finished:
        return "Not signed: the review is not finished."
    if not (review.finished_at or review.vessels.model):
        return f"Not signed: the map was imported as {review.key.grader}'s."
    when = f" on {review.finished_at}" if review.finished_at else ""
    state: dict[str, str] = {State.CHECKED: "", State.UNSETTLED: ", with questions on the AVR left open"}
    shown = review.state_as_shown
    return f"Signed by {review.key.grader}{when}{state.get(shown, f', as {shown}')}."


def _text(text: str, size: int = 12, bold: bool = False) -> str:
    style = f"margin: 1px 0; white-space: pre-wrap; font-size: {size}px; font-weight: {'bold' if bold else 'normal'}"
    return f'<p style="{style}">{escape(text)}</p>' if text else ""


def _table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (
        "".join(f"<td style='padding-right: 8px'>{_text(cell, 10, bold=not at)}</td>" for cell in row)
        for at, row in enumerate([heading, *rows])
    )
    return f'<table cellspacing="0" cellpadding="2">{"".join(f"<tr>{line}</tr>" for line in lines)}</table>'
