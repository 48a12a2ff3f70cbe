"""How much wider or narrower the same stretches of vessel are in a later photo of one eye."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from avviewer.align.alignment import Alignment, align
from avviewer.measure.courses import NEAREST, vessel_courses
from avviewer.measure.rings import CLASSES
from avviewer.vessels.arrays import Floats, Ints
from avviewer.vessels.disc import Disc
from avviewer.vessels.segment import Label, SegmentId
from avviewer.vessels.vessel_map import VesselMap

NOT_THE_SAME_EYE = "The vessels of the two photos do not match. They show different eyes, or too little of one."
_Z_90 = 1.645
# Lengths are in disc diameters. The rest was fitted to the repeats' tuning eyes (benchmarks.follow_up).
_WEIGHT_POWER = 2  # a section weighs as its width to this power, as in Knudtson's formula
_OUTLIER = 0.15  # a section whose change, as a logarithm, differs this much from its vessel's has half the weight
_LEAST_SECTIONS = 8  # of one vessel
_LEAST_VESSELS, _LEAST_LENGTH = 3, 2.0  # of each class
_SHARED_NOISE = 4  # this many neighboring sections count as one
# Standard deviations of a change's logarithm: of one vessel, of a class, and of both classes alike.
_VESSEL_ERROR, _CLASS_ERROR, _COMMON_ERROR = 0.03, 0.008, 0.012
_BLUR_ERROR = 0.35  # the same, for each unit of difference in blur over the vessels' width


class Percent(NamedTuple):
    """A change, with its 90% range."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, logarithm: float, error: float) -> "Percent":
        return cls(*(100 * math.expm1(logarithm + steps * _Z_90 * error) for steps in (0, -1, 1)))

    @property
    def exceeds_noise(self) -> bool:
        return self.low > 0 or self.high < 0


@dataclass(frozen=True, eq=False)
class VesselChange:
    label: Label
    baseline: dict[SegmentId, Ints]  # the centerline points that were compared, in each photo
    later: dict[SegmentId, Ints]
    width_px: float  # in the baseline
    length: float  # that was compared, in disc diameters
    change: Percent


@dataclass(frozen=True, eq=False)
class Comparison:
    """The three changes, or the `reason` why there are none."""

    alignment: Alignment | None = None
    same_eye: bool | None = None  # None where that could not be tried
    reason: str = ""
    arteries: Percent | None = None
    veins: Percent | None = None
    avr: Percent | None = None
    vessels: list[VesselChange] = field(default_factory=list)  # the weightiest first


class _Sections(NamedTuple):
    """Matched cross-sections. Widths are in the baseline's pixels."""

    baseline: Ints  # indices into the alignment's centerlines
    later: Ints
    widths_px: Floats  # the geometric mean of the two
    changes: Floats  # logarithms
    vessels: Ints
    labels: Ints  # places in CLASSES


def compare(baseline: VesselMap, later: VesselMap) -> Comparison:
    for vessels, name in ((baseline, "first"), (later, "later")):
        if vessels.flaw or not vessels.segments:
            return Comparison(reason=f"The {name} photo is ungradable.")
    if (alignment := align(baseline, later)) is None:
        return Comparison(same_eye=False, reason=NOT_THE_SAME_EYE)
    sections, unit_px = _sections(baseline, later, alignment), alignment.fixed.unit_px
    step = alignment.fixed.spacing_px / unit_px
    found, estimates = [], []
    for place, label in enumerate(CLASSES):
        keys, counts = np.unique(sections.vessels[sections.labels == place], return_counts=True)
        parts = [
            _Sections(*(column[sections.vessels == key] for column in sections))
            for key in keys[counts >= _LEAST_SECTIONS]
        ]
        if len(parts) < _LEAST_VESSELS or step * sum(len(part.changes) for part in parts) < _LEAST_LENGTH:
            return Comparison(alignment, True, f"Too little {label} can be measured in both photos.")
        changes, errors, weights, widths = np.array([_vessel_change(part) for part in parts]).T
        found += [
            (
                weight,
                _described(
                    label,
                    part,
                    alignment,
                    step,
                    width / math.exp(change / 2),
                    Percent.of(change, math.hypot(error, _COMMON_ERROR)),
                ),
            )
            for part, change, error, weight, width in zip(parts, changes, errors, weights, widths, strict=True)
        ]
        shares = weights / weights.sum()
        estimates.append((shares @ changes, math.hypot(*(shares * errors), _CLASS_ERROR), shares @ widths))
    blur_px = abs(baseline.blur_px - later.blur_px * float(np.median(alignment.matches.magnifications)))
    (arteries, artery_error, artery_px), (veins, vein_error, vein_px) = estimates
    by_blur = _BLUR_ERROR * blur_px / artery_px, _BLUR_ERROR * blur_px / vein_px
    return Comparison(
        alignment,
        same_eye=True,
        arteries=Percent.of(arteries, math.hypot(artery_error, _COMMON_ERROR, by_blur[0])),
        veins=Percent.of(veins, math.hypot(vein_error, _COMMON_ERROR, by_blur[1])),
        avr=Percent.of(arteries - veins, math.hypot(artery_error, vein_error, by_blur[0] / 2)),
        vessels=[vessel for _, vessel in sorted(found, key=lambda pair: -pair[0])],
    )


