"""Whether a measure repeats between photos of one eye, and whether it tells eyes apart by their diagnosis."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.stats import f_oneway, mannwhitneyu

from avviewer.photo.details import Details


class MeasuredPhoto(NamedTuple):
    details: Details
    cells: Mapping[str, str]  # as in results.csv

    def value(self, column: str) -> float:
        return float(self.cells[column] or "nan")

    def fact(self, heading: str) -> str:
        return dict(self.details.others).get(heading, "")

    @property
    def maker(self) -> str:
        return self.fact("camera").partition("-")[0]


def repeated(photos: Sequence[MeasuredPhoto], column: str) -> list[list[MeasuredPhoto]]:
    """Those of each eye that has two values or more."""
    eyes = defaultdict(list)
    for each in photos:
        if each.cells[column]:
            eyes[each.details.patient, each.details.eye].append(each)
    return [own for own in eyes.values() if len(own) > 1]


def repeatability(photos: Sequence[MeasuredPhoto], column: str) -> dict[str, float]:
    """The ICC is that of a one-way analysis of variance, for a single photo."""
    eyes = repeated(photos, column)
    values = [[each.value(column) for each in own] for own in eyes]
    counts, ratio = np.array(list(map(len, eyes))), f_oneway(*values).statistic
    typical_count = (counts.sum() - np.average(counts, weights=counts)) / (len(eyes) - 1)
    found = {
        "eyes": len(eyes),
        "measured": _measured(photos, column),
        "icc": 1 - typical_count / (ratio + typical_count - 1),
        "within_sd": np.sqrt(np.average([np.var(own, ddof=1) for own in values], weights=counts - 1)),
    }
    pairs = [pair for own in eyes for pair in combinations(sorted(own, key=lambda each: each.value(column)), 2)]
    mixed = np.array([lower.maker != upper.maker for lower, upper in pairs])
    gaps = np.array([upper.value(column) - lower.value(column) for lower, upper in pairs])
    if mixed.any():
        found["other_maker_sd"] = np.sqrt(np.mean(gaps[mixed] ** 2) / 2)
    if (low := f"{column}_low") in photos[0].cells:
        high = f"{column}_high"
        up = [lower.value(high) - lower.value(column) for lower, _ in pairs]
        down = [upper.value(column) - upper.value(low) for _, upper in pairs]
        holds = gaps <= np.hypot(up, down)
        found["range_holds"] = holds.mean()
        found["range_width"] = np.nanmedian([each.value(high) - each.value(low) for each in photos])
        if mixed.any():
            found["other_maker_range_holds"] = holds[mixed].mean()
    return found


def validity(photos: Sequence[MeasuredPhoto], column: str) -> dict[str, float]:
    """Of eyes with hypertensive retinopathy against normal ones. The former are expected to have lower values."""
    normal = [each for each in photos if each.fact("diagnosis") == "normal fundus"]
    ill = [each for each in photos if "hypertensive" in each.fact("diagnosis")]
    higher, lower = ([each.value(column) for each in group if each.cells[column]] for group in (normal, ill))
    patients = defaultdict[str, dict[str, float]](dict)
    for each in normal:
        if each.cells[column]:
            patients[each.details.patient][each.details.eye] = each.value(column)
    both = [(eyes["OD"], eyes["OS"]) for eyes in patients.values() if {"OD", "OS"} <= eyes.keys()]
    return {
        "measured": _measured(normal + ill, column),
        "normal_mean": float(np.mean(higher)),
        "normal_sd": float(np.std(higher, ddof=1)),
        "hypertensive_mean": float(np.mean(lower)),
        "auc": mannwhitneyu(higher, lower).statistic / (len(higher) * len(lower)),
        "two_eyes_correlation": np.corrcoef(both, rowvar=False)[0, 1],
    }


def _measured(photos: Sequence[MeasuredPhoto], column: str) -> float:
    return sum(bool(each.cells[column]) for each in photos) / len(photos)
