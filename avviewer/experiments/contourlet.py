"""Enhancement in the nonsubsampled contourlet domain: bands of scale, each split by direction."""

import numpy as np

from avviewer.vessels.arrays import Floats

_DIRECTIONS = (8, 8, 4, 4)  # from the finest band on
_NOISE_DEVIATIONS, _STRONG_DEVIATIONS, _EXPONENT = 3, 30, 0.5


def subband_filters(shape: tuple[int, ...]) -> list[Floats]:
    """Windows on the spectrum that sum to one: an octave pyramid, cut into wedges. The low pass comes last."""
    down, across = np.meshgrid(np.fft.fftfreq(shape[0]), np.fft.rfftfreq(shape[1]), indexing="ij")
    octave, angle = -np.log2(2 * np.hypot(down, across) + 1e-9), np.arctan2(down, across)
    filters, above = [], np.ones(octave.shape)
    for level, count in enumerate(_DIRECTIONS):
        below = np.sin(np.pi / 2 * (octave - level - 0.5).clip(0, 1)) ** 2
        for direction in range(count):
            turn = (angle * count / np.pi - direction + count / 2) % count - count / 2
            filters.append((above - below) * np.cos(np.pi / 2 * turn.clip(-1, 1)) ** 2)
        above = below
    return [*filters, above]


def enhance_by_contourlet(gray: Floats, noise: float) -> Floats:
    """Amplify the coefficients that stand out of the noise but are weak. `noise` is a pixel's deviation."""
    spectrum, (*bands, low) = np.fft.rfft2(gray), subband_filters(gray.shape)
    result = np.fft.irfft2(spectrum * low, gray.shape)
    for band in bands:
        coefficients = np.fft.irfft2(spectrum * band, gray.shape)
        size = np.abs(coefficients) / (noise * np.sqrt(np.mean(band**2)) + 1e-9)
        gain = (_STRONG_DEVIATIONS / size.clip(2 * _NOISE_DEVIATIONS, _STRONG_DEVIATIONS)) ** _EXPONENT
        result += coefficients * (1 + (gain - 1) * (size / _NOISE_DEVIATIONS - 1).clip(0, 1))
    return result
