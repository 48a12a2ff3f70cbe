import json
from collections import Counter
from pathlib import Path

import numpy as np

from avviewer.analysis.propose import Proposer, map_from_labels
from avviewer.photo.field import find_field
from avviewer.photo.read import read_photo
from avviewer.tracing.guide import Guide
from avviewer.vessels.disc import Disc
from avviewer.vessels.vessel_map import VesselMap
from benchmarks import grading
from benchmarks.common import given_data_set, print_table
from benchmarks.grading.drawing import redrawn
from benchmarks.grading.faults import Experts, Fault, Kind
from benchmarks.grading.grader import Grader, lies_along
from benchmarks.grading.hand import Hand
from benchmarks.learning.setting import UNSEEN_BY_EARLIER, base_model

_NOTICED = 1 / 3  # of the faults that the list does not lead to
_FIRST_ITEMS = 25


def main() -> None:
    title, items = given_data_set(grading.__doc__)
    proposer = Proposer(base_model(Path(title)))
    rows, tools, found, fits = [], Counter[str](), [], []
    for seed, item in enumerate(items):
        rgb, chance = read_photo(item.photo).rgb, np.random.default_rng(seed)
        field, flags = find_field(rgb), item.read_labels(rgb.shape)
        experts, whole = Experts(flags, field.mask(rgb.shape)), map_from_labels(rgb, flags, item.disc)
        guide, hand = Guide(rgb, field, proposer.model.evidence(rgb, field)), Hand(experts.field_px, chance)
        vessels = proposer(rgb, whole.disc if title in UNSEEN_BY_EARLIER else None)
        grader = Grader(vessels, experts, guide, hand, whole.disc)
        grader.go_through_list()
        grader.look_over((Kind.SWAPPED, Kind.LOOSE), lambda chance=chance: chance.random() < _NOTICED)
        work = grader.work
        before, after = (_faults(each, experts, whole.disc) for each in (vessels, work.vessels))
        looked_at = work.looked_at[:_FIRST_ITEMS]
        found += [any(lies_along(fault, points, experts) for points in looked_at) for fault in before[0]]
        fits += redrawn(whole, guide, experts, hand)
        tools += work.actions
        counts = (len(each) for pair in zip(before, after, strict=True) for each in pair)
        rows.append([len(work.looked_at), work.actions.total(), *counts])
    header = ["Photo", "Items", "Actions", "Swapped", "Left", "Loose", "Left"]
    print_table(title, header, [[item.photo.stem, *row] for item, row in zip(items, rows, strict=True)])
    print_table("Actions a photo", list(tools), [[f"{count / len(rows):.1f}" for count in tools.values()]])
    listed, actions, swapped, swapped_left, loose, loose_left = np.transpose(rows)
    figures = {
        "median_items": np.median(listed),
        "median_actions": np.median(actions),
        "swapped": swapped.mean(),
        "swapped_left": swapped_left.mean(),
        "loose": loose.mean(),
        "loose_left": loose_left.mean(),
        "check_finds": np.mean(found or [1]),
        "pen_follows": np.mean(fits, axis=0)[0],
        "pen_fits": np.all(fits, axis=1).mean(),
    }
    print(json.dumps({"photos": len(rows)} | {name: round(float(value), 4) for name, value in figures.items()}))


def _faults(vessels: VesselMap, experts: Experts, disc: Disc | None) -> tuple[list[Fault], list[Fault]]:
    swapped = [each for each in experts.stretches(vessels) if each.kind is Kind.SWAPPED]
    return swapped, experts.loose(vessels, disc)


if __name__ == "__main__":
    main()
