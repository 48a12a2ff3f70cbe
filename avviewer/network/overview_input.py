"""What the overview network sees and says. Training and inference share this."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from avviewer.photo.field import Frame, resize
from avviewer.vessels.arrays import Bytes, Floats

SIDE_PX = 256
CELL_PX = 8
_PEAK_CELLS = 2  # how far around its peak a landmark's probability is gathered


@dataclass(frozen=True, eq=False)
class Square:
    """A frame in the middle of a square. Positions in it run from -1 to 1."""

    layers: Bytes  # (4, side, side): red, green, blue, inside
    middle: Floats  # in frame pixels
    reach: float  # likewise

    def to_frame(self, position: Floats) -> Floats:
        return self.middle + position * self.reach

    def from_frame(self, point: Floats) -> Floats:
        return (point - self.middle) / self.reach


def square_of(frame: Frame, side_px: int) -> Square:
    height, width = frame.inside.shape
    side = max(height, width)
    top, left = (side - height) // 2, (side - width) // 2
    layers = np.zeros((side, side, 4), np.uint8)
    layers[top : top + height, left : left + width] = np.dstack([frame.rgb, frame.inside.view(np.uint8) * 255])
    middle = (side - 1) / 2 - np.array([left, top])
    return Square(np.ascontiguousarray(resize(layers, (side_px, side_px)).transpose(2, 0, 1)), middle, side / 2)


def peak(logits: Floats) -> tuple[Floats, float]:
    """A landmark's position and its probability, from the logits of each cell and, last, of "not in view"."""
    cells = SIDE_PX // CELL_PX
    chances = softmax(logits)[:-1].reshape(cells, cells)
    rows, columns = np.indices(chances.shape)
    row, column = np.unravel_index(chances.argmax(), chances.shape)
    near = chances * (np.maximum(abs(rows - row), abs(columns - column)) <= _PEAK_CELLS) + 1e-12
    position = np.array([np.average(columns, weights=near), np.average(rows, weights=near)])
    return (position + 0.5) * 2 / cells - 1, float(near.sum())
