"""The public photos as examples. They are made once and kept in small files, from which a GPU can start at once."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from avviewer.analysis.model import earlier_shipped_model
from avviewer.analysis.propose import Proposer
from avviewer.formats.data_set import Item
from avviewer.jobs.progress import Progress
from avviewer.jobs.workers import run_locally, usable_cores
from avviewer.network.inputs import FIELD_PX, Levels
from avviewer.network.training.examples import Example, Layer, Sampling, make_example
from avviewer.photo.field import find_field, frame_field
from avviewer.photo.read import read_photo
from avviewer.vessels.arrays import Bytes, Floats
from avviewer.vessels.label_image import UNDECIDED
from training import public_data
from training.public_data import SETS, PublicSet, training_items, validation_items
from training.vessels import model_labels

TRAINING, VALIDATION = "training", "validation"
_MOST_TO_VALIDATE = 10  # photos of a set
_LEVEL = 17  # labels are stored in sixteen levels, which compress better
_JPEG = [cv2.IMWRITE_JPEG_QUALITY, 96, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]


def prepare_examples(data: Path, folder: Path, progress: Progress) -> None:
    """Write those that `folder` lacks, and remove those that no longer belong to their side of the split."""
    eyes = defaultdict[tuple[Path, str], list[Item]](list)
    for name in SETS:
        for item in training_items(data, name):
            eye = item.details.patient + item.details.eye if item.details.visit else item.photo.stem
            eyes[folder / TRAINING / name, eye].append(item)
        labeled = [item for item in validation_items(data, name) if item.labels or item.disc]
        for item in labeled[:_MOST_TO_VALIDATE]:
            eyes[folder / VALIDATION / name, item.photo.stem].append(item)
    wanted = {_path(own, item) for (own, _), items in eyes.items() for item in items}
    for stray in set(folder.glob("*/*/*.npz")) - wanted:
        stray.unlink()
    tasks = [(own, items) for (own, _), items in eyes.items() if not _path(own, items[-1]).exists()]
    for done, ((_, items), written) in enumerate(run_locally(_write_eye, tasks, usable_cores()), 1):
        if not written:
            raise RuntimeError(f"no example could be made of {items[0].photo}")
        progress(done / len(tasks))


def read_examples(folder: Path) -> dict[str, list[Example]]:
    """By set. `folder` is that of the training or of the validation."""
    with ThreadPoolExecutor(usable_cores()) as threads:
        return {
            name: list(threads.map(partial(_read, Sampling(own.zooms, own.share / len(paths), own.style)), paths))
            for name, own in SETS.items()
            if (paths := sorted((folder / name).glob("*.npz")))
        }


def fingerprint(examples: Sequence[Example]) -> str:
    """Of their photos, their labels and how they are drawn."""
    digest = hashlib.sha256()
    for each in examples:
        digest.update(each.layers.data)
        digest.update(repr((each.sampling, each.rough_disc, *map(_listed, (each.disc, each.spots)))).encode())
    return digest.hexdigest()[:16]


def _listed(values: Floats | None) -> object:
    return values if values is None else values.tolist()


def _path(folder: Path, item: Item) -> Path:
    return folder / f"{item.photo.stem}.npz"


def _write_eye(task: tuple[Path, Sequence[Item]]) -> bool:
    folder, items = task
    folder.mkdir(parents=True, exist_ok=True)
    photos = [read_photo(item.photo).rgb for item in items]
    if folder.parent.name == VALIDATION:
        (item,), (rgb,) = items, photos
        frame = frame_field(rgb, find_field(rgb), FIELD_PX)
        examples = [make_example(rgb, frame, _given_labels(item, rgb), item.disc)]
    else:
        examples = _training_examples(items, photos, SETS[folder.name])
    for item, example in zip(items, examples, strict=True):
        _write(example, _path(folder, item))
    return True


def _given_labels(item: Item, rgb: Bytes) -> Bytes | None:
    if not public_data.has_vessel_mask(item):
        return None
    flags = item.read_labels(rgb.shape) if item.labels else np.zeros(rgb.shape[:2], np.uint8)
    return np.where(flags > 0, flags, np.uint8(UNDECIDED)) * public_data.vessel_mask(item, rgb.shape)


def _training_examples(visits: Sequence[Item], photos: Sequence[Bytes], own: PublicSet) -> list[Example]:
    fields = [find_field(rgb) for rgb in photos]
    labeler = earlier_shipped_model()
    seen = list(map(labeler.evidence, photos, fields))
    maps = list(map(Proposer(labeler).from_seen, photos, fields, seen, [item.disc for item in visits]))
    examples = []
    for item, rgb, evidence, vessels, odds in zip(
        visits, photos, seen, maps, model_labels.pooled_odds(maps), strict=True
    ):
        example = make_example(rgb, evidence.frame, _given_labels(item, rgb), vessels.disc)
        example.rough_disc = item.disc is None
        if own.infrared and example.disc is not None:
            x, y, diameter = example.disc
            cv2.circle(example.layers[Layer.KNOWN], (round(2 * x), round(2 * y)), round(1.15 * diameter), 0, -1)
        model_labels.fill_in_vessels(example, evidence)
        if not item.labels:
            model_labels.fill_in_classes(example, evidence, vessels, odds)
        elif own.no_crossings:
            model_labels.fill_in_crossings(example, evidence)
        examples.append(example)
    return examples


def _write(example: Example, path: Path) -> None:
    labels = (example.layers[Layer.INSIDE :] + np.uint16(_LEVEL // 2)) // _LEVEL
    arrays = {
        "photo": cv2.imencode(".jpg", cv2.merge(list(example.layers[Layer.BLUE :: -1])), _JPEG)[1],
        "labels": labels.astype(np.uint8),
        "levels": np.append(example.levels.contrast, example.levels.brightness),
        "rough_disc": example.rough_disc,
        "disc": example.disc,
        "spots": example.spots,
    }
    with (unfinished := path.with_suffix(".partial")).open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **{k: v for k, v in arrays.items() if v is not None})
    unfinished.replace(path)


def _read(sampling: Sampling, path: Path) -> Example:
    with np.load(path, allow_pickle=False) as stored:
        photo = cv2.imdecode(stored["photo"], cv2.IMREAD_COLOR_RGB).transpose(2, 0, 1)
        layers = np.ascontiguousarray(np.concatenate([photo, stored["labels"] * _LEVEL]))
        levels = Levels(stored["levels"][:3], float(stored["levels"][3]))
        return Example(levels, layers, stored.get("disc"), sampling, stored.get("spots"), bool(stored["rough_disc"]))
