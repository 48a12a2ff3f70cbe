"""Rough ways in which one photo's vessels may lie on another's."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from scipy import fft
from scipy.ndimage import maximum_filter

from avviewer.align.centerlines import Centerlines
from avviewer.align.warp import Warp
from avviewer.vessels.arrays import Floats

_WARP_REACH = 3  # disc diameters
_RADII = (0.7, 4.0)  # disc diameters from its center, between which vessels are compared
_TURNS = 240  # cells of a full turn. A step outward is as long as one around
_MOST_DISC_ERROR = 1.35  # the factor by which two discs may misjudge the magnification
_GUESSES = 3  # of each kind
_CELLS = 64  # across the larger field, when the shift is searched for
_TURNS_TRIED = np.radians(np.arange(-18, 19, 6))
_SCALES_TRIED = (0.8, 0.9, 1, 1.11, 1.25)


def around_discs(fixed: Centerlines, moving: Centerlines) -> Iterator[Warp]:
    """Disc on disc, at the turns and magnifications that fit best. In log-polar cells, both are shifts."""
    if fixed.center is None or moving.center is None:
        return
    step = 2 * np.pi / _TURNS
    rows, slack = int(np.log(_RADII[1] / _RADII[0]) / step), int(np.log(_MOST_DISC_ERROR) / step)
    pictures = []
    for lines, center in ((fixed, fixed.center), (moving, moving.center)):
        offsets = (lines.points - center) @ (1, 1j) / lines.unit_px
        logs = np.log(offsets / _RADII[0] + 1e-9) / step
        cells = np.column_stack([logs.imag % _TURNS, logs.real])
        outward = offsets / np.maximum(np.abs(offsets), 1e-9)
        pictures.append(_directions(cells, lines, outward, (rows + slack, _TURNS), rows))
    fit = _correlation(*pictures)
    fit[slack + 1 : -slack] = -np.inf
    for row, column in _peaks(fit):
        scale = np.exp(step * (row if row <= slack else row - len(fit))) * fixed.unit_px / moving.unit_px
        yield Warp.similar(moving.center, _WARP_REACH * moving.unit_px, fixed.center, step * column, scale)


def by_shifting(fixed: Centerlines, moving: Centerlines) -> Iterator[Warp]:
    """For a disc that is missing or wrong: the best shifts, for two upright photos of about the same field angle."""
    spans = [np.ptp(lines.outline, axis=0).max() for lines in (fixed, moving)]
    middles = [lines.outline.min(0) + np.ptp(lines.outline, axis=0) / 2 for lines in (fixed, moving)]
    cell_px, size = spans[0] / _CELLS, (2 * _CELLS, 2 * _CELLS)
    picture = _directions((fixed.points - middles[0]) / cell_px + _CELLS, fixed, 1, size, size[0])
    found = []
    for turn in _TURNS_TRIED.tolist():
        for scale in _SCALES_TRIED:
            warp = Warp.similar(
                middles[1], _WARP_REACH * moving.unit_px, np.zeros(2), turn, scale * spans[0] / spans[1]
            )
            other = _directions(warp(moving.points) / cell_px + _CELLS, moving, np.exp(-1j * turn), size, size[0])
            fit = _correlation(picture, other) / np.linalg.norm(other)
            shift = (np.array(np.unravel_index(fit.argmax(), size))[::-1] + _CELLS) % size - _CELLS
            found.append((fit.max(), middles[0] + shift * cell_px, turn, scale * spans[0] / spans[1]))
    for _, to, turn, scale in sorted(found, key=lambda each: -each[0])[:_GUESSES]:
        yield Warp.similar(middles[1], _WARP_REACH * moving.unit_px, to, turn, scale)


def _directions(
    cells: Floats, lines: Centerlines, against: Floats | complex, size: tuple[int, int], rows: int
) -> Floats:
    """The spectrum of a picture whose cells hold the vessels' widths and directions, less their broad trend."""
    values = lines.widths_px / lines.unit_px * (lines.normals @ (1, 1j) / against) ** 2
    column, row = np.floor(cells).astype(int).T
    inside = (row >= 0) & (row < rows) & (column >= 0) & (column < size[1])
    flat, values = (row * size[1] + column)[inside], values[inside]
    real, imaginary = (np.bincount(flat, part, size[0] * size[1]) for part in (values.real, values.imag))
    return fft.fft2((real + 1j * imaginary).astype(np.complex64).reshape(size)) * _band(size)


@cache
def _band(size: tuple[int, int]) -> Floats:
    """Blurs by under a cell, and takes off what all eyes have in common."""
    squares = 2 * np.pi**2 * (fft.fftfreq(size[0])[:, None] ** 2 + fft.fftfreq(size[1]) ** 2)
    return (np.exp(-squares * 0.6**2) - np.exp(-squares * 4**2)).astype(np.float32)


def _correlation(fixed: Floats, moving: Floats) -> Floats:
    return fft.ifft2(fixed * moving.conj()).real


def _peaks(fit: Floats) -> list[tuple[int, int]]:
    rows, columns = np.nonzero((fit == maximum_filter(fit, 5, mode="wrap")) & np.isfinite(fit))
    best = np.argsort(-fit[rows, columns], kind="stable")[:_GUESSES]
    return list(zip(rows[best].tolist(), columns[best].tolist(), strict=True))
