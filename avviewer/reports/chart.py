"""Charts for pages and files, as SVG. Those in the window are pyqtgraph's."""

import base64
from collections.abc import Mapping, Sequence
from html import escape

import numpy as np

from avviewer.vessels.arrays import Floats

COLORS = ("#3d76b8", "#e08214", "#1b9e77", "#c0392b", "#7b5ea7", "#8c6d31", "#d95fb0", "#17a2b8")
GRAY = "#888"
_LEFT, _RIGHT, _LINE = 52, 18, 16  # pixels beside the plot, and of a line of text
_MOST_BARS, _MOST_TICKS = 30, 6

Span = tuple[float, float]


class Chart:
    """What is drawn is given in the axes' units."""

    def __init__(self, title: str, size: tuple[int, int], x: Span, y: Span, lines_below: int = 3) -> None:
        self.title, self._size, self._x, self._y = title, size, x, y
        self._top, self._bottom, self._right = _LINE, size[1] - _LINE * lines_below, size[0] - _RIGHT
        self._parts = [f'<path d="M{_LEFT} {self._top}V{self._bottom}H{self._right}" fill="none" stroke="{GRAY}"/>']

    def label_axes(self, x: str = "", y: str = "", names: Sequence[str] = (), y_ticks: Sequence[float] = ()) -> None:
        """`names` stand at 0, 1, 2 and so on, in place of numbers."""
        for place, name in enumerate(names):
            self._text(self._at(place, 0)[0], self._bottom + _LINE, name, "end", turn=-30)
        for tick in () if names else _ticks(self._x):
            across = self._at(tick, 0)[0]
            self._parts.append(f'<path d="M{across:.1f} {self._bottom}v4" stroke="{GRAY}"/>')
            self._text(across, self._bottom + _LINE, f"{tick:z.6g}", "middle")
        for tick in y_ticks or _ticks(self._y):
            self._text(_LEFT - 4, self._at(0, tick)[1] + 4, f"{tick:z.6g}", "end")
        self._text((_LEFT + self._right) / 2, self._size[1] - _LINE / 2, x, "middle")
        self._text(_LINE - 4, (self._top + self._bottom) / 2, y, "middle", turn=-90)

    def line(self, x: Floats | Span, y: Floats | Span, color: str = GRAY, dashed: bool = False) -> None:
        points = " ".join("{:.1f},{:.1f}".format(*self._at(*point)) for point in zip(x, y, strict=True))
        dashes = ' stroke-dasharray="5 4"' if dashed else ""
        self._parts.append(f'<polyline points="{points}" fill="none" stroke="{color}"{dashes}/>')

    def dot(self, x: float, y: float, color: str = COLORS[0]) -> None:
        """One beyond an axis is left out."""
        if not (self._x[0] <= x <= self._x[1] and self._y[0] <= y <= self._y[1]):
            return
        across, down = self._at(x, y)
        self._parts.append(f'<circle cx="{across:.1f}" cy="{down:.1f}" r="3" fill="{color}"/>')

    def bar(self, x: Span, height: float, color: str = COLORS[0]) -> None:
        (left, top), (right, _) = self._at(x[0], height), self._at(x[1], height)
        box = f'x="{left + 0.5:.1f}" y="{top:.1f}" width="{right - left - 1:.1f}" height="{self._bottom - top:.1f}"'
        self._parts.append(f'<rect {box} fill="{color}"/>')

    def legend(self, colors: Mapping[str, str], at_top: bool = False) -> None:
        top = self._top if at_top else self._bottom - _LINE * len(colors)
        for row, (name, color) in enumerate(colors.items()):
            self._text(self._right, top + _LINE * row, f"{name} ●", "end", color)

    def svg(self) -> str:
        size = 'width="{0}" height="{1}" viewBox="0 0 {0} {1}"'.format(*self._size)
        about = f'role="img" aria-label="{escape(self.title)}" font-size="11" font-family="sans-serif"'
        return f"<svg {size} {about}>{''.join(self._parts)}</svg>"

    def document(self) -> str:
        """As a file of its own, on white."""
        start, _, rest = self.svg().partition(">")
        paper = '<rect width="{}" height="{}" fill="white"/>'.format(*self._size)
        return f'{start} xmlns="http://www.w3.org/2000/svg">{paper}{rest}'

    def img(self) -> str:
        """For a page that the window shows too, which takes no SVG within its text."""
        return img(self.title, "svg+xml", self.document().encode())

    def _at(self, x: float, y: float) -> Span:
        """What lies beyond an axis is drawn at its end."""
        return float(np.interp(x, self._x, (_LEFT, self._right))), float(
            np.interp(y, self._y, (self._bottom, self._top))
        )

    def _text(self, x: float, y: float, text: str, anchor: str, color: str = "black", turn: int = 0) -> None:
        place = f'transform="translate({x:.1f} {y:.1f}) rotate({turn})"'
        self._parts.append(f'<text {place} text-anchor="{anchor}" fill="{color}">{escape(text)}</text>' if text else "")


def img(title: str, kind: str, content: bytes) -> str:
    return f'<img alt="{escape(title)}" src="data:image/{kind};base64,{base64.b64encode(content).decode()}">'


def span_of(values: Floats) -> Span:
    """With a margin, also around a single value."""
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    margin = (high - low or abs(high) or 1) / 10
    return low - margin, high + margin


def histogram(values: Sequence[float], title: str) -> Chart:
    spread = max(values) - min(values) or abs(values[0]) / 10 or 1
    step = _round_step(spread / np.clip(2 * np.sqrt(len(values)), 5, _MOST_BARS))
    # A bar includes its upper end, so that none reaches past a quality of 1.
    places, counts = np.unique(np.ceil(np.round(np.divide(values, step), 6)), return_counts=True)
    chart = Chart(title, (300, 140), ((places[0] - 2) * step, (places[-1] + 1) * step), (0, counts.max()), 2)
    chart.label_axes(y_ticks=(0, counts.max()))
    for place, count in zip(places, counts, strict=True):
        chart.bar(((place - 1) * step, place * step), count)
    return chart


def _ticks(span: Span) -> list[float]:
    step = _round_step((span[1] - span[0]) / _MOST_TICKS)
    first, last = np.round(np.divide(span, step), 6)
    return (np.arange(np.ceil(first), np.floor(last) + 1) * step).tolist()


def _round_step(least: float) -> float:
    power = 10.0 ** np.floor(np.log10(least))
    return float(next(each * power for each in (1, 2, 5, 10) if each * power >= least))
