"""Pieces and holes of a vessel mask. A tenth of it is set, so only those pixels are counted."""

from collections.abc import Iterator

import cv2
import numpy as np

from avviewer.vessels.arrays import Ints, Mask


def count_neighbors(lines: Mask) -> Ints:
    ones = lines.view(np.uint8)
    return cv2.boxFilter(ones, -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT) - ones


def pieces_of(mask: Mask) -> tuple[Ints, Ints]:
    """The flat indices of its pixels, and the piece that each is part of, counted from 1."""
    pixels = np.flatnonzero(mask)
    return pixels, cv2.connectedComponents(mask.view(np.uint8))[1].take(pixels)


def as_mask(pixels: Ints, shape: tuple[int, ...]) -> Mask:
    mask = np.zeros(shape, bool)
    mask.ravel()[pixels] = True
    return mask


def without_specks(mask: Mask, least_area_px: int) -> Mask:
    pixels, pieces = pieces_of(mask)
    return as_mask(pixels[np.bincount(pieces)[pieces] >= least_area_px], mask.shape)


def holes_in(mask: Mask) -> Iterator[tuple[Ints, float]]:
    """Each as the mask's pixels around it, and its area."""
    contours, hierarchy = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    for index, contour in enumerate(contours):
        if hierarchy[0, index, 3] >= 0:
            yield contour, cv2.contourArea(contour) - len(contour) / 2 + 1  # by Pick's theorem


def without_holes(mask: Mask, least_area_px: int) -> Mask:
    small = [contour for contour, area in holes_in(mask) if area < least_area_px]
    return mask | cv2.drawContours(np.zeros(mask.shape, np.uint8), small, -1, 1, cv2.FILLED).view(bool)
