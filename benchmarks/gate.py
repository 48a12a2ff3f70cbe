"""How often the gate lets a candidate take over, in many orders of the photos, by the grader who judges it."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

import numpy as np

from avviewer.analysis.matching import match_photo
from avviewer.analysis.model import Model
from avviewer.analysis.propose import Proposer
from avviewer.classify.fitting import Samples, refit, relying
from avviewer.classify.gate import Decision, JudgedPhoto, Trial
from avviewer.classify.kinds import Kind
from avviewer.classify.matching import MatchedSegments
from avviewer.formats.data_set import Item
from avviewer.graph.trees import trees_of
from avviewer.jobs.progress import quietly
from avviewer.photo.field import find_field
from avviewer.photo.read import read_photo
from avviewer.vessels.change import Change
from avviewer.vessels.edits import Relabel
from avviewer.vessels.reading import State
from avviewer.vessels.truth import Truth
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.learning.training import SURELY_SWAPPED
from benchmarks.common import print_table
from benchmarks.learning import setting

_TAUGHT, _ORDERS = 10, 200
_GRADERS = ("careful", "careless", "swapping")
_CARELESS_MENDS, _CARELESS_FLIPS = 0.3, 0.1  # shares of a careful grader's edits, and of the segments
_SWAPPED_TREES = 0.4  # a whole map that is swapped is left out, and so tests nothing
_LEANINGS = (2, 4)  # logits toward veins


def matched_readings(item: Item, base: Model, seed: int) -> dict[str, MatchedSegments]:
    rgb, chance = read_photo(item.photo).rgb, np.random.default_rng(seed)
    evidence = base.evidence(rgb, field := find_field(rgb))
    proposal = Proposer(base).from_seen(rgb, field, evidence)
    edits = setting.corrected(item, rgb, proposal, base, seed, setting.OVERLOOKED).changes

    def truth(changes: list[Change], flipped: Callable[[VesselMap], list[int]]) -> Truth:
        vessels = reduce(lambda vessels, change: change.applied_to(vessels), changes, proposal)
        labels = {key: vessels.segments[key].label for key in flipped(vessels)}
        flip = Relabel({key: label.opposite for key, label in labels.items() if label.decided}).change(vessels)
        return Truth.of_reading(flip.applied_to(vessels), State.ACCEPTED, [*changes, flip])

    def some_segments(vessels: VesselMap) -> list[int]:
        return [key for key in vessels.segments if chance.random() < _CARELESS_FLIPS]

    def some_trees(vessels: VesselMap) -> list[int]:
        roots = [root for root in trees_of(vessels).roots if chance.random() < _SWAPPED_TREES]
        return [key for root in roots for key in trees_of(vessels).downstream(root)]

    few = edits[: round(_CARELESS_MENDS * len(edits))]
    truths = (truth(edits, lambda _: []), truth(few, some_segments), truth(edits, some_trees))
    return {name: match_photo(rgb, field, evidence, each) for name, each in zip(_GRADERS, truths, strict=True)}


def takes_over(looks: list[JudgedPhoto], order: int) -> bool:
    """As in the window: a first test on ten photos, and another after each further one."""
    shuffled = [looks[index] for index in np.random.default_rng(order).permutation(len(looks))]
    trials = (Trial(dict(enumerate(shuffled[:count])), count == _TAUGHT) for count in range(_TAUGHT, len(looks) + 1))
    decisions = (trial.decision for trial in trials)
    return next((each for each in decisions if each is not Decision.ON_TRIAL), None) is Decision.TAKES_OVER


def main() -> None:
    given = setting.argument_parser(__doc__).parse_args()
    base, (taught, judges) = setting.base_model(given), setting.split(setting.camera_items(given), _TAUGHT, 0)
    readings = [matched_readings(item, base, seed) for seed, item in enumerate([*taught, *judges])]
    old, ensembles = base.ensemble, {}
    for grader in _GRADERS:
        samples = Samples.joined([each[grader].samples for each in readings[: len(taught)]])
        ensembles[f"Refitted to the {grader} grader"] = relying(refit(old, samples, Kind.RANDOM_FOREST, quietly), 1)
    for logits in _LEANINGS:
        linear = np.append(np.zeros(len(old.linear) - 1), -logits)
        ensembles[f"Leaning to veins by {logits}"] = replace(old, linear=linear, blend=np.append(old.blend[:2], 1))
    before, *after = setting.scores([base, *(replace(base, ensemble=each) for each in ensembles.values())], judges)
    rows = []
    for (name, new), score in zip(ensembles.items(), after, strict=True):
        rows.append([name, f"{score.av_errors - before.av_errors:+.2f}"])
        for grader in _GRADERS:
            matches = zip(judges, (each[grader] for each in readings[len(taught) :]), strict=True)
            looks = [
                JudgedPhoto(item.patient or item.photo.name, matched.mistakes(old), matched.mistakes(new))
                for item, matched in matches
                if matched.disagreement(old) <= SURELY_SWAPPED
            ]
            rows[-1].append(f"{np.mean([takes_over(looks, order) for order in range(_ORDERS)]):.1%}")
    header = ["Candidate", "More A/V errors, in points", *(f"Judged by the {each} grader" for each in _GRADERS)]
    print_table(f"Takes over, in {_ORDERS} orders of {len(judges)} photos", header, rows)


if __name__ == "__main__":
    main()
