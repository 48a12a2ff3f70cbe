"""Windows on the centerlines of labeled vessels, and what is computed of each without looking at any other."""

from dataclasses import dataclass

import numpy as np

from avviewer.analysis.model import shipped_network
from avviewer.analysis.propose import describe
from avviewer.classify.features import FIELD_PX
from avviewer.formats.data_set import Item
from avviewer.photo.field import find_field, frame_field
from avviewer.photo.lbp import cell_histograms, plain_histograms, window_codes
from avviewer.photo.read import read_photo
from avviewer.photo.sample import sample
from avviewer.tracing.from_labels import segments_from_labels
from avviewer.vessels.arrays import Floats, Ints, Mask
from avviewer.vessels.disc import Disc
from avviewer.vessels.segment import Label
from avviewer.vessels.vessel_map import GRID_PX

SIDE = 16
_SCALES = (0.5, 1, 2)
_SHORTEST_PX = 30  # the paper's 50, at its 1,300 pixels
_WINDOWS_A_SEGMENT = 5  # more would raise the figures of shuffled folds
_LUMA = np.array([0.299, 0.587, 0.114])


@dataclass(frozen=True, eq=False)
class WindowSamples:
    """One row for each window."""

    inputs: dict[str, Floats]
    is_artery: Mask
    segment: Ints


def take_samples(item: Item, segments: int, seed: int) -> WindowSamples | None:
    """From up to `segments` of the label map's segments. None if it has no long one."""
    rgb, random = read_photo(item.photo).rgb, np.random.default_rng(seed)
    field = find_field(rgb)
    frame, evidence = frame_field(rgb, field, FIELD_PX), shipped_network()(rgb, field)
    traced = segments_from_labels(item.read_labels(rgb.shape), frame_field(rgb, field, GRID_PX))
    long = [
        at for at, each in enumerate(traced) if each.label.decided and each.shape.length * frame.scale > _SHORTEST_PX
    ]
    if not long:
        return None
    chosen = np.repeat(random.permutation(long)[:segments], _WINDOWS_A_SEGMENT)
    # The paper takes a window at each centerline pixel. A few neighboring ones keep that overlap at a bearable cost.
    steps = np.resize(np.arange(_WINDOWS_A_SEGMENT) - (_WINDOWS_A_SEGMENT - 1) / 2, len(chosen))[:, None] / frame.scale
    middles = [(traced[at].shape, len(traced[at].shape.centerline) // 2) for at in chosen]
    along = np.array([shape.normals[middle, ::-1] * (1, -1) for shape, middle in middles])
    points = np.array([shape.centerline[middle] for shape, middle in middles]) + steps * along

    ticks = np.arange(SIDE + 2) - (SIDE + 1) / 2
    lattice, picture = np.stack(np.meshgrid(ticks, ticks), -1), frame.rgb.astype(np.float32)
    windows = {step: sample(picture, frame.from_photo(points)[:, None, None] + step * lattice) for step in _SCALES}
    grays = {step: np.rint(window @ _LUMA).astype(int) for step, window in windows.items()}
    codes = {step: window_codes(gray) for step, gray in grays.items()}
    # The multiscale pyramid's three nested windows, and the spatial pyramid's finer cells of the middle one.
    pyramid = [cell_histograms(each, 1) for each in codes.values()] + [cell_histograms(codes[1], 2)]
    lbp = np.hstack([level.reshape(len(points), -1) for level in pyramid])
    colors = windows[1][:, 1:-1, 1:-1]
    middle, whole = (
        colors[:, SIDE // 2 - 1 : SIDE // 2 + 1, SIDE // 2 - 1 : SIDE // 2 + 1].mean((1, 2)),
        colors.mean((1, 2)),
    )
    inputs = {
        "rgb": colors.reshape(len(points), SIDE // 2, 2, SIDE // 2, 2, 3).mean((2, 4)).reshape(len(points), -1),
        "lbp": plain_histograms(grays[1]),
        "multiscale": lbp,
        "color": np.hstack([lbp, middle, whole, colors.std((1, 2)), np.log((middle + 1) / (whole + 1))]),
        "position": np.hstack([lbp, _position(points, item.disc or evidence.disc, field.outline.mean(0))]),
        # Without the network's evidence: it has learned the public photos by heart.
        "product": describe(rgb, field, evidence, [each.shape for each in traced]).appearance[chosen],
    }
    return WindowSamples(inputs, np.array([traced[at].label is Label.ARTERY for at in chosen]), chosen)


def _position(points: Floats, disc: Disc | None, middle: Floats) -> Floats:
    """In disc diameters: toward the field's middle, downward, and the distance. Zero without a disc."""
    if disc is None:
        return np.zeros((len(points), 3))
    offsets = (points - (disc.x, disc.y)) / disc.diameter * (1 if middle[0] > disc.x else -1, 1)
    return np.column_stack([offsets, np.hypot(*offsets.T)])
