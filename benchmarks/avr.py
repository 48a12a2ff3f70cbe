"""The AVR against that of the experts' maps, its range, its stability, and how fast a review settles it."""

import runpy
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import astuple, replace
from pathlib import Path
from unittest import mock

import cv2
import numpy as np

from avviewer.analysis.propose import map_from_labels
from avviewer.formats.data_set import Item, read_data_set
from avviewer.formats.label_maps import write_label_map
from avviewer.measure import avr as avr_module
from avviewer.measure.avr import TOLERANCE, measure_calibers
from avviewer.measure.check_next import Question, questions_for_avr
from avviewer.photo.read import read_photo
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.edits import Relabel
from avviewer.vessels.label_image import ARTERY, VEIN
from avviewer.vessels.segment import Label, SegmentId
from avviewer.vessels.vessel_map import VesselMap
from benchmarks import common
from benchmarks.accuracy import flags_of, variants
from benchmarks.common import Group, interval, print_table

_MOST_ACTIONS = 30
Order = Callable[[VesselMap, list[Question]], Question]


def experts_map(item: Item) -> VesselMap:
    rgb = read_photo(item.photo).rgb
    return map_from_labels(rgb, item.read_labels(rgb.shape), item.disc)


def avr_of(vessels: VesselMap) -> float:
    ratio = measure_calibers(vessels).ratio
    return ratio.avr if ratio else np.nan


def expert_label(vessels: VesselMap, segments: Sequence[SegmentId], truth: Bytes) -> Label:
    """Where the experts drew no artery or vein, the label stands."""
    pixels = np.concatenate([vessels.segments[key].shape.pixels for key in segments])
    counts = np.bincount(truth.ravel()[pixels], minlength=8)
    if counts[ARTERY] == counts[VEIN]:
        return vessels.segments[segments[0]].label
    return Label.ARTERY if counts[ARTERY] > counts[VEIN] else Label.VEIN


def review(vessels: VesselMap, truth: Bytes, order: Order) -> tuple[int, int, bool]:
    """Actions until the AVR is near the fully corrected one; until told to stop; and whether it is near then."""
    corrected = Relabel({key: expert_label(vessels, [key], truth) for key in vessels.segments})
    goal = avr_of(corrected.change(vessels).applied_to(vessels))
    near, stop = [], None
    while len(near) <= _MOST_ACTIONS and (stop is None or not any(near)):
        calibers = measure_calibers(vessels)
        near.append(calibers.ratio is not None and abs(calibers.ratio.avr - goal) <= TOLERANCE)
        questions = questions_for_avr(vessels, calibers)
        if stop is None and (calibers.settled or not questions):
            stop = len(near) - 1
        if not questions:
            break
        question = order(vessels, questions)
        label = expert_label(vessels, question.shown, truth)
        answer = Relabel(dict.fromkeys(question.shown if label is question.label else question.flipped, label))
        vessels = answer.change(vessels).applied_to(vessels)
    stop = len(near) - 1 if stop is None else stop
    return near.index(True) if any(near) else _MOST_ACTIONS, stop, near[stop]


