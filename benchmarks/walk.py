"""How many stops the walk over the whole map has, and how many lie at a difference from the experts' map."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from avviewer.analysis.model import shipped_model
from avviewer.analysis.propose import Proposer
from avviewer.photo.field import Field
from avviewer.photo.read import read_photo
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.strokes import gap
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.review.walk import Stop, StopKind, stops_of
from benchmarks.common import given_data_set, print_table
from benchmarks.grading.faults import Experts


def main() -> None:
    name, items = given_data_set(__doc__)
    proposer = Proposer(shipped_model())
    photos = ((item, read_photo(item.photo).rgb) for item in items)
    report(name, ((proposer(rgb), item.read_labels(rgb.shape)) for item, rgb in photos))


def report(name: str, maps: Iterable[tuple[VesselMap, Bytes]]) -> None:
    hits, met, count = defaultdict(list), [], 0
    for vessels, flags in maps:
        experts, stops = Experts(flags, Field(vessels.field_outline)), stops_of(vessels)
        for stop in stops:
            hits[stop.kind].append(_is_at_a_difference(stop, vessels, experts))
        points = np.concatenate([np.full((1, 2), np.inf), *(stop.points(vessels) for stop in stops)])
        met += [gap(each.points[::4], points) <= 2 * experts.slack_px for each in experts.judge(vessels).stretches]
        count += 1
    hits_of = {str(kind): hits[kind] for kind in StopKind} | {"all": [hit for each in hits.values() for hit in each]}
    rows = [[kind, f"{len(own) / count:.1f}", f"{np.mean(own):.0%}"] for kind, own in hits_of.items() if own]
    print_table(name, ["Stop", "A photo", "At a difference"], rows)
    print(f"The stops touch {np.mean(met):.0%} of the {len(met) / count:.0f} stretches a photo that differ.")


def _is_at_a_difference(stop: Stop, vessels: VesselMap, experts: Experts) -> bool:
    """Whether the experts have most of what it offers, or have another label, or none, for much of what it shows."""
    if stop.offered:
        x, y = np.rint(stop.points(vessels)).astype(int).T
        reach = experts.slack_px
        near = (
            experts.flags[max(row - reach, 0) : row + reach + 1, max(column - reach, 0) : column + reach + 1].any()
            for column, row in zip(x, y, strict=True)
        )
        return bool(np.mean(list(near)) > (0.85 if stop.kind is StopKind.GAP else 0.5))
    shown = [vessels.segments[key] for key in stop.shown]
    length = sum(each.shape.length for each in shown)
    return length - sum(experts.right_px(each, each.label) for each in shown) > min(experts.stretch_px, length / 2)


if __name__ == "__main__":
    main()
