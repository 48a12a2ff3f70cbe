"""The bins of the histogram of AVRs."""

from collections.abc import Sequence

import numpy as np

from avviewer.vessels.arrays import Ints

LOWEST_AVR, BIN_WIDTH, BINS = 0.4, 0.025, 28


def bin_of(avr: float) -> int:
    """The outermost bins take all that lies beyond them."""
    return min(max(int((avr - LOWEST_AVR) / BIN_WIDTH), 0), BINS - 1)


def bin_counts(avrs: Sequence[float]) -> Ints:
    return np.bincount(((np.array(avrs) - LOWEST_AVR) / BIN_WIDTH).clip(0, BINS - 1).astype(int), minlength=BINS)


def bin_start(index: int) -> float:
    return LOWEST_AVR + index * BIN_WIDTH


def bin_in_words(index: int) -> str:
    low, high = (f"{bin_start(each):.3f}" for each in (index, index + 1))
    return f"below {high}" if index == 0 else f"{low} or more" if index == BINS - 1 else f"{low}–{high}"
