"""Changes between two photos of one eye: on visits, on repeats, on other eyes, and on copies with a known change."""

import csv
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import combinations, pairwise
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import KDTree

from avviewer.analysis.follow_up import Comparison, compare
from avviewer.photo.field import resize
from avviewer.photo.read import read_photo
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.segment import Label
from avviewer.vessels.strokes import Stroke
from avviewer.vessels.vessel_map import VesselMap
from benchmarks.accuracy import rotated
from benchmarks.avr.proposals import Proposal, propose
from benchmarks.avr.repeats import VISITS, is_held_out
from benchmarks.common import interval, print_table

_Pair = tuple[Proposal, Proposal, Comparison]
_PARTS = ("avr", "arteries", "veins")
_NARROWING = 0.9
_WARPED_FULLY, _WARPED_TO = 1.6, 4.0  # half widths from the centerline


def narrowed(rgb: Bytes, vessels: VesselMap, *labels: Label, factor: float = _NARROWING) -> Bytes:
    """Squeeze the photo toward the centerlines of these classes."""
    shapes = [each.shape for each in vessels.segments.values() if each.label in labels]
    dense = [Stroke(each.centerline, np.full(len(each.widths), each.width / 2 + 1)).resampled(0.5) for each in shapes]
    line, halves = np.concatenate([each.path for each in dense]), np.concatenate([each.radii for each in dense])
    grid = np.dstack(np.meshgrid(*map(np.arange, rgb.shape[1::-1]))).astype(np.float32)
    distances, nearest = KDTree(line).query(grid, distance_upper_bound=_WARPED_TO * halves.max())
    near = np.isfinite(distances)
    reach = np.interp(distances[near] / halves[nearest[near]], (_WARPED_FULLY, _WARPED_TO), (1, 0))
    grid[near] += (grid[near] - line[nearest[near]]) * (reach * (1 / factor - 1))[:, None]
    return cv2.remap(rgb, grid, None, cv2.INTER_LANCZOS4)


def magnified(rgb: Bytes, _: VesselMap) -> Bytes:
    padded = np.pad(rgb, ((150, 150), (150, 150), (0, 0)))
    return resize(rotated(padded, 20, cv2.INTER_LANCZOS4), (round(1.3 * padded.shape[1]), round(1.3 * padded.shape[0])))


COPIES: dict[str, Callable[[Bytes, VesselMap], Bytes]] = {
    "arteries narrowed by 10%": lambda rgb, vessels: narrowed(rgb, vessels, Label.ARTERY),
    "both narrowed by 10%": lambda rgb, vessels: narrowed(rgb, vessels, Label.ARTERY, Label.VEIN),
    "magnified 1.3 times and turned by 20°": magnified,
    "blurred by 1 px": lambda rgb, _: cv2.GaussianBlur(rgb, (0, 0), 1),
    "blurred by 1.8 px": lambda rgb, _: cv2.GaussianBlur(rgb, (0, 0), 1.8),
}


def by_eye(proposals: Sequence[Proposal]) -> list[list[Proposal]]:
    eyes = defaultdict(list)
    for each in sorted(proposals, key=lambda each: each.item.photo.name):
        if not each.vessels.flaw:
            eyes[each.item.details.patient, each.item.details.eye].append(each)
    return list(eyes.values())


def report_changes(data: Path, sets: dict[str, Sequence[Proposal]]) -> None:
    rows, seconds, compared = [], [], {}
    for name, proposals in sets.items():
        eyes, pairs = by_eye(proposals), []
        for first, later in (pair for shots in eyes for pair in combinations(shots, 2)):
            start = time.process_time()
            pairs.append((first, later, compare(first.vessels, later.vessels)))
            seconds.append(time.process_time() - start)
        others = [compare(a[0].vessels, b[-1].vessels) for own in (eyes, eyes[::2]) for a, b in pairwise(own)]
        rows.append([name, _aligned([each for _, _, each in pairs]), _aligned(others), *_figures(pairs)])
        if name == VISITS:
            aside = [pair for pair in pairs if is_held_out(pair[0])]
            rows.append([f"{name}, the second half", _aligned([each for _, _, each in aside]), "", *_figures(aside)])
        compared[name] = pairs
    header = ["Photos", "Pairs of one eye aligned", "Of two eyes", "AVR", "Arteries", "Veins"]
    title = "Changes: their root mean square in percent, and the ranges that hold zero"
    print_table(title, [*header, "Pairs in which a vessel stands out"], rows)
    print(f"\nA pair costs a median of {np.median(seconds):.2f} s, and at most {max(seconds):.2f} s.")
    _report_makers(data / VISITS, compared[VISITS])


def _aligned(comparisons: Sequence[Comparison]) -> str:
    return f"{sum(bool(each.same_eye) for each in comparisons)} of {len(comparisons)}"


def _figures(pairs: Sequence[_Pair]) -> list[str]:
    measured, cells = [each for _, _, each in pairs if each.avr], []
    for part in _PARTS:
        changes = [getattr(each, part) for each in measured]
        spread = np.sqrt(np.mean([change.value**2 for change in changes]))
        cells.append(f"{spread:.1f}, {np.mean([not change.exceeds_noise for change in changes]):.0%}")
    return [*cells, f"{np.mean([any(vessel.stands_out for vessel in each.vessels) for each in measured]):.0%}"]


def _report_makers(folder: Path, pairs: Sequence[_Pair]) -> None:
    with (folder / "patients.csv").open(encoding="utf-8-sig") as table:
        makers = {row["image"]: row["camera"].split("-")[0].title() for row in csv.DictReader(table)}
    found = defaultdict(list)
    for first, later, comparison in pairs:
        if comparison.avr:
            before, after = (makers[each.item.photo.stem] for each in (first, later))
            title = "One maker" if before == after else f"{before} to {after}"
            found[title].append([getattr(comparison, part).value for part in _PARTS])
    rows = [[title, len(own), *map(interval, np.transpose(own), (1, 1, 1))] for title, own in found.items()]
    print_table("The mean change in percent", ["Cameras", "Pairs", "AVR", "Arteries", "Veins"], rows)


def report_known_changes(proposals: Sequence[Proposal]) -> None:
    found = defaultdict(list)
    for item, vessels in proposals:
        if vessels.flaw:
            continue
        rgb = read_photo(item.photo).rgb
        for name, copy in COPIES.items():
            if (comparison := compare(vessels, propose(copy(rgb, vessels)))).avr:
                found[name].append([getattr(comparison, part).value for part in _PARTS])
    rows = [
        [
            name,
            len(own),
            *(f"{np.mean(part):+.1f} ({min(part):+.1f} to {max(part):+.1f})" for part in np.transpose(own)),
        ]
        for name, own in found.items()
    ]
    print_table(
        "Copies: the mean change in percent, and its extremes", ["Copy", "Photos", "AVR", "Arteries", "Veins"], rows
    )
