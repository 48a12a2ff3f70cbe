import json
from collections import Counter

import numpy as np

from avviewer.analysis.model import shipped_model
from avviewer.analysis.propose import Proposer
from avviewer.photo.field import find_field
from avviewer.photo.read import read_photo
from avviewer.tracing.guide import Guide
from benchmarks import grading
from benchmarks.common import given_data_set, print_table
from benchmarks.grading.faults import Experts
from benchmarks.grading.grader import grade
from benchmarks.grading.hand import Hand
from benchmarks.grading.moves import Moves


def main() -> None:
    title, items = given_data_set(grading.__doc__)
    rows, tools, proposer = [], Counter[str](), Proposer(shipped_model())
    for seed, item in enumerate(items):
        rgb = read_photo(item.photo).rgb
        field = find_field(rgb)
        seen, experts = proposer.model.network(rgb, field), Experts(item.read_labels(rgb.shape), field)
        vessels = proposer.from_seen(rgb, field, seen)
        work = grade(
            vessels,
            experts,
            Moves(Guide(rgb, field, seen), experts, Hand(experts.field_px, np.random.default_rng(seed))),
        )
        before, after = (experts.judge(each, exactly=True) for each in (vessels, work.vessels))
        tools += work.actions
        rows.append([work.actions.total(), work.for_stretches, len(before.stretches), len(after.stretches)])
        rows[-1] += [
            before.centerline_accuracy,
            after.centerline_accuracy,
            before.crossings_found,
            after.crossings_found,
        ]
    header = [
        "Photo",
        "Actions",
        "For stretches",
        "Stretches",
        "Left",
        "Centerline accuracy",
        "After",
        "Crossings",
        "After",
    ]
    print_table(
        title,
        header,
        [[item.photo.stem, *(f"{each:.3g}" for each in row)] for item, row in zip(items, rows, strict=True)],
    )
    print_table("Actions a photo", list(tools), [[f"{count / len(rows):.1f}" for count in tools.values()]])
    actions, for_stretches, stretches, left, _, accuracy, _, crossings = np.transpose(rows)
    figures = {
        "median_actions": np.median(actions),
        "centerline_accuracy": accuracy.mean(),
        "crossings_found": crossings.mean(),
        "actions_per_stretch": for_stretches.sum() / max(stretches.sum() - left.sum(), 1),
        "stretches_left": left.mean(),
    }
    print(json.dumps({"photos": len(rows)} | {name: round(float(value), 4) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
