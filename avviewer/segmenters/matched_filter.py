"""Rotating matched filter with piecewise threshold probing (Hatami and Goldbaum, section 3.2)."""

from collections import deque

import cv2
import numpy as np
from skimage.morphology import skeletonize

from avviewer.photo.contrast import shrink, split_lighting
from avviewer.photo.evidence import Evidence
from avviewer.photo.field import Field, Frame, frame_field
from avviewer.photo.masks import count_neighbors
from avviewer.vessels.arrays import Bytes, Floats, Ints, Mask

# The paper leaves these open, so they were tuned on STARE. Pixels are those of a field this wide.
_FIELD_PX = 650
_ANGLES = 12
# Thresholds are shares of the field: at 0.03, the strongest 3% of the response count.
_SEED_SHARE = 0.05
_PROBE_SHARES = np.arange(0.03, 0.145, 0.01)
_LEAST_SEED_PX, _LEAST_PIECE_PX, _LARGEST_PIECE_PX = 10, 60, 3000
_MOST_FRINGE = 0.3
_LEAST_PX_PER_BRANCH = 60
_REACH_PX = 100
_EDGE_SIGMA_PX = 0.6


def segment_by_matched_filter(rgb: Bytes, field: Field) -> Evidence:
    frame, inside, response = respond(rgb, field)
    return Evidence(frame, cv2.GaussianBlur(probe(response, inside).view(np.uint8) * 255, (0, 0), _EDGE_SIGMA_PX))


def respond(rgb: Bytes, field: Field) -> tuple[Frame, Mask, Floats]:
    """The frame, the part of it that is judged, and the filter's response."""
    frame = frame_field(rgb, field, _FIELD_PX)
    inside = shrink(frame.inside, 4)
    green = split_lighting(frame.rgb, inside, 10)[0][..., 1]
    # Only what is darker than its surroundings counts, or the edge of each exudate would respond.
    ground = cv2.medianBlur((green * 250 + 128).clip(0, 255).astype(np.uint8), 21).astype(np.float32)
    return frame, inside, filter_response(np.minimum(green - (ground - 128) / 250, 0))


def filter_response(green: Floats, sigma_px: float = 1.6, length_px: int = 11) -> Floats:
    """The strongest response to a dark line of Gaussian profile, over all directions."""
    y, x = np.mgrid[-8:9, -8:9]
    response = np.full(green.shape, -np.inf, np.float32)
    for angle in np.arange(_ANGLES) * np.pi / _ANGLES:
        across, along = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
        support = (np.abs(across) <= 4 * sigma_px) & (np.abs(along) <= length_px / 2)
        profile = -np.exp(-(across**2) / (2 * sigma_px**2))
        kernel = (profile - profile[support].mean()) * support / support.sum()
        np.maximum(response, cv2.filter2D(np.ascontiguousarray(green), -1, kernel), out=response)
    return response


def probe(response: Floats, inside: Mask) -> Mask:
    """Grow pieces of vessel from strong responses, lowering the threshold for each piece alone."""
    response = np.where(inside, response, -np.inf)
    thresholds = np.quantile(response[inside], 1 - _PROBE_SHARES)
    lines = skeletonize(response > np.quantile(response[inside], 1 - _SEED_SHARE))
    lines &= count_neighbors(lines) <= 2
    _, parts, stats, _ = cv2.connectedComponentsWithStats(lines.view(np.uint8))
    seeds = np.argwhere(_tips(lines) & (stats[parts, cv2.CC_STAT_AREA] >= _LEAST_SEED_PX))
    queue = deque(seeds[np.argsort(-response[tuple(seeds.T)])].tolist())
    pieces = np.zeros(response.shape, np.int32)
    count = 0
    while queue:
        y, x = queue.popleft()
        if pieces[y, x]:
            continue
        top, left = max(y - _REACH_PX, 0), max(x - _REACH_PX, 0)
        window = (slice(top, y + _REACH_PX), slice(left, x + _REACH_PX))
        piece = _grow(response[window], pieces[window], (x - left, y - top), thresholds)
        if piece is None:
            continue
        count += 1
        pieces[window][piece] = count
        for tip in np.argwhere(_tips(skeletonize(piece))) + np.array([top, left]):
            queue.extend(_best_free_neighbor(response, pieces, *tip))
    return pieces > 0


def _grow(response: Floats, pieces: Ints, seed: tuple[int, int], thresholds: Floats) -> Mask | None:
    """The largest region around the seed that still looks like one piece of vessel, if any."""
    best, bridges = None, False
    ring = np.ones((3, 3), np.uint8)
    for level, threshold in enumerate(thresholds[thresholds < response[seed[::-1]]]):
        filled = ((response > threshold) & (pieces == 0)).astype(np.uint8)
        size, _, _, (left, top, width, height) = cv2.floodFill(filled, None, seed, (2,), flags=8)
        box = (slice(max(top - 1, 0), top + height + 1), slice(max(left - 1, 0), left + width + 1))
        region = filled[box] == 2
        border = pieces[box][cv2.dilate(region.view(np.uint8), ring) > region]
        if size > _LEAST_PIECE_PX and level > 0:
            branches = np.count_nonzero(_tips(skeletonize(region))) - 2
            fringe = np.count_nonzero(border) / size
            if size > _LARGEST_PIECE_PX or fringe > _MOST_FRINGE or size < _LEAST_PX_PER_BRANCH * branches:
                break
        best = filled == 2
        bridges = len(np.unique(border[border > 0])) > 1
    return best if best is not None and (bridges or best.sum() >= _LEAST_PIECE_PX) else None


def _tips(lines: Mask) -> Mask:
    return lines & (count_neighbors(lines) == 1)


def _best_free_neighbor(response: Floats, pieces: Ints, y: int, x: int) -> list[list[int]]:
    top, left = max(y - 3, 0), max(x - 3, 0)
    window = (slice(top, y + 4), slice(left, x + 4))
    free = np.where(pieces[window] == 0, response[window], -np.inf)
    row, column = np.unravel_index(free.argmax(), free.shape)
    return [[int(top + row), int(left + column)]] if np.isfinite(free.max()) else []
