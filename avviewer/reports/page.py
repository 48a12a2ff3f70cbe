"""A cohort as one self-contained page."""

import base64
from collections import Counter
from collections.abc import Callable, Sequence
from html import escape

import numpy as np

from avviewer.reports.chart import histogram
from avviewer.reports.methods import methods, photos
from avviewer.reports.picture import encoded
from avviewer.reports.summary import MOST_SHOWN, CohortSummary
from avviewer.vessels.arrays import Bytes

PAGE, PICTURE_PX = "cohort.html", 450
_MOST_REASONS = 15
# Each column's title, and the decimals of its numbers.
_MEASURES = {
    "avr": ("AVR", 3),
    "crae_px": ("CRAE (px)", 1),
    "crve_px": ("CRVE (px)", 1),
    "avr_c": ("AVR in zone C", 3),
    "crae_um": ("CRAE (µm)", 0),
    "crve_um": ("CRVE (µm)", 0),
    "quality": ("Quality", 2),
}
_CHANGES = {
    "artery_change_pct": ("Change of the arteries (%)", 1),
    "vein_change_pct": ("Change of the veins (%)", 1),
    "avr_change_pct": ("Change of their ratio (%)", 1),
}
_STYLE = """
body { font-family: sans-serif; line-height: 1.45; max-width: 980px; margin: 2em auto; padding: 0 1em; color: #222 }
td, th { padding: 3px 18px 3px 0; text-align: left; vertical-align: top; border-bottom: 1px solid #ddd }
table { border-collapse: collapse }
figure { display: inline-block; vertical-align: top; width: 300px; margin: 0 20px 18px 0; break-inside: avoid }
figcaption { font-size: 13px; overflow-wrap: anywhere }
img { width: 300px }
"""


def cohort_page(summary: CohortSummary, picture_of: Callable[[str], Bytes | None], assumptions: list[str]) -> str:
    """`picture_of` is asked for a few of the doubtful photos, by their names in the results."""
    paragraph, papers = methods(summary, assumptions)
    patients = f" Patients with an AVR: {len(summary.patients)}." if summary.patients else ""
    parts = [
        '<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><title>Cohort report</title>',
        f"<style>{_STYLE}</style></head><body><h1>Cohort report</h1><h2>Photos in and out</h2>",
        f"<p>{summary.measured} of {photos(summary.photos)} gave an AVR.{patients}</p>",
        _reasons(summary.left_out, "Why there is no AVR"),
        "<h2>Distributions</h2>",
        _by_modality(summary, _MEASURES) or "<p>Nothing was measured.</p>",
    ]
    if summary.later_photos:
        compared = len(summary.values["avr_change_pct"])
        parts += [
            "<h2>Changes between visits</h2>",
            f"<p>Later photos of an eye: {summary.later_photos}. Compared with its first: {compared}.</p>",
            _by_modality(summary, _CHANGES),
            _reasons(summary.not_compared, "Why there is no comparison"),
        ]
    parts += ["<h2>Doubtful photos</h2>", _doubtful(summary, picture_of)]
    parts += [f"<h2>Methods</h2><p>{escape(paragraph)}</p><ol>", *(f"<li>{escape(paper)}</li>" for paper in papers)]
    parts.append("</ol><p>AV Viewer is research software, not a certified medical device.</p></body></html>")
    return "\n".join(parts)


def _reasons(counts: Counter[str], title: str) -> str:
    rows = counts.most_common(_MOST_REASONS)
    if rest := counts.total() - sum(count for _, count in rows):
        rows.append(("Other reasons.", rest))
    cells = "".join(f"<tr><td>{count}</td><td>{escape(reason)}</td></tr>" for reason, count in rows)
    return f"<table><tr><th>Photos</th><th>{title}</th></tr>{cells}</table>" if rows else ""


def _by_modality(summary: CohortSummary, titles: dict[str, tuple[str, int]]) -> str:
    if len(summary.by_modality.keys() - {""}) < 2:
        return _distributions(summary.values, titles)
    return "".join(
        f"<h3>{escape(name.capitalize())} photos</h3>{figures}" if name else f"<h3>Other photos</h3>{figures}"
        for name, values in sorted(summary.by_modality.items())
        if (figures := _distributions(values, titles))
    )


def _distributions(columns: dict[str, list[float]], titles: dict[str, tuple[str, int]]) -> str:
    return "".join(
        f"<figure><b>{title}</b>{histogram(values, title).svg()}"
        f"<figcaption>{_figures(values, digits)}</figcaption></figure>"
        for column, (title, digits) in titles.items()
        if (values := columns[column])
    )


def _figures(values: Sequence[float], digits: int) -> str:
    low, median, high = (f"{each:.{digits}f}" for each in np.percentile(values, (25, 50, 75)))
    spread = f", SD {np.std(values, ddof=1):.{digits}f}" if len(values) > 1 else ""
    return (
        f"n = {len(values)}, mean {np.mean(values):.{digits}f}{spread}<br>Median {median}, quartiles {low} and {high}"
    )


def _doubtful(summary: CohortSummary, picture_of: Callable[[str], Bytes | None]) -> str:
    if not (doubtful := summary.doubtful):
        return "<p>No photo is in doubt.</p>"
    most = f" These are the {MOST_SHOWN} most doubtful." if len(doubtful) > MOST_SHOWN else ""
    parts = [f"<p>Worth a look: {photos(len(doubtful))}.{most} Arteries are pink, and veins are blue.</p>"]
    for _, photo, why in doubtful[:MOST_SHOWN]:
        image = ""
        if (picture := picture_of(photo)) is not None:
            content = base64.b64encode(encoded(picture, ".jpg")).decode()
            image = f'<img alt="{escape(photo)}" src="data:image/jpeg;base64,{content}">'
        parts.append(f"<figure>{image}<figcaption><b>{escape(photo)}</b><br>{escape(why)}</figcaption></figure>")
    return "".join(parts)
