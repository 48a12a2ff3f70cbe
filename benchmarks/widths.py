"""Widths and the AVR on drawn vessels, whose true widths are known."""

import itertools

import cv2
import numpy as np

from avviewer.analysis.propose import map_from_labels
from avviewer.measure.calibers.avr import measure_calibers
from avviewer.measure.calibers.knudtson import central_equivalent
from avviewer.measure.widths.walls import measure_walls
from avviewer.vessels.segment import Label, Shape
from benchmarks.common import print_table
from tests.drawn import star

_BANDS = (4, 6, 10, 18, 30)
_WIDTHS_PX = (3, 4, 6, 10, 14, 20, 28, 40)
_DRAWINGS = {
    "Flat": {},
    "Flat, blur 1.5": {"blur": 1.5},
    "Flat, contrast 12%": {"contrast": 0.12},
    "Flat, reflex 30%": {"reflex": 0.3},
    "Round": {"cylinder": True},
    "Round, reflex 30%": {"cylinder": True, "reflex": 0.3},
}


def side_by_side(widths, *, blur=1.0, contrast=0.3, reflex=0.0, cylinder=False, gap=3.0):
    """A picture of slanting vessels, and their shapes. A cylinder's width is that at half its depth."""
    widths, slope, rows = np.array(widths, float), 0.15, 140
    middles = np.cumsum([50, *((widths[:-1] + widths[1:]) / 2 + gap * np.maximum(widths[:-1], widths[1:]))])
    y, x = np.ogrid[:rows, : round(middles[-1]) + 120]
    darkness, shapes, along = np.zeros((rows, x.size)), [], np.arange(10, rows - 10, 3.0)
    for middle, width in zip(middles, widths, strict=True):
        distance = np.abs(x - middle - slope * y) / np.hypot(1, slope)
        body = (
            np.sqrt((1 - 3 * (distance / width) ** 2).clip(0)) if cylinder else (width / 2 + 0.5 - distance).clip(0, 1)
        )
        darkness += contrast * body * (1 - reflex * np.exp(-0.5 * (distance / (0.12 * width)) ** 2))
        line, walls = np.column_stack([middle + slope * along, along]), np.full((len(along), 2), np.nan)
        shapes.append(Shape(line, np.full(len(along), width), np.flatnonzero(distance < width / 2), walls))
    rgb = (1 - cv2.GaussianBlur(darkness, (0, 0), blur)[..., None] * (0.4, 1, 0.6)) * (210, 120, 60)
    return np.rint(rgb + np.random.default_rng(0).normal(0, 2, rgb.shape)).astype(np.uint8), shapes


def main() -> None:
    _stars()
    rows = []
    for title, drawing in _DRAWINGS.items():
        found = [np.nanmedian(np.diff(each.walls)) for each in measure_walls(*side_by_side(_WIDTHS_PX, **drawing))[0]]
        rows.append([title, *(f"{bias:+.1f}" for bias in np.subtract(found, _WIDTHS_PX))])
    print_table("Bias in pixels by profile", ["Profile", *(f"{width} px" for width in _WIDTHS_PX)], rows)


def _stars() -> None:
    random, rows = np.random.default_rng(0), []
    for blur, reflex in itertools.product((0.7, 1.5), (0, 0.2, 0.4)):
        errors, misses = [], []
        for seed in range(6):
            drawn = np.exp(np.linspace(np.log(4), np.log(30), 12) + random.uniform(-0.05, 0.05, 12)).clip(4, 30)
            picture = star(drawn, turn=random.uniform(0, 7), blur=blur, noise=2.5, reflex=reflex, seed=seed)
            calibers = measure_calibers(map_from_labels(*picture))
            for label, true in ((Label.ARTERY, drawn[::2]), (Label.VEIN, drawn[1::2])):
                errors += [(own, each.width - own) for own, each in zip(true[::-1], calibers.of(label), strict=True)]
            crae, crve = central_equivalent(drawn[::2], Label.ARTERY), central_equivalent(drawn[1::2], Label.VEIN)
            misses.append(abs(calibers.ratio.avr - crae / crve))
        widths, biases = np.array(errors).T
        bands = np.digitize(widths, _BANDS[1:-1])
        by_band = [f"{biases[bands == band].mean():+.2f}" for band in range(len(_BANDS) - 1)]
        rows.append([blur, f"{reflex:.0%}", *by_band, f"{biases.mean():+.2f}", f"{max(misses):.3f}"])
    bands = [f"{low}–{high} px" for low, high in itertools.pairwise(_BANDS)]
    print_table("Bias in pixels; 72 vessels a row", ["Blur sigma", "Reflex", *bands, "All", "Worst AVR error"], rows)


if __name__ == "__main__":
    main()
