"""A small histogram as SVG, which costs no plotting library's start."""

from collections.abc import Sequence
from html import escape

import numpy as np

_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 300, 130, 34, 282, 8, 108
_MOST_BARS, _MOST_TICKS = 30, 6


def histogram_svg(values: Sequence[float], title: str) -> str:
    spread = max(values) - min(values) or abs(values[0]) / 10 or 1
    step = _round_step(spread / np.clip(2 * np.sqrt(len(values)), 5, _MOST_BARS))
    # A bar includes its upper end, so that none reaches past a quality of 1.
    places = np.ceil(np.round(np.divide(values, step), 6)).astype(int) - 1
    first = int(places.min()) - 1
    counts = [*np.bincount(places - first).tolist(), 0]
    width, tallest = (_RIGHT - _LEFT) / len(counts), max(counts)
    every = next(each for each in (1, 2, 4, 5, 10) if len(counts) / each <= _MOST_TICKS)
    parts = [f'<path d="M{_LEFT} {_TOP}V{_BOTTOM}H{_RIGHT}" fill="none" stroke="#888"/>']
    parts += [_text(_LEFT - 4, y + 4, str(count), "end") for y, count in ((_TOP, tallest), (_BOTTOM, 0))]
    for place, count in enumerate(counts):
        x, height = _LEFT + place * width, (_BOTTOM - _TOP) * count / tallest
        if count:
            box = f'x="{x + 0.5:.1f}" y="{_BOTTOM - height:.1f}" width="{width - 1:.1f}" height="{height:.1f}"'
            parts.append(f'<rect {box} fill="#3d76b8"/>')
        if (first + place) % every == 0:
            parts.append(f'<path d="M{x:.1f} {_BOTTOM}v4" stroke="#888"/>')
            parts.append(_text(x, _BOTTOM + 16, f"{(first + place) * step:.6g}", "middle"))
    size = f'width="{_WIDTH}" height="{_HEIGHT}" viewBox="0 0 {_WIDTH} {_HEIGHT}"'
    return f'<svg {size} role="img" aria-label="{escape(title)}" font-size="11">{"".join(parts)}</svg>'


def _round_step(least: float) -> float:
    power = 10.0 ** np.floor(np.log10(least))
    return float(next(each * power for each in (1, 2, 5, 10) if each * power >= least))


def _text(x: float, y: float, text: str, anchor: str) -> str:
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}">{text}</text>'
