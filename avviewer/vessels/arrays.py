"""Names for the kinds of array that pass between packages."""

from typing import Any

from numpy.typing import NDArray

# These names document the element type. They do not enforce it.
Bytes = NDArray[Any]  # uint8: a picture, (height, width) or (height, width, 3)
Mask = NDArray[Any]  # bool
Floats = NDArray[Any]
Complexes = NDArray[Any]  # points as x + iy
Ints = NDArray[Any]
