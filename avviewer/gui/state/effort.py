"""How long a grader has worked on a photo, and what of it they have seen up close."""

import time

import cv2
import numpy as np

from avviewer.drawing.viewport import Viewport
from avviewer.study.remarks import Remarks
from avviewer.vessels.arrays import Bytes

_CELLS = 48
_LONGEST_PAUSE_S = 30  # beyond it, the grader has probably left the desk
_CLOSE = 1700  # screen units that the photo's longer side spans when it is seen up close


class Effort:
    def __init__(self, remarks: Remarks) -> None:
        self._seconds, self._last = remarks.seconds, time.monotonic()
        bits = np.unpackbits(np.frombuffer(remarks.seen, np.uint8), count=_CELLS**2) if remarks.seen else None
        self._seen = np.zeros((_CELLS, _CELLS), np.uint8) if bits is None else bits.reshape(_CELLS, _CELLS)
        self.active = False

    def tick(self) -> None:
        """Call this at each sign of life."""
        now = time.monotonic()
        self._seconds += min(now - self._last, _LONGEST_PAUSE_S)
        self._last, self.active = now, True

    def see(self, viewport: Viewport, size: tuple[int, int]) -> None:
        if viewport.zoom * max(size) >= _CLOSE:
            corners = viewport.to_photo(np.array([[0, 0], [viewport.width, viewport.height]]))
            (left, top), (right, bottom) = np.rint(corners / size[::-1] * _CELLS).clip(0, _CELLS).astype(int)
            self._seen[top:bottom, left:right] = 1

    def added_to(self, remarks: Remarks) -> Remarks:
        return remarks._replace(seconds=self._seconds, seen=np.packbits(self._seen).tobytes())

    def shade(self, viewport: Viewport, size: tuple[int, int]) -> Bytes:
        """Premultiplied RGBA that veils what has not been seen up close."""
        cell = np.array(size[::-1]) / _CELLS
        scale, offset = cell * viewport.zoom * viewport.ratio, viewport.to_screen(cell / 2 - 0.5) * viewport.ratio
        veil = (1 - self._seen[..., None]) * np.array([20, 20, 45, 150], np.uint8)
        return cv2.warpAffine(
            veil, np.column_stack([np.diag(scale), offset]), viewport.device_size, flags=cv2.INTER_NEAREST
        )