def _sections(baseline: VesselMap, later: VesselMap, alignment: Alignment) -> _Sections:
    fixed, (first, second, magnifications) = alignment.fixed, alignment.matches
    (before, labels), (after, later_labels) = _widths_and_labels(baseline), _widths_and_labels(later)
    before, after, labels = before[first], after[second] * magnifications, labels[first]
    usable = (before > 0) & (after > 0) & (labels >= 0) & (labels == later_labels[second])
    center = fixed.outline.mean(0) if fixed.center is None else fixed.center
    if fixed.center is not None:
        radii = np.hypot(*(fixed.points[first] - center).T) / fixed.unit_px
        usable &= radii > NEAREST
    keys, starts = np.unique(fixed.segments, return_index=True)
    start_of, vessels = dict(zip(keys.tolist(), starts.tolist(), strict=True)), np.zeros(len(fixed.points), int)
    for number, course in enumerate(vessel_courses(baseline, Disc(center[0], center[1], fixed.unit_px), np.inf)):
        if course.label.decided:
            vessels[np.array([start_of[each.id] for each in course.segments])[course.owners] + course.at] = number
    columns = (first, second, np.sqrt(before * after), np.log(after / before), vessels[first], labels)
    return _Sections(*(column[usable] for column in columns))


def _widths_and_labels(vessels: VesselMap) -> tuple[Floats, Ints]:
    """In the order of `Centerlines`. A width is NaN where it is not measured, and a label -1 if it is no class."""
    widths, labels = [], []
    for segment in vessels.segments.values():
        if segment.label is not Label.NOT_VESSEL:
            own = (segment.shape.walls[:, 1] - segment.shape.walls[:, 0]).astype(float)
            own[[at for at in segment.excluded if at < len(own)]] = np.nan
            widths.append(own)
            labels.append(np.full(len(own), CLASSES.index(segment.label) if segment.label.decided else -1))
    return np.concatenate(widths), np.concatenate(labels)


def _vessel_change(sections: _Sections) -> tuple[float, float, float, float]:
    """Its logarithm, the error of that, its weight, and its width."""
    changes, weights = sections.changes, sections.widths_px**_WEIGHT_POWER
    change = float(np.median(changes))
    for _ in range(3):
        trusted = weights / (1 + ((changes - change) / _OUTLIER) ** 2)
        change = float(np.average(changes, weights=trusted))
    spread = math.sqrt(np.average((changes - change) ** 2, weights=trusted))
    error = math.hypot(spread / math.sqrt(len(changes) / _SHARED_NOISE), _VESSEL_ERROR)
    return change, error, float(trusted.sum()), float(np.average(sections.widths_px, weights=trusted))


def _described(
    label: Label, sections: _Sections, alignment: Alignment, step: float, width_px: float, change: Percent
) -> VesselChange:
    baseline, later = (
        {key: np.unique(lines.at[own][lines.segments[own] == key]) for key in np.unique(lines.segments[own]).tolist()}
        for lines, own in ((alignment.fixed, sections.baseline), (alignment.moving, sections.later))
    )
    return VesselChange(label, baseline, later, width_px, step * len(sections.changes), change)
