"""How often the gate lets a candidate take over, in many orders of the patients, by the grader who judges it."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from avviewer.analysis.matching import proposed_labels
from avviewer.analysis.model import Model
from avviewer.analysis.propose import Proposer
from avviewer.classify.gate import Decision, JudgedPhoto, Trial
from avviewer.classify.mistakes import Yardstick
from avviewer.formats.data_set import Item
from avviewer.jobs.progress import quietly
from avviewer.jobs.workers import usable_cores
from avviewer.network.thresholds import Thresholds
from avviewer.network.weights import moved_toward
from avviewer.photo.field import find_field
from avviewer.photo.read import read_photo
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.change import after_changes
from avviewer.vessels.edits import Relabel
from avviewer.vessels.label_image import ARTERY, CROSSING, VEIN
from avviewer.vessels.reading import State
from avviewer.vessels.truth import Truth
from avviewer.workflows.learning.candidate import Plan, learn
from avviewer.workflows.learning.sources import Material, data_set_material
from benchmarks.common import print_table
from benchmarks.learning import setting

_ORDERS, _MOST_PATIENTS, _MINUTES = 200, 10, 1.5
_GRADERS = ("the experts", "a careful grader", "a careless grader")
_CARELESS_MENDS, _CARELESS_FLIPS = 0.3, 0.1  # shares of a careful grader's edits, and of the segments


def readings(item: Item, rgb: Bytes, base: Model, seed: int) -> list[Truth]:
    """One for each of the graders."""
    proposal, chance = Proposer(base)(rgb), np.random.default_rng(seed)
    edits = setting.corrected(item, rgb, proposal, base, seed)
    few = edits[: round(_CARELESS_MENDS * len(edits))]
    segments = after_changes(proposal, few).segments
    flips = {key: each.label.opposite for key, each in segments.items() if chance.random() < _CARELESS_FLIPS}
    careless = [*few, Relabel(flips).change(after_changes(proposal, few))]
    own = (Truth.of_reading(after_changes(proposal, each), State.ACCEPTED, each) for each in (edits, careless))
    return [Truth.of_label_map(item.read_labels(rgb.shape), False, None), *own]


def candidates(base: Model, taught: list[Item]) -> dict[str, Model]:
    def adapted(material: Material) -> Model:
        return learn(material, Proposer(base), Plan(minutes=_MINUTES, threads=usable_cores()), quietly).candidate.model

    def half_swapped(rgb: Bytes, truth: Truth) -> tuple[Bytes, Truth]:
        flags = truth.shown.copy()
        upper = flags[: 2 * len(flags) // 5]
        upper[(upper == ARTERY) | (upper == VEIN)] ^= CROSSING
        return rgb, replace(truth, shown=flags)

    material = data_set_material(taught)
    spoiled = [replace(each, load=lambda each=each: half_swapped(*each.load())) for each in material.sources]
    good = adapted(material)
    halfway = moved_toward(base.network_weights, good.network_weights, 0.4)
    return {
        "Adapted": good,
        "Adapted less": replace(base, weights=halfway),
        "Adapted to maps with swaps": adapted(Material(spoiled)),
        "Drawing wider": replace(base, thresholds=Thresholds(0, 0.5)),
        "Drawing fainter vessels": replace(base, thresholds=Thresholds(1.5, 0)),
        "Drawing fewer": replace(base, thresholds=Thresholds(-1.5, 0)),
    }


def takes_over(patients: list[list[JudgedPhoto]], order: int) -> bool:
    """A test after each patient. They are drawn with replacement, since a set has few."""
    drawn = np.random.default_rng(order).integers(len(patients), size=_MOST_PATIENTS)
    looks = {}
    for place, index in enumerate(drawn):
        looks |= {f"{place} {at}": each._replace(patient=str(place)) for at, each in enumerate(patients[index])}
        if (decision := Trial(looks).decision) is not Decision.ON_TRIAL:
            return decision is Decision.TAKES_OVER
    return False


def main() -> None:
    data_set: Path = setting.argument_parser(__doc__).parse_args().data_set
    base, (taught, judges) = setting.base_model(data_set), setting.split(data_set)
    models = candidates(base, taught)
    looks = {(name, grader): defaultdict(list) for name in models for grader in _GRADERS}
    for seed, item in enumerate(judges):
        field = find_field(rgb := read_photo(item.photo).rgb)
        before, *after = (proposed_labels(Proposer(each), rgb, field) for each in (base, *models.values()))
        for grader, truth in zip(_GRADERS, readings(item, rgb, base, seed), strict=True):
            yardstick = Yardstick(truth, field.diameter)
            for name, flags in zip(models, after, strict=True):
                looks[name, grader][item.patient].append(JudgedPhoto("", *map(yardstick.mistakes, (before, flags))))
    rows = []
    for name in models:
        old, new = np.mean([each[1:] for own in looks[name, _GRADERS[0]].values() for each in own], 0)
        shares = (np.mean([takes_over([*looks[name, each].values()], n) for n in range(_ORDERS)]) for each in _GRADERS)
        rows.append([name, *(f"{each:+.0%}" for each in new / old - 1), *(f"{each:.0%}" for each in shares)])
    header = ["Candidate", "Wrong area", "Swapped", *(f"Judged by {each}" for each in _GRADERS)]
    print_table(f"Takes over within {_MOST_PATIENTS} patients, in {_ORDERS} orders", header, rows)


if __name__ == "__main__":
    main()
