"""How often the Pen, with one click on either side of an experts' crossing, follows the right vessel through it."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import cv2
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from avviewer.analysis.propose import Proposer
from avviewer.editing.snapping import trace_stroke
from avviewer.photo.field import find_field
from avviewer.photo.read import read_photo
from avviewer.tracing.guide import Guide
from avviewer.vessels.arrays import Floats
from avviewer.vessels.label_image import CROSSING, flags_of
from avviewer.vessels.segment import Label
from avviewer.vessels.strokes import Stroke
from avviewer.vessels.vessel_map import VesselMap
from benchmarks import common
from benchmarks.grading.faults import CLASSES, Experts, Kind
from benchmarks.grading.hand import Hand

_REACH = (1 / 40, 1 / 10)  # of the field's width: how far along the vessel each click is from the crossing
_ON_COURSE = 0.9  # of the experts' line that the trace must cover, and of the trace that must lie on that line


class Passage(NamedTuple):
    """A stretch of one of the experts' vessels, with a click near each end."""

    label: Label
    line: Floats
    clicks: Floats
    radius_px: float
    tolerance_px: float
    carried: bool  # the proposal has the crossing in it

    def followed_by(self, stroke: Stroke) -> bool:
        path = stroke.resampled(1).path
        distances = KDTree(path).query(self.line)[0], KDTree(self.line).query(path)[0]
        return all(np.mean(each <= self.tolerance_px) >= _ON_COURSE for each in distances)


def passages(experts: Experts, proposal: VesselMap, random: np.random.Generator) -> Iterator[Passage]:
    crossed = (flags_of(proposal) == CROSSING).view(np.uint8)
    crossed = cv2.dilate(crossed, np.ones((2 * experts.slack_px + 1,) * 2, np.uint8))
    hand = Hand(experts.field_px, random)
    for label in CLASSES:
        tree = KDTree(points := experts.line(label))
        graph = csr_array(tree.sparse_distance_matrix(tree, 1.5, output_type="coo_matrix"))
        for crossing in experts.crossings:
            distance, middle = tree.query(crossing.mean(0))
            reaches = random.uniform(*_REACH, 2) * experts.field_px
            if distance <= experts.slack_px and (line := _through(graph, points, middle, reaches, experts)) is not None:
                radius, carried = experts.radius_px(label, line), crossed[tuple(crossing.astype(int).T[::-1])].any()
                clicks = hand.click(line[[0, -1]])
                yield Passage(label, line, clicks, radius, max(radius, experts.slack_px), bool(carried))


def missed_stretches(experts: Experts, proposal: VesselMap, random: np.random.Generator) -> Iterator[Passage]:
    hand = Hand(experts.field_px, random)
    for fault in experts.stretches(proposal):
        if fault.kind is Kind.MISSED:
            radius, clicks = experts.radius_px(fault.label, fault.path), hand.click(fault.path[[0, -1]])
            yield Passage(fault.label, fault.path, clicks, radius, max(radius, experts.slack_px), False)


def _through(graph: csr_array, points: Floats, middle: int, reaches: Floats, experts: Experts) -> Floats | None:
    """The straightest line through a point of a skeleton. None where the vessel ends there."""
    distances, before = dijkstra(graph, indices=middle, limit=reaches.max(), return_predecessors=True)
    least, arms = _REACH[0] * experts.field_px, []
    for tip in np.setdiff1d(np.flatnonzero(np.isfinite(distances) & (distances >= least)), before):
        way = [tip]
        while way[-1] != middle:
            way.append(before[way[-1]])
        arms.append(np.array(way[::-1]))

    def straightness(pair: tuple[Floats, Floats]) -> float:
        return float(np.hypot(*np.subtract(*(points[arm[distances[arm] <= least][-1]] for arm in pair))))

    pairs = [pair for pair in combinations(arms, 2) if len(np.intersect1d(*pair)) <= 2]
    if not pairs:
        return None
    best = max(pairs, key=lambda pair: (straightness(pair), len(pair[0]) + len(pair[1])))
    first, second = (arm[distances[arm] <= reach] for arm, reach in zip(best, reaches, strict=True))
    return points[np.concatenate([first[::-1], second[1:]])]


def main() -> None:
    data, rows = common.arguments(__doc__).data, []
    for group in (*(common.validation_group(data, name) for name in ("hrf", "gave")), common.report_group(data)):
        results = defaultdict[str, list[list[bool]]](list)
        for seed, item in enumerate(group.items):
            rgb, random = read_photo(item.photo).rgb, np.random.default_rng(seed)
            field = find_field(rgb)
            seen, experts = group.model.network(rgb, field), Experts(item.read_labels(rgb.shape), field.mask(rgb.shape))
            proposal = Proposer(group.model).from_seen(rgb, field, seen)
            guides, crossings = (Guide(rgb, field, seen), Guide(rgb, field)), list(passages(experts, proposal, random))
            for name, own in (
                ("All crossings", crossings),
                ("Crossings that the proposal lacks", [each for each in crossings if not each.carried]),
                ("Stretches that the proposal lacks", missed_stretches(experts, proposal, random)),
            ):
                results[name] += [
                    [each.followed_by(trace_stroke(guide, each.clicks, each.label)) for guide in guides] for each in own
                ]
        rows += [
            [group.title, name, len(own), *(f"{share:.1%}" for share in np.mean(own, 0))]
            for name, own in results.items()
        ]
    header = ["Photos", "Where", "Traces", "With the network", "From the photo alone"]
    common.print_table("Traces that follow the right vessel", header, rows)


if __name__ == "__main__":
    main()
