"""Read a picture between its pixels."""

import cv2
import numpy as np

from avviewer.vessels.arrays import Floats

_ROW = 4096  # OpenCV takes maps of at most 32,767 rows and columns


def sample(picture: Floats, points: Floats) -> Floats:
    """Bilinear values at (..., 2) points given as x, y. Beyond its border the picture is continued."""
    flat = points.reshape(-1, 2).astype(np.float32)
    count = len(flat)
    padded = np.pad(flat, ((0, _ROW - count % _ROW), (0, 0))).reshape(-1, _ROW, 2)
    values = cv2.remap(picture, padded, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    result: Floats = values.reshape(-1, *picture.shape[2:])[:count].reshape(points.shape[:-1] + picture.shape[2:])
    return result
