"""The agreement figures as a table and as one self-contained page."""

import base64
import io
from html import escape
from pathlib import Path

from avviewer.analysis.row import Row
from avviewer.formats.tables import write_table
from avviewer.measure.agreement import limit_of_agreement
from avviewer.vessels.arrays import Floats
from avviewer.workflows.team.agreement import CALIBERS, LIMIT_SDS, Agreement, Pairing

_COLUMNS = ("kind", "first", "second", "figure", "value", "low", "high", "photos", "patients")


def write_agreement(agreement: Agreement, page: str, out: Path) -> None:
    rows = []
    for pairing in agreement.pairings:
        for figure in pairing.figures:
            numbers = [None if number is None else round(number, 4) for number in figure.estimate]
            cells = (pairing.kind, pairing.first, pairing.second, figure.name, *numbers, figure.photos, figure.patients)
            rows.append(Row(zip(_COLUMNS, cells, strict=True)))
    out.mkdir(parents=True, exist_ok=True)
    write_table(out / "agreement.csv", _COLUMNS, rows)
    (out / "agreement.html").write_text(page, encoding="utf-8")


def agreement_page(agreement: Agreement) -> str:
    notes = "".join(f"<p>{escape(note)}</p>" for note in agreement.notes + agreement.problems)
    sections = "".join(_section(pairing) for pairing in agreement.pairings)
    head = '<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><title>Agreement</title></head>'
    return f'{head}<body style="font-family: sans-serif"><h1>Agreement</h1>{notes}{sections}</body></html>'


def _section(pairing: Pairing) -> str:
    title = f"<h2>{escape(f'{pairing.kind}: {pairing.first} and {pairing.second}')}</h2>"
    if not pairing.figures:
        return f"{title}<p>Too few photos: maps need one accepted by both, and calibers three with an AVR.</p>"
    rows = ["".join(f'<th align="left">{name}</th>' for name in ("Figure", "Value", "Interval", "Photos", "Patients"))]
    for figure in pairing.figures:
        value, low, high = figure.estimate
        cells = (
            figure.name,
            f"{value:.3f}",
            "" if low is None else f"{low:.3f} to {high:.3f}",
            figure.photos,
            figure.patients,
        )
        rows.append("".join(f"<td>{cell}</td>" for cell in cells))
    table = f'<table cellpadding="4">{"".join(f"<tr>{row}</tr>" for row in rows)}</table>'
    if not len(pairing.calibers):
        return title + table
    picture = base64.b64encode(_bland_altman(pairing.calibers)).decode()
    return f'{title}{table}<p><img alt="Bland–Altman plots" width="880" src="data:image/png;base64,{picture}"></p>'


def _bland_altman(calibers: Floats) -> bytes:
    from matplotlib.figure import Figure  # noqa: PLC0415 - slow to import

    figure = Figure(figsize=(8.8, 2.8), dpi=150, layout="constrained")
    for column, axes in enumerate(figure.subplots(1, len(CALIBERS))):
        pairs = calibers[:, column]
        axes.scatter(pairs.mean(1), pairs[:, 0] - pairs[:, 1], s=14)
        for deviations in (-LIMIT_SDS, 0, LIMIT_SDS):
            axes.axhline(limit_of_agreement(pairs, deviations), color="gray", linestyle="--" if deviations else "-")
        axes.set(title=CALIBERS[column], xlabel="Mean of both", ylabel="First minus second")
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png")
    return buffer.getvalue()
