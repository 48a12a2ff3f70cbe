"""How much wider or narrower the same stretches of vessel are in a later photo of one eye."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from avviewer.align.alignment import Alignment, align, is_sparse
from avviewer.graph.courses import NEAREST, vessel_courses
from avviewer.vessels.arrays import Floats, Ints, Mask
from avviewer.vessels.disc import Disc
from avviewer.vessels.segment import CLASSES, Label, SegmentId
from avviewer.vessels.vessel_map import VesselMap

NOT_THE_SAME_EYE = "The vessels of the two photos do not match. They show different eyes, or too little of one."
# Lengths are in disc diameters. The numbers were fitted to visits and to repeats (benchmarks.visits).
_OUTLIER = 0.15  # a section whose change, as a logarithm, differs this much from its vessel's has half the weight
_LEAST_SECTIONS = 8  # of one vessel
_LEAST_VESSELS, _LEAST_LENGTH = 3, 2.0  # of each class
_TWIG_LENGTH, _TWIG_WIDTH = 0.6, 0.035  # a vessel that is shorter or narrower gets no range of its own
_SHARED_NOISE = 4  # this many neighboring sections count as one
# Standard deviations of a change's logarithm: what another day and another camera do to all vessels alike,
# and what they do to one disc diameter of one vessel.
_VISIT_ERROR, _VESSEL_ERROR = 0.04, 0.05
_ERROR_PER_DEPARTURE = 2.0  # what the median departure of a pair's vessels from their classes adds to the latter
# The more a class's vessels differ in their changes, the less its mean is worth: by this share, however many they are.
_CLASS_SCATTER, _LEAST_SCATTER = 0.3, 0.02
_EVENING = 0.03  # added to each vessel's error when it is weighed, so that no single one decides
# The widths do not lose all of a blur. What is left widens a vessel by this much for each unit of the blur's
# variance over its squared width. It is less for a blurred copy, and more for a shot that is out of focus.
_WIDENING, _MOST_BY_FOCUS = 0.4, 0.15
_FOCUS_ERROR = 2.0  # times that correction


class Percent(NamedTuple):
    """A change, with its 90% range."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, logarithm: float, error: float, among: int = 1) -> "Percent":
        """`among` so many, the ranges are wider, so that all of them together hold 90% (Bonferroni)."""
        reach = -float(ndtri(0.05 / among)) * error
        return cls(*(100 * math.expm1(logarithm + steps * reach) for steps in (0, -1, 1)))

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
    change: Percent  # the ranges of all but the twigs hold together
    twig: bool  # too short or too fine for its change to mean anything alone

    @property
    def stands_out(self) -> bool:
        return self.change.exceeds_noise and not self.twig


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

    def where(self, chosen: Mask) -> "_Sections":
        return _Sections(*(column[chosen] for column in self))


class _Estimate(NamedTuple):
    """Of one vessel or of a class. All but the width are logarithms."""

    change: float
    error: float
    by_focus: float  # what was taken off the change for a difference in sharpness
    width_px: float  # in the baseline

    def percent(self, error: float = 0, among: int = 1) -> Percent:
        return Percent.of(self.change, math.hypot(self.error, _VISIT_ERROR, _FOCUS_ERROR * self.by_focus, error), among)


class _Vessel(NamedTuple):
    label: Label
    sections: _Sections
    own: _Estimate
    length: float
    departure: float  # of its change from its class's

    def is_twig(self, alignment: Alignment) -> bool:
        return self.length < _TWIG_LENGTH or self.own.width_px < _TWIG_WIDTH * alignment.fixed.unit_px


def of_two_modalities(first: VesselMap, second: VesselMap) -> bool:
    """Not if that of either is unknown."""
    return bool(first.modality and second.modality and first.modality is not second.modality)


