"""Names for the kinds of array that pass between packages, and quick medians."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# These names document the element type. They do not enforce it.
Bytes = NDArray[Any]  # uint8: a picture, (height, width) or (height, width, 3)
Mask = NDArray[Any]  # bool
Floats = NDArray[Any]
Complexes = NDArray[Any]  # points as x + iy
Ints = NDArray[Any]


def median(values: Floats) -> float:
    """Of a short row without NaN. `np.median` takes ten times as long, and each segment needs several."""
    ordered, middle = np.sort(values), len(values) // 2
    return float((ordered[middle] + ordered[~middle]) / 2)


def running_median(values: Floats, size: int) -> Floats:
    """Of an odd `size`, mirrored at the ends. On a short row, SciPy's filter takes five times as long."""
    count = len(values)
    places = (np.arange(count)[:, None] + np.arange(size) - size // 2) % (2 * count)
    return np.sort(values[np.minimum(places, 2 * count - 1 - places)])[:, size // 2]
