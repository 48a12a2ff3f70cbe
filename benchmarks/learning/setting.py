"""What the benchmarks of learning share: a camera that is new to the base model, its grader, and the scores."""

import argparse
import random
import re
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from avviewer.analysis.model import Model, earlier_shipped_model, shipped_model
from avviewer.analysis.propose import Proposer
from avviewer.editing.edges import ChooseOutline, Outlines
from avviewer.formats.data_set import Item, read_data_set
from avviewer.jobs.workers import usable_cores, use_one_thread
from avviewer.photo.field import find_field
from avviewer.photo.read import read_photo
from avviewer.tracing.guide import Guide
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.change import Change
from avviewer.vessels.label_image import ARTERY, VEIN, flags_of
from avviewer.vessels.vessel_map import VesselMap
from benchmarks.grading.faults import Experts, Kind
from benchmarks.grading.grader import Grader
from benchmarks.grading.hand import Hand
from benchmarks.scoring.maps import av_accuracy, class_dice

OVERLOOKED = 0.1  # of the faults
UNSEEN_BY_EARLIER = ("chase", "ravir")  # the network of 0.2.0 never saw their arteries and veins
_EDGE_PERCENTS = range(60, 141, 10)


class Score(NamedTuple):
    wrong_area: float
    av_errors: float
    swapped: float  # stretches

    def cells(self, base: "Score") -> list[str]:
        texts = f"{self.wrong_area:.3f}", f"{self.av_errors:.2%}", f"{self.swapped:.1f}"
        return [
            text if self is base else f"{text} ({own / other - 1:+.0%})"
            for text, own, other in zip(texts, self, base, strict=True)
        ]


SCORES = ["Wrong area", "A/V errors", "Swapped stretches"]


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data_set", type=Path, help="a folder with images/ and av/")
    use_one_thread()
    return parser


def base_model(data_set: Path) -> Model:
    return earlier_shipped_model() if data_set.resolve().name in UNSEEN_BY_EARLIER else shipped_model()


def split(data_set: Path, most_taught: int = 10, order: int = 0) -> tuple[list[Item], list[Item]]:
    """The photos to learn from, and those of the other patients to score: a third of them at least.

    Order 0 deals the patients in turn, since a set's later maps may be drawn in another style.
    """
    patients = defaultdict(list)
    for item in (each for each in read_data_set(data_set) if each.labels):
        # CHASE_DB1 has no table, and names both eyes of a child alike but for L and R.
        code = item.patient or re.sub(r"(?<=\d)[LR]$", "", item.photo.stem)
        patients[code].append(replace(item, details=item.details._replace(patient=code)))
    groups = list(patients.values())
    groups = random.Random(order).sample(groups, len(groups)) if order else groups[::2] + groups[1::2]
    count = max(n for n in range(2 * len(groups) // 3 + 1) if sum(map(len, groups[:n])) <= most_taught)
    return [each for group in groups[:count] for each in group], [each for group in groups[count:] for each in group]


def corrected(item: Item, rgb: Bytes, vessels: VesselMap, model: Model, seed: int) -> list[Change]:
    """A grader's edits. They go through the list, look over the map, and move the Width slider until it looks best."""
    field, chance = find_field(rgb), np.random.default_rng(seed)
    experts = Experts(item.read_labels(rgb.shape), field.mask(rgb.shape))
    guide, hand = Guide(rgb, field, model.evidence(rgb, field)), Hand(experts.field_px, chance)
    grader = Grader(vessels, experts, guide, hand, item.disc or vessels.disc)
    grader.go_through_list()
    grader.look_over(list(Kind), lambda: chance.random() >= OVERLOOKED)
    mended = grader.work.vessels
    outlines = Outlines(mended, None, False)
    edges = (ChooseOutline(outlines, percent).change(mended) for percent in _EDGE_PERCENTS)
    return [*grader.work.changes, min(edges, key=lambda each: _wrong_area(flags_of(each.applied_to(mended)), experts))]


def scores(proposers: Sequence[Proposer], items: Sequence[Item]) -> list[Score]:
    """Each one's mean."""

    def of_photo(item: Item) -> list[Score]:
        rgb = read_photo(item.photo).rgb
        experts = Experts(item.read_labels(rgb.shape), find_field(rgb).mask(rgb.shape))
        return [score(propose(rgb), experts) for propose in proposers]

    with ThreadPoolExecutor(usable_cores()) as pool:
        return [Score(*means) for means in np.mean(list(pool.map(of_photo, items)), 0).tolist()]


def score(vessels: VesselMap, experts: Experts) -> Score:
    own = experts.in_view(vessels)
    swapped = sum(fault.kind is Kind.SWAPPED for fault in experts.stretches(vessels))
    return Score(_wrong_area(own, experts), 1 - av_accuracy(own, experts.flags), swapped)


def _wrong_area(own: Bytes, experts: Experts) -> float:
    return 2 - sum(class_dice(own, experts.flags, flag) for flag in (ARTERY, VEIN))
