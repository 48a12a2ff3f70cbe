"""An experiment's tables and figures, as files and as one self-contained page."""

from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from avviewer.formats.tables import Cell, write_table
from avviewer.reports.chart import Chart, img
from avviewer.vessels.arrays import Bytes

_STYLE = (
    "body { font-family: sans-serif; max-width: 75em; margin: 2em auto; padding: 0 1em; line-height: 1.4 }"
    " table { border-collapse: collapse } td, th { padding: 0.2em 0.6em; text-align: right }"
    " tr { border-bottom: 1px solid #ddd } td:first-child, th:first-child { text-align: left } img { width: 100% }"
)
_PICTURE_PX, _CAPTION_PX = 400, 18


class Report:
    def __init__(self, out: Path, title: str) -> None:
        self._out, self._title = out, title
        self._parts = [f"<h1>{escape(title)}</h1>"]
        self.findings: list[str] = []
        out.mkdir(parents=True, exist_ok=True)

    def say(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def find(self, text: str) -> None:
        """A result that is also told on the command line."""
        self.findings.append(text)
        self._parts.append(f"<p><strong>{escape(text)}</strong></p>")

    def table(
        self, name: str, title: str, header: Sequence[str], rows: Sequence[Sequence[Cell]], digits: int = 3
    ) -> None:
        self.save_table(name, header, rows)

        def cell(value: Cell) -> str:
            return f"{value:.{digits}f}" if isinstance(value, float) else "" if value is None else escape(str(value))

        lines = ["".join(f"<th>{escape(column)}</th>" for column in header)]
        lines += ["".join(f"<td>{cell(value)}</td>" for value in row) for row in rows]
        self._parts.append(f"<h2>{escape(title)}</h2><table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>")

    def save_table(self, name: str, header: Sequence[str], rows: Sequence[Sequence[Cell]]) -> None:
        rounded = ([round(value, 4) if isinstance(value, float) else value for value in row] for row in rows)
        write_table(self._out / f"{name}.csv", header, (dict(zip(header, row, strict=True)) for row in rounded))

    def chart(self, name: str, chart: Chart) -> None:
        (self._out / f"{name}.svg").write_text(chart.document(), encoding="utf-8")
        self._parts.append(f"<h2>{escape(chart.title)}</h2>{chart.svg()}")

    def pictures(self, name: str, title: str, rows: Sequence[Mapping[str, Bytes]]) -> None:
        """Each under its caption, gray or in RGB."""
        _sheet(rows).save(path := self._out / f"{name}.png")
        self._parts.append(f"<h2>{escape(title)}</h2>{img(title, 'png', path.read_bytes())}")

    def write(self) -> Path:
        head = f'<meta charset="utf-8"><title>{escape(self._title)}</title><style>{_STYLE}</style>'
        page = f'<!DOCTYPE html><html lang="en"><head>{head}</head><body>{"".join(self._parts)}</body></html>'
        (path := self._out / "report.html").write_text(page, encoding="utf-8")
        return path


def _sheet(rows: Sequence[Mapping[str, Bytes]]) -> Image.Image:
    width, height = _PICTURE_PX + _CAPTION_PX // 2, _PICTURE_PX + 2 * _CAPTION_PX
    sheet = Image.new("RGB", (width * max(map(len, rows)), height * len(rows)), "white")
    for down, row in enumerate(rows):
        for across, (caption, picture) in enumerate(row.items()):
            image = ImageOps.contain(Image.fromarray(picture.clip(0, 255).astype(np.uint8)), (_PICTURE_PX,) * 2)
            ImageDraw.Draw(sheet).text((across * width, down * height), caption, "black", font_size=_CAPTION_PX)
            sheet.paste(image, (across * width, down * height + 3 * _CAPTION_PX // 2))
    return sheet
