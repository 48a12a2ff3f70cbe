"""The agreement figures as tables and as one self-contained page."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

import numpy as np

from avviewer.analysis.columns import names
from avviewer.analysis.row import Row
from avviewer.formats.tables import write_table
from avviewer.measure.agreement import limit_of_agreement
from avviewer.reports.chart import Chart, span_of
from avviewer.reports.columns import AGREEMENT, COLUMNS_FILE, column_rows
from avviewer.vessels.arrays import Floats
from avviewer.workflows.team.agreement import CALIBERS, LIMIT_SDS, Agreement, Pairing

AGREEMENT_FILES = (_PAGE, _FIGURES, _PHOTOS) = ("agreement.html", "agreement.csv", "agreement_photos.csv")
_OF_A_PHOTO = {
    "vessel_dice": "Vessel Dice",
    "artery_dice": "Artery Dice",
    "vein_dice": "Vein Dice",
    "kappa": "Kappa",
    "changed": "Changed",
    "agreement_on_changes": "Agreement on changes",
    "avr_first": "First AVR",
    "avr_second": "Second AVR",
}
_MOST_PHOTOS_ON_PAGE = 200  # of each pairing; the window's viewer takes seconds to lay out thousands


def write_agreement(agreement: Agreement, page: str, out: Path) -> None:
    figures, photos, columns = list[Row](), list[Row](), names(AGREEMENT[_FIGURES])
    for pairing in agreement.pairings:
        for figure in pairing.figures:
            numbers = [None if number is None else round(number, 4) for number in figure.estimate]
            cells = (pairing.kind, pairing.first, pairing.second, figure.name, *numbers, figure.photos, figure.patients)
            figures.append(Row(zip(columns, cells, strict=True)))
        for pair in pairing.photos:
            row: Row = {"kind": pairing.kind, "first": pairing.first, "second": pairing.second}
            row |= {name: round(float(value), 4) for name, value in pair.values.items() if name in _OF_A_PHOTO}
            photos.append(row | {"photo": pair.photo.name, "reason": pair.reason})
    out.mkdir(parents=True, exist_ok=True)
    write_table(out / _FIGURES, columns, figures)
    write_table(out / _PHOTOS, names(AGREEMENT[_PHOTOS]), photos)
    (out / _PAGE).write_text(page, encoding="utf-8", errors="replace")


def write_columns(out: Path) -> None:
    write_table(out / COLUMNS_FILE, names(AGREEMENT[COLUMNS_FILE]), column_rows(AGREEMENT))


def agreement_page(agreement: Agreement) -> str:
    notes = "".join(f"<p>{escape(note)}</p>" for note in agreement.notes + agreement.problems)
    sections = "".join(_section(pairing) for pairing in agreement.pairings)
    head = '<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><title>Agreement</title></head>'
    return f'{head}<body style="font-family: sans-serif"><h1>Agreement</h1>{notes}{sections}</body></html>'


def _section(pairing: Pairing) -> str:
    parts = [f"<h2>{escape(f'{pairing.kind}: {pairing.first} and {pairing.second}')}</h2>"]
    if pairing.caveat:
        parts.append(f"<p><b>{escape(pairing.caveat)}</b></p>")
    rows = []
    for figure in pairing.figures:
        value, low, high = figure.estimate
        interval = "too few patients" if low is None else f"{low:z.3f} to {high:z.3f}"
        rows.append((figure.name, f"{value:z.3f}", interval, figure.photos, figure.patients))
    if rows:
        parts.append(_table(("Figure", "Value", "Interval", "Photos", "Patients"), rows))
    for why in dict.fromkeys(pairing.missing.values()):
        missing = ", ".join(name for name, reason in pairing.missing.items() if reason == why)
        parts.append(f"<p>Missing: {escape(missing)}. {escape(why)}</p>")
    if len(pairing.calibers):
        charts = (_bland_altman(pairing.calibers[:, column], name) for column, name in enumerate(CALIBERS))
        parts.append(
            f"<h3>Bland–Altman plots: {escape(pairing.first)} minus {escape(pairing.second)}</h3>"
            "<p>Each dot is a photo. The solid line is the mean, and the dashed ones are the limits of agreement.</p>"
        )
        parts.append(f"<p>{''.join(chart.img() for chart in charts)}</p>")
    return "".join(parts) + (_photo_table(pairing) if pairing.photos else "")


def _photo_table(pairing: Pairing) -> str:
    pairs = sorted(pairing.photos, key=lambda pair: pair.values.get("artery_dice", 2) + pair.values.get("vein_dice", 2))
    shown = [name for name in _OF_A_PHOTO if any(name in pair.values for pair in pairs)]
    rows = [
        (pair.photo.name, *(f"{pair.values[name]:.3f}" if name in pair.values else "" for name in shown), pair.reason)
        for pair in pairs[:_MOST_PHOTOS_ON_PAGE]
    ]
    headings = (
        "Photo",
        *(_OF_A_PHOTO[name] for name in shown),
        "Why a figure is missing" if any(row[-1] for row in rows) else "",
    )
    rest = f"<p>{_PHOTOS} has all {len(pairs):,} photos.</p>" if len(pairs) > len(rows) else ""
    return f"<h3>Each photo, the least agreement first</h3>{_table(headings, rows)}{rest}"


def _table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = ["".join(f'<th align="left">{name}</th>' for name in headings)]
    lines += ["".join(f"<td>{escape(str(cell))}</td>" for cell in row) for row in rows]
    return f'<table cellpadding="4">{"".join(f"<tr>{line}</tr>" for line in lines)}</table><br>'


def _bland_altman(pairs: Floats, name: str) -> Chart:
    means, differences = pairs.mean(1), pairs[:, 0] - pairs[:, 1]
    limits = {deviations: limit_of_agreement(pairs, deviations) for deviations in (-LIMIT_SDS, 0, LIMIT_SDS)}
    across = span_of(means)
    chart = Chart(
        f"Bland–Altman plot of {name}", (300, 260), across, span_of(np.append(differences, [*limits.values()]))
    )
    chart.label_axes(f"{name}, mean of both", "Difference")
    for deviations, limit in limits.items():
        if np.isfinite(limit):
            chart.line(across, (limit, limit), dashed=bool(deviations))
    for mean, difference in zip(means, differences, strict=True):
        chart.dot(mean, difference)
    return chart
