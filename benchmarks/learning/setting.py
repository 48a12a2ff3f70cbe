"""What the benchmarks of learning share: a camera that is new to the base model, its grader, and the scores."""

import argparse
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from avviewer.analysis.model import Model, read_model, shipped_model, write_model
from avviewer.analysis.propose import Proposer
from avviewer.formats.data_set import Item, read_data_set
from avviewer.jobs.progress import quietly
from avviewer.jobs.workers import use_one_thread
from avviewer.photo.field import find_field
from avviewer.photo.read import read_photo
from avviewer.study.settings import LEARNING_MINUTES
from avviewer.tracing.guide import Guide
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.label_image import ARTERY, CROSSING, UNDECIDED, VEIN, label_image
from avviewer.vessels.vessel_map import VesselMap
from benchmarks.common import before_late_set
from benchmarks.grading.faults import Experts, Kind
from benchmarks.grading.grader import Grader, Work
from benchmarks.grading.hand import Hand
from training.classifiers import build_ensemble
from training.public_data import LATE_SET, SETS_WITH_LABELS

LEAST_SCORED = 10  # patients
OVERLOOKED = 0.1  # of the faults
# From red, green and blue to those of a camera whose red and green filters overlap widely.
_PALE = np.array([[0.4, 0.6, 0.5], [0.6, 0.4, 0.5], [0, 0, 0]], np.float32)


class Score(NamedTuple):
    """As the independent scorer counts them."""

    swapped: float
    missed: float
    false: float
    av_errors: float  # in percent
    artery_dice: float
    vein_dice: float

    @property
    def mends(self) -> float:
        return self.swapped + self.missed + self.false

    def cells(self) -> list[str]:
        counts = (self.mends, self.swapped, self.missed, self.false)
        return [*(f"{each:.1f}" for each in counts), f"{self.av_errors:.2f}%", *(f"{each:.3f}" for each in self[-2:])]


SCORES = ["Mends", "Swapped", "Missed", "False", "A/V errors", "Artery Dice", "Vein Dice"]


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data_set", type=Path, help="a folder with images/ and av/")
    parser.add_argument("--pale", action="store_true", help="simulate a camera that hardly parts red from green")
    parser.add_argument("--minutes", type=float, default=LEARNING_MINUTES, help="for each time that it learns")
    parser.add_argument("--work", type=Path, default=Path("build"), help="for the base model and simulated photos")
    use_one_thread()
    return parser


def base_model(given: argparse.Namespace) -> Model:
    """The shipped one, but for the set that it learned last: neither network nor ensemble may have seen that."""
    if given.data_set.name != LATE_SET:
        return shipped_model()
    network, path = before_late_set(), given.work / f"before-{LATE_SET}.avmodel"
    if not path.exists():
        given.work.mkdir(parents=True, exist_ok=True)
        others = [name for name in SETS_WITH_LABELS if name != LATE_SET]
        ensemble = build_ensemble(given.data_set.parent, network.network_weights, quietly, others)
        write_model(replace(network, ensemble=ensemble), path)
    return read_model(path)


def camera_items(given: argparse.Namespace) -> list[Item]:
    items = [item for item in read_data_set(given.data_set) if item.labels]
    if not given.pale:
        return items
    (folder := given.work / f"pale-{given.data_set.name}").mkdir(parents=True, exist_ok=True)
    pale = [replace(item, photo=folder / f"{item.photo.stem}.png") for item in items]
    for item, copy in zip(items, pale, strict=True):
        if not copy.photo.exists():
            Image.fromarray((read_photo(item.photo).rgb @ _PALE).astype(np.uint8)).save(copy.photo, compress_level=1)
    return pale


def split(items: Sequence[Item], most_taught: int, order: int) -> tuple[list[Item], list[Item]]:
    """The photos to learn from, and those of other patients to score. Order 0 is the data set's own."""
    items = random.Random(order).sample(items, len(items)) if order else list(items)
    for count in range(min(most_taught, len(items)), 0, -1):
        taught = {item.patient or item.photo for item in items[:count]}
        others = [item for item in items if (item.patient or item.photo) not in taught]
        if len({item.patient or item.photo for item in others}) >= LEAST_SCORED:
            return items[:count], others
    raise SystemExit(f"The data set needs label maps of more than {LEAST_SCORED} patients.")


def corrected(item: Item, rgb: Bytes, vessels: VesselMap, model: Model, seed: int, overlooked: float) -> Work:
    field, chance = find_field(rgb), np.random.default_rng(seed)
    experts = Experts(item.read_labels(rgb.shape), field)
    guide, hand = Guide(rgb, field, model.evidence(rgb, field)), Hand(experts.field_px, chance)
    grader = Grader(vessels, experts, guide, hand, item.disc or vessels.disc)
    grader.go_through_list()
    grader.look_over(list(Kind), lambda: chance.random() >= overlooked)
    return grader.work


def scores(models: Sequence[Model], items: Sequence[Item]) -> list[Score]:
    """Each model's mean. Models on one network share its run."""
    rows = []
    for item in items:
        rgb = read_photo(item.photo).rgb
        field = find_field(rgb)
        experts = Experts(item.read_labels(rgb.shape), field)
        responses = {key: each.network.respond(rgb, field) for key, each in {m.basis: m for m in models}.items()}
        maps = (
            Proposer(each).from_seen(rgb, field, responses[each.basis].evidence(each.thresholds)) for each in models
        )
        rows.append([score(vessels, experts) for vessels in maps])
    return [Score(*means) for means in np.mean(rows, 0).tolist()]


def score(vessels: VesselMap, experts: Experts) -> Score:
    counts = Counter(fault.kind for fault in experts.stretches(vessels, exactly=True))
    own, true = label_image(vessels.size, vessels.segments.values()) * experts.inside, experts.flags
    right = [np.mean(own[(true == flag) & (own > 0)] & CROSSING == flag) for flag in (ARTERY, VEIN)]
    masks = (((own & flag > 0) & (true != UNDECIDED), true & flag > 0) for flag in (ARTERY, VEIN))
    dice = [2 * (one & other).sum() / (one.sum() + other.sum()) for one, other in masks]
    return Score(counts[Kind.SWAPPED], counts[Kind.MISSED], counts[Kind.FALSE], 100 * (1 - np.mean(right)), *dice)