def report_group(group: Group, scorer: Callable[..., dict[str, float]], with_variants: bool) -> None:
    random = np.random.default_rng(0)
    orders: dict[str, Order] = {
        "Check next": lambda _, questions: questions[0],
        "by uncertainty": lambda vessels, questions: max(
            questions, key=lambda each: vessels.segments[each.shown[0]].doubt
        ),
        "random": lambda _, questions: questions[random.integers(len(questions))],
    }
    differences, held, spans, rings, reviews, shifts = [], [], [], [], defaultdict(list), defaultdict(list)
    for item in group.items:
        rgb = read_photo(item.photo).rgb
        true = avr_of(experts_map(item))
        vessels = group.propose(rgb)
        with tempfile.TemporaryDirectory() as folder:
            write_label_map(Path(folder, f"{item.photo.stem}.png"), flags_of(vessels))
            rings.append(
                scorer(item.photo.parent.parent, Path(folder), item.photo.stem, astuple(item.disc)[:3]).get("avr_error")
            )
        if (ratio := measure_calibers(vessels).ratio) is None or np.isnan(true):
            continue
        differences.append(abs(ratio.avr - true))
        held.append(ratio.low <= true <= ratio.high)
        spans.append(ratio.high - ratio.low)
        for name, order in orders.items():
            reviews[name].append(review(vessels, item.read_labels(rgb.shape), order))
        for name, (changed, _) in variants(rgb).items() if with_variants else ():
            shifts[name].append(abs(avr_of(group.propose(changed)) - ratio.avr))
    figures = [interval(differences), interval([each for each in rings if each is not None])]
    figures += [f"{sum(held)} of {len(held)}", f"{np.median(spans):.2f}"]
    title = f"{group.title}: {len(differences)} of {len(group.items)} photos have both AVRs"
    print_table(title, ["Difference from the experts' map", "avr_error", "Range holds it", "Median range"], [figures])
    rows = []
    for name, outcomes in reviews.items():
        actions, stops, near = np.array(outcomes).T
        rows.append(
            [name, np.median(actions), f"{actions.mean():.1f}", np.median(stops), f"{near.sum()} of {len(near)}"]
        )
    print_table("Simulated review", ["Order", "Median actions", "Mean", "Median until told to stop", "Near then"], rows)
    if shifts:
        cells = [f"{interval(own)}; {np.sum(np.array(own) <= TOLERANCE)} of {len(own)}" for own in shifts.values()]
        print_table("Mean shift of the AVR; photos within 0.02", list(shifts), [cells])


def cut_off(vessels: VesselMap, angle: float, distance: float) -> VesselMap:
    """The map as if the field ended on a line `distance` disc diameters from the disc's center."""
    disc, outward = vessels.disc, np.array([np.cos(angle), np.sin(angle)])
    edge, along = np.array([disc.x, disc.y]) + distance * disc.diameter * outward, outward[::-1] * (1e4, -1e4)
    half = np.float32([edge + along, edge - along, edge - along - 1e4 * outward, edge + along - 1e4 * outward])
    outline = cv2.intersectConvexConvex(np.float32(vessels.field_outline), half)[1][:, 0]
    segments = []
    for each in vessels.segments.values():
        lost = (each.shape.centerline - edge) @ outward > 0
        segments.append(
            replace(each, shape=replace(each.shape, walls=np.where(lost[:, None], np.nan, each.shape.walls)))
        )
    return replace(vessels, field_outline=outline).with_segments(segments)


def report_cropping(data: Path) -> None:
    outcomes = defaultdict(list)
    for item in read_data_set(data / "hrf"):
        vessels = experts_map(item)
        whole = avr_of(vessels)
        # A macula-centered photo loses the side of the zone that faces away from its middle.
        nasal = 0 if vessels.disc.x > vessels.size[1] / 2 else np.pi
        for distance in (1.1, 0.7, 0.35, 0.05, -0.3):
            with mock.patch.object(avr_module, "LEAST_SHARE_IN_VIEW", 0):
                cut = [measure_calibers(cut_off(vessels, nasal + turn, distance)) for turn in (-0.3, 0.3)]
            outcomes[distance] += [(each.share_in_view, each.ratio, whole) for each in cut if not np.isnan(whole)]
    rows = []
    for own in outcomes.values():
        measured = [(ratio, whole) for _, ratio, whole in own if ratio]
        shifts = np.array([ratio.avr - whole for ratio, whole in measured])
        held = np.mean([ratio.low <= whole <= ratio.high for ratio, whole in measured])
        share = f"{np.mean([share for share, _, _ in own]):.0%}"
        rows.append(
            [
                share,
                f"{len(measured)} of {len(own)}",
                f"{shifts.mean():+.3f}",
                f"{np.abs(shifts).mean():.3f}",
                f"{held:.0%}",
            ]
        )
    header = ["Zone in view", "Enough vessels", "Bias", "Mean shift", "Range holds the whole zone's AVR"]
    print_table("The experts' maps of hrf, each cut off in two directions", header, rows)


def main() -> None:
    given = common.arguments(__doc__)
    scorer = runpy.run_path(str(given.data.parent / "score.py"))["score_photo"]
    report_group(common.validation_group(given.data, "hrf"), scorer, with_variants=True)
    report_group(common.report_group(given.data), scorer, with_variants=False)
    report_cropping(given.data)


if __name__ == "__main__":
    main()
