"""An experiment's tables and figures, as files and as one self-contained page."""

import base64
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from avviewer.formats.tables import Cell, write_table

_STYLE = (
    "body { font-family: sans-serif; max-width: 75em; margin: 2em auto; padding: 0 1em; line-height: 1.4 }"
    " table { border-collapse: collapse } td, th { padding: 0.2em 0.6em; text-align: right }"
    " tr { border-bottom: 1px solid #ddd } td:first-child, th:first-child { text-align: left } img { max-width: 100% }"
)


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

    def figure(self, name: str, title: str, figure: Figure) -> None:
        figure.savefig(path := self._out / f"{name}.png", dpi=110)
        source = f"data:image/png;base64,{base64.b64encode(path.read_bytes()).decode()}"
        self._parts.append(f'<h2>{escape(title)}</h2><img alt="{escape(title)}" src="{source}">')

    def write(self) -> Path:
        head = f'<meta charset="utf-8"><title>{escape(self._title)}</title><style>{_STYLE}</style>'
        page = f'<!DOCTYPE html><html lang="en"><head>{head}</head><body>{"".join(self._parts)}</body></html>'
        (path := self._out / "report.html").write_text(page, encoding="utf-8")
        return path


def picture_grid(rows: Sequence[Mapping[str, Any]]) -> Figure:
    """Pictures under their titles. Gray ones span 0 to 255."""
    columns = max(map(len, rows))
    figure = Figure((3.2 * columns, 0.3 + 3.3 * len(rows)), layout="constrained")
    for line, pictures in zip(figure.subplots(len(rows), columns, squeeze=False), rows, strict=True):
        for axes in line:
            axes.set_axis_off()
        for axes, (title, picture) in zip(line, pictures.items(), strict=False):
            axes.imshow(picture, cmap="gray", vmin=0, vmax=255)
            axes.set_title(title, fontsize=10)
    return figure
