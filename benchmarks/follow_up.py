"""Changes between two photos of one eye: on repeats, on other eyes, and on copies with a known change."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import combinations, pairwise

import cv2
import numpy as np
from scipy.spatial import KDTree

from avviewer.analysis.follow_up import Comparison, compare
from avviewer.formats.data_set import read_data_set
from avviewer.photo.field import resize
from avviewer.photo.read import read_photo
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.segment import Label
from avviewer.vessels.strokes import Stroke
from avviewer.vessels.vessel_map import VesselMap
from benchmarks import common
from benchmarks.accuracy import rotated
from benchmarks.avr.proposals import Proposal, proposals_of, propose
from benchmarks.avr.repeats import HELD_OUT, is_held_out
from benchmarks.common import print_table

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


def by_eye(proposals: Sequence[Proposal]) -> list[list[VesselMap]]:
    eyes = defaultdict(list)
    for item, vessels in proposals:
        if not vessels.flaw:
            eyes[item.details.patient, item.details.eye].append(vessels)
    return list(eyes.values())


def report_repeats(sets: dict[str, Sequence[Proposal]]) -> list[float]:
    """Returns the seconds that each pair took."""
    rows, seconds = [], []

    def timed(first: VesselMap, second: VesselMap) -> Comparison:
        start = time.process_time()
        comparison = compare(first, second)
        seconds.append(time.process_time() - start)
        return comparison

    for title, proposals in sets.items():
        eyes = by_eye(proposals)
        same = [timed(*pair) for shots in eyes for pair in combinations(shots, 2)]
        others = [timed(first[0], second[-1]) for own in (eyes, eyes[::2]) for first, second in pairwise(own)]
        row = [title, *(f"{sum(bool(each.same_eye) for each in own)} of {len(own)}" for own in (same, others))]
        for part in _PARTS:
            changes = [change for each in same if (change := getattr(each, part))]
            spread = np.sqrt(np.mean([change.value**2 for change in changes]))
            row.append(f"{spread:.1f}, {np.mean([not change.exceeds_noise for change in changes]):.0%}")
        rows.append(row)
    header = ["Photos", "Pairs of one eye aligned", "Of two eyes", "AVR", "Arteries", "Veins"]
    print_table("Repeats: the SD of the change in percent, and the ranges that hold zero", header, rows)
    return seconds


def report_copies(proposals: Sequence[Proposal]) -> None:
    found = defaultdict(list)
    for item, vessels in proposals:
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


def main() -> None:
    data = common.arguments(__doc__).data
    sets = {name: proposals_of(read_data_set(data / name)) for name in HELD_OUT}
    aside = {f"{name}, the eyes kept aside": list(filter(is_held_out, own)) for name, own in sets.items()}
    seconds = report_repeats(sets | aside)
    print(f"\nA pair costs a median of {np.median(seconds):.2f} s, and at most {max(seconds):.2f} s.")
    report_copies([each for own in aside.values() for each in own if not each.vessels.flaw][::9])


if __name__ == "__main__":
    main()
