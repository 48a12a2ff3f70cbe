"""Widths and the AVR on drawn vessels, whose true widths are known."""

import itertools

import numpy as np

from avviewer.analysis.propose import map_from_labels
from avviewer.measure.avr import measure_calibers
from avviewer.measure.knudtson import central_equivalent
from avviewer.vessels.segment import Label
from benchmarks.common import print_table
from tests.drawn import star

_BANDS = (4, 6, 10, 18, 30)


def main() -> None:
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