def compare(baseline: VesselMap, later: VesselMap) -> Comparison:
    for vessels, name in ((baseline, "first"), (later, "later")):
        if vessels.flaw or not vessels.segments:
            return Comparison(reason=f"The {name} photo is ungradable.")
    if (alignment := align(baseline, later)) is None:
        for vessels, name in ((baseline, "first"), (later, "later")):
            if is_sparse(vessels):
                return Comparison(reason=f"The {name} photo's map has too few vessels to be compared.")
        return Comparison(same_eye=False, reason=NOT_THE_SAME_EYE)
    if of_two_modalities(baseline, later):
        kinds = f"The first photo is {baseline.modality}, and the later one {later.modality}"
        return Comparison(alignment, True, f"{kinds}, so their widths cannot be compared. Choose two of one kind.")
    if baseline.earlier_widths != later.earlier_widths:
        name = "first" if baseline.earlier_widths else "later"
        reason = f"An earlier version measured the {name} photo, and its file is needed to measure it alike."
        return Comparison(alignment, True, f"{reason} Choose File › Find moved photos.")
    sections, step = _sections(baseline, later, alignment), alignment.fixed.spacing_px / alignment.fixed.unit_px
    magnification = float(np.median(alignment.matches.magnifications))
    softening = (later.blur_px * magnification) ** 2 - baseline.blur_px**2 if later.blur_px and baseline.blur_px else 0
    found, estimates = [], []
    for place, label in enumerate(CLASSES):
        keys, counts = np.unique(sections.vessels[sections.labels == place], return_counts=True)
        parts = [sections.where(sections.vessels == key) for key in keys[counts >= _LEAST_SECTIONS]]
        if len(parts) < _LEAST_VESSELS or step * sum(len(part.changes) for part in parts) < _LEAST_LENGTH:
            return Comparison(alignment, True, f"Too little {label} can be measured in both photos.")
        own = [_vessel_estimate(part, softening) for part in parts]
        changes, errors, by_focus, widths = np.transpose(own)
        weights = np.sqrt([len(part.changes) for part in parts]) * widths**2 / (errors**2 + _EVENING**2)
        shares = weights / weights.sum()
        scatter = max(math.sqrt(shares @ (changes - shares @ changes) ** 2), _LEAST_SCATTER)
        error = scatter * math.sqrt(shares @ shares + _CLASS_SCATTER**2)
        estimates.append(_Estimate(shares @ changes, error, shares @ by_focus, shares @ widths))
        for part, each in zip(parts, own, strict=True):
            found.append(_Vessel(label, part, each, step * len(part.changes), each.change - estimates[-1].change))
    described = _described(found, alignment)
    arteries, veins = estimates
    ratio_error = math.hypot(arteries.error, veins.error, _FOCUS_ERROR * arteries.by_focus / 2)
    return Comparison(
        alignment,
        same_eye=True,
        arteries=arteries.percent(),
        veins=veins.percent(),
        avr=Percent.of(arteries.change - veins.change, ratio_error),
        vessels=sorted(described, key=lambda vessel: -vessel.length * vessel.width_px**2),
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
    every = _Sections(first, second, np.sqrt(before * after), np.log(after / before), vessels[first], labels)
    return every.where(usable)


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


def _vessel_estimate(sections: _Sections, softening: float) -> _Estimate:
    """`softening` is by how much the later photo's blur exceeds the baseline's, as a variance in square pixels."""
    changes, weights = sections.changes, sections.widths_px**2
    change = float(np.median(changes))
    for _ in range(3):
        trusted = weights / (1 + ((changes - change) / _OUTLIER) ** 2)
        change = float(np.average(changes, weights=trusted))
    spread = math.sqrt(np.average((changes - change) ** 2, weights=trusted))
    width_px = float(np.average(sections.widths_px, weights=trusted))
    by_focus = float(np.clip(_WIDENING * softening / width_px**2, -_MOST_BY_FOCUS, _MOST_BY_FOCUS))
    error = spread / math.sqrt(len(changes) / _SHARED_NOISE)
    return _Estimate(change - by_focus, error, by_focus, width_px / math.exp(change / 2))


def _described(found: list[_Vessel], alignment: Alignment) -> list[VesselChange]:
    main = [each for each in found if not each.is_twig(alignment)]
    # Where the focus differs from place to place, most vessels depart from their class. A few that do have changed.
    usual = float(np.median([abs(each.departure) * math.sqrt(each.length) for each in main or found]))
    error, described = math.hypot(_VESSEL_ERROR, _ERROR_PER_DEPARTURE * usual), []
    for each in found:
        baseline, later = (
            {key: np.unique(lines.at[at][lines.segments[at] == key]) for key in np.unique(lines.segments[at]).tolist()}
            for lines, at in ((alignment.fixed, each.sections.baseline), (alignment.moving, each.sections.later))
        )
        change = each.own.percent(error / math.sqrt(each.length), among=max(len(main), 1))
        twig = each.is_twig(alignment)
        described.append(VesselChange(each.label, baseline, later, each.own.width_px, each.length, change, twig))
    return described
