"""Train the shipped wall finder on the public data. This needs the extra `train`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from avviewer.analysis.model import shipped_model
from avviewer.analysis.propose import Proposer
from avviewer.assets import asset
from avviewer.formats.data_set import read_data_set
from avviewer.jobs.progress import Progress, counted, part
from avviewer.measure.widths.half_depth import half_depth_shapes
from avviewer.measure.widths.wall_finder import CONTEXT_SIGMA, OFFSETS, WEIGHTS
from avviewer.network.weights import Weights, write_weights
from avviewer.photo.read import read_photo
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.segment import Label
from avviewer.vessels.vessel_map import VesselMap
from training.public_data import training_items
from training.walls.lessons import StripStore, copy_lessons, known_lessons
from training.walls.pictures import drawn_vessels, spoiled
from training.walls.train import Curriculum, Lesson, train_walls

_STEPS, _DRAWINGS, _COPIES = 9000, 1500, 3
_EVERY = {"mexico-repeats": 1, "hrf": 4, "gave": 2, "drive-training": 2}  # of each set's training photos
_RIDB_EYES = ".*_[1-6]$"  # the other four are never trained on
_SHARP_SHARE = 0.6  # of a set's photos: on these the half-depth widths are trusted
_LOCAL_BLUR_SHARE = 0.3  # of the copies: they are told the original's blur, as if only a part were out of focus
_THIN, _WIDE = 0.0042, 0.008  # of the field's diameter. Three in four thin vessels are left out; wide ones count fully
_RESOLVED_PX = 5  # narrower drawn vessels count less


class ProposedPhoto(NamedTuple):
    rgb: Bytes
    vessels: VesselMap


def rebuild_walls(data: Path, steps: int | None, progress: Progress) -> None:
    propose = Proposer(shipped_model())
    sets = [training_items(data, name)[::every] for name, every in _EVERY.items()]
    sets.append([item for item in read_data_set(data / "ridb") if re.match(_RIDB_EYES, item.photo.stem)])
    photos = [
        [ProposedPhoto(rgb, propose(rgb)) for rgb in (read_photo(item.photo).rgb for item in items)]
        for items in counted(sets, part(progress, 0, 0.4))
    ]
    write_weights(train_wall_finder(photos, _DRAWINGS, steps or _STEPS, part(progress, 0.4, 1)), asset(WEIGHTS))


def train_wall_finder(
    sets: Sequence[Sequence[ProposedPhoto]], drawings: int, steps: int, progress: Progress
) -> Weights:
    random, store = np.random.default_rng(0), StripStore()
    scale: list[Lesson] = []
    copies: list[Lesson] = []
    for photos in sets:
        sharp_px = np.quantile([photo.vessels.blur_px for photo in photos], _SHARP_SHARE)
        repeats = max(map(len, sets)) // len(photos)  # so that each camera has the same say in the scale
        for photo in photos:
            known, copied = _real_lessons(photo, store, random)
            if photo.vessels.blur_px <= sharp_px:
                scale += known * repeats
            copies += copied
    textures = [photo.rgb for photos in sets for photo in photos]
    drawn = list(_drawn_lessons((textures[k] for k in random.integers(len(textures), size=drawings)), store, random))
    # The half-depth widths count mostly as a group's mean, so that the finder takes their scale but not their faults.
    courses = [
        Curriculum(drawn, 4, (1, 1.5, 0)),
        Curriculum(scale, 3, (0.1, 0.2, 1.5)),
        Curriculum(copies, 3, (0.5, 1.2, 2)),
    ]
    return train_walls(store.strips(), courses, OFFSETS, CONTEXT_SIGMA, steps, lambda step: progress(step / steps))


def _real_lessons(
    photo: ProposedPhoto, store: StripStore, random: np.random.Generator
) -> tuple[list[Lesson], list[Lesson]]:
    """On its half-depth widths, and on its copies. Arteries and veins are apart, lest their errors cancel."""
    rgb, vessels = photo
    field_px = float(np.ptp(vessels.field_outline, axis=0).max())
    segments = list(vessels.segments.values())
    shapes = half_depth_shapes(rgb, [each.shape for each in segments], vessels.blur_px)
    kept = [index for index, shape in enumerate(shapes) if shape.width > _THIN * field_px or index % 4 == 0]
    shapes = [shapes[index] for index in kept]
    view = store.add(rgb, shapes)
    copies = [
        store.add(spoiled(rgb, field_px, random), shapes, view.blur_px if random.random() < _LOCAL_BLUR_SHARE else 0)
        for _ in range(_COPIES)
    ]
    weights = np.minimum(view.sections.widths / (_WIDE * field_px), 1.3) ** 2
    known, copied = [], []
    for label in (Label.ARTERY, Label.VEIN):
        own = weights * np.array([segments[index].label is label for index in kept])[view.sections.owners]
        known += known_lessons(view, own * ~view.crowded)
        copied += [lesson for copy in copies for lesson in copy_lessons(view, copy, own)]
    return known, copied


def _drawn_lessons(textures: Iterable[Bytes], store: StripStore, random: np.random.Generator) -> Iterator[Lesson]:
    for texture in textures:
        view = store.add(*drawn_vessels(texture, random))
        yield from known_lessons(view, np.minimum(view.sections.widths / _RESOLVED_PX, 1))
