"""What may be wrong in a zone, how likely that is, and how far it would move the AVR."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from avviewer.graph.courses import NEAREST, Course
from avviewer.measure.calibers.knudtson import six_widest
from avviewer.measure.calibers.rings import Rings
from avviewer.measure.calibers.zone import FieldAroundDisc
from avviewer.measure.calibers.zone_vessels import FIELD_MARGIN, Omission, ZoneVessel, leaves_field
from avviewer.vessels.arrays import Floats, running_median
from avviewer.vessels.disc import Disc
from avviewer.vessels.segment import CLASSES, Concern, Counting, Label
from avviewer.vessels.vessel_map import VesselMap

# The chances were set on hrf and on the training photos of gave (benchmarks.avr). Lengths are in disc diameters.
_LEAST_DOUBT = 0.005  # however sure the model is, it is sometimes wrong about a vessel that nobody has looked at
_DOUBT_OF_WIDEST_ARTERY = 0.15  # that an artery wider than every vein is a vein; as often it is two vessels
_DOUBT_AT_CHANGE_OF_LABEL = 0.25
_CHANCES = {Concern.NO_WALLS: 0.15, Concern.BREAKS_OFF: 0.4, Concern.WIDTH_JUMPS: 0.1, Concern.LOOSE: 0.15}
_CHANCES[Concern.BULGE] = _CHANCES[Concern.WIDTH_JUMPS]
_CHANCE_FUSED, _CHANCE_OF_WRONG_DISC = 0.15, 0.5
_OUTLINE_OFF = 1.3  # the factor by which a width from the outline may be wrong
_JUMP, _JUMP_SECTIONS = 1.35, 15  # the factor between two running medians of one segment's widths, and their length
_FUSED_WIDTH = 0.65  # of a fused pair's width, that each vessel has
_SHARED_COURSE = 0.3  # of its sections' stretch, along which a vessel overlaps one of the other class
_LOOSE_FROM, _NEAR_SOURCE = 0.85, 0.12  # from the disc's center, and from any other vessel of its class
_CRVE_BY_DISC = (0.08, 0.21)  # of the diameter; no right disc of the public photos lies outside
_LEAST_FROM_DISC = 3  # vessels that come from the disc itself
_EFFECT_OF_WRONG_DISC = 0.1
_NORMAL = ndtri((np.arange(16) + 0.5) / 16).tolist()  # equally likely values of a standard normal distribution
_MATTERS_FROM = 0.7  # of the narrowest width that counts on a typical ring
_GRID, _STEP = 1024, 0.002  # of the AVR's logarithm, for its distribution


class Possibility(NamedTuple):
    chance: float
    effect: float  # on the AVR's logarithm


@dataclass(frozen=True, eq=False)
class Doubt:
    concern: Concern
    vessel: ZoneVessel | None  # None for the disc and the photo
    outcomes: tuple[Possibility, ...]  # which exclude each other; otherwise all is as shown
    place: Floats | None = None  # in the photo, where the trouble is at one spot
    open: bool = True  # False once a grader has said that they cannot tell, and for what no answer mends

    @property
    def weight(self) -> float:
        return sum(chance * abs(effect) for chance, effect in self.outcomes)


class _Suspicion(NamedTuple):
    concern: Concern
    others: list[tuple[float, Floats, Floats]]  # each with a chance, and the vessel's ring widths in the two classes
    point: int | None = None  # of its course


def find_doubts(
    vessels: VesselMap,
    disc: Disc,
    field: FieldAroundDisc,
    found: Sequence[ZoneVessel],
    rings: Rings,
    photo_error: float,
) -> list[Doubt]:
    """The weightiest first. `photo_error` is a relative standard deviation."""
    narrowest = _MATTERS_FROM * np.median(six_widest(rings.widths)[..., -1], axis=1).min()
    widest_vein = max((each.width for each in found if each.label is Label.VEIN and each.counted), default=np.inf)
    suspicions = [
        (index, suspicion)
        for index, vessel in enumerate(found)
        if vessel.width > narrowest and vessel.omission not in (Omission.EXCLUDED, Omission.REJECTED)
        for suspicion in _suspicions(vessel, vessels, field, found, widest_vein)
        if not all(suspicion.concern in segment.dismissed for segment in vessel.segments)
    ]
    others = [(index, other) for index, suspicion in suspicions for other in suspicion.others]
    widths = np.repeat(rings.widths[None], len(others) + 1, 0)
    for row, (index, (_, *classes)) in enumerate(others, 1):
        widths[row, :, :, index] = classes
    crae, crve = rings.equivalents(widths)
    effects = iter((np.log(crae / crve)[1:] - np.log(crae[0] / crve[0])).tolist())
    doubts = list(_disc_doubts(disc, found, crve[0]))
    outcomes = tuple(Possibility(1 / len(_NORMAL), photo_error * value) for value in _NORMAL)
    doubts.append(Doubt(Concern.PHOTO, None, outcomes, open=False))
    for index, (concern, alternatives, point) in suspicions:
        vessel = found[index]
        outcomes = tuple(Possibility(chance, next(effects)) for chance, _, _ in alternatives)
        place = None if point is None else vessel.course.points[point] * disc.diameter + (disc.x, disc.y)
        doubts.append(Doubt(concern, vessel, outcomes, place, open=not (concern is Concern.LABEL and vessel.vouched)))
    return sorted((doubt for doubt in doubts if doubt.weight > 1e-9), key=lambda doubt: -doubt.weight)


def shift_distribution(doubts: Sequence[Doubt], noise: float) -> tuple[Floats, Floats]:
    """Shifts of the AVR's logarithm, and the chance of at most each. `noise` is the SD of all else."""
    frequencies = 2 * np.pi * np.fft.rfftfreq(_GRID, _STEP)
    spectrum = np.exp(-0.5 * (frequencies * max(noise, 2 * _STEP)) ** 2).astype(complex)
    if doubts:
        odds, effects = np.array([outcome for doubt in doubts for outcome in doubt.outcomes], np.float32).T[..., None]
        phases = frequencies.astype(np.float32) * effects
        firsts = np.cumsum([0, *(len(doubt.outcomes) for doubt in doubts[:-1])])
        spectrum *= (1 + np.add.reduceat(odds * (np.cos(phases) - 1 - 1j * np.sin(phases)), firsts)).prod(0)
    chances = np.fft.fftshift(np.fft.irfft(spectrum, _GRID)).clip(0)
    return (np.arange(_GRID) - _GRID / 2 + 0.5) * _STEP, np.cumsum(chances) / chances.sum()


def _suspicions(
    vessel: ZoneVessel, vessels: VesselMap, field: FieldAroundDisc, found: Sequence[ZoneVessel], widest_vein: float
) -> Iterator[_Suspicion]:
    course, own = vessel.course, vessel.ring_widths
    none = np.zeros_like(own)
    if not vessel.label.decided:
        yield _Suspicion(Concern.LABEL, [(0.5, own, none), (0.5, none, own)])
        return

    def as_labeled(chance: float, widths: Floats, other: Floats = none) -> tuple[float, Floats, Floats]:
        return (chance, widths, other) if vessel.label is CLASSES[0] else (chance, other, widths)

    def suspect(concern: Concern, others: list[Floats], point: int | None = None) -> _Suspicion:
        return _Suspicion(concern, [as_labeled(_CHANCES[concern] / len(others), each) for each in others], point)

    too_wide = vessel.label is Label.ARTERY and vessel.width > widest_vein
    if not vessel.vouched:
        neighbors = (vessels.segments[key].label for key in (course.source, course.sequel) if key is not None)
        changes = _DOUBT_AT_CHANGE_OF_LABEL if vessel.label.opposite in neighbors else 0
        chance = max(vessel.doubt, _LEAST_DOUBT, changes, _DOUBT_OF_WIDEST_ARTERY if too_wide else 0)
        yield _Suspicion(Concern.LABEL, [as_labeled(chance, none, own)])
    if vessel.omission is Omission.TOO_SHORT:
        return
    if not vessel.presence[-1] and course.sequel is None and not leaves_field(course, field):
        carried = np.where(vessel.zone.rings > course.radii.max(), vessel.width, own)
        yield suspect(Concern.BREAKS_OFF, [carried], len(course.radii) - 1)
    if vessel.counted and vessel.counting in (Counting.USUAL, Counting.OUTWARD) and _is_loose(vessel, field, found):
        from_the_disc = np.where(vessel.zone.rings < course.radii.min(), vessel.width, own)
        yield suspect(Concern.LOOSE, [none, from_the_disc], 0)
    if len(swollen := np.flatnonzero(vessel.bulge)):
        with_bulge = np.exp(np.nanmean(np.log(course.wall_widths_px[(vessel.used | vessel.bulge) & ~course.excluded])))
        yield suspect(Concern.BULGE, [own * with_bulge / vessel.width], int(swollen[len(swollen) // 2]))
    if not vessel.counted or course.pinned.any():
        return
    if too_wide or _runs_with_another(vessel, found):
        pair = _FUSED_WIDTH * own
        yield _Suspicion(Concern.FUSED, [as_labeled(_CHANCE_FUSED, pair, pair if too_wide else none)])
    elif vessel.by_outline:
        yield suspect(Concern.NO_WALLS, [own * _OUTLINE_OFF, own / _OUTLINE_OFF])
    elif jump := _jump(course, vessel.used.tobytes()):
        point, least, most = jump
        yield suspect(Concern.WIDTH_JUMPS, [own * least / vessel.width, own * most / vessel.width], point)


def _is_loose(vessel: ZoneVessel, field: FieldAroundDisc, found: Sequence[ZoneVessel]) -> bool:
    course = vessel.course
    if (
        course.source is not None
        or course.pieces[0].nearest < _LOOSE_FROM
        or field.depth(course.points[0]) < FIELD_MARGIN
    ):
        return False
    others = [each.course.points for each in found if each.label is vessel.label and each is not vessel]
    return not others or np.hypot(*(np.concatenate(others) - course.points[0]).T).min() > _NEAR_SOURCE


def _runs_with_another(vessel: ZoneVessel, found: Sequence[ZoneVessel]) -> bool:
    """Whether one of the other class lies on it for much of the zone, where neither has walls to be seen."""
    course, (inner, outer) = vessel.course, vessel.zone.bounds
    within = (course.radii >= inner) & (course.radii <= outer)
    hidden = within & np.isnan(course.wall_widths_px)
    if np.count_nonzero(hidden) <= max(np.count_nonzero(within) / 2, _JUMP_SECTIONS):
        return False
    others = [each.course.points for each in found if each.label is vessel.label.opposite and each.counted]
    if not others:
        return False
    distances = np.linalg.norm(course.points[hidden, None] - np.concatenate(others), axis=2).min(1)
    return bool((distances < _NEAR_SOURCE / 2).sum() > _SHARED_COURSE * within.sum())


@lru_cache(maxsize=256)
def _jump(course: Course, used: bytes) -> tuple[int, float, float] | None:
    """Where its width changes most between two forks, and the widths on either side, if they are too unlike."""
    for place in range(len(course.segments)):
        points = np.flatnonzero(np.frombuffer(used, bool) & ~course.excluded & (course.owners == place))
        if len(points) >= 2 * _JUMP_SECTIONS:
            half = _JUMP_SECTIONS // 2
            widths = running_median(course.wall_widths_px[points], _JUMP_SECTIONS)[half:-half]
            if widths.max() > _JUMP * widths.min():
                middle = (widths.argmax() + widths.argmin()) // 2
                return int(points[half + middle]), float(widths.min()), float(widths.max())
    return None


def _disc_doubts(disc: Disc, found: Sequence[ZoneVessel], crve_px: float) -> Iterator[Doubt]:
    """A disc that is a little off does not matter. One of the wrong size, or that no vessels come from, does."""
    from_disc = sum(each.counted and each.course.radii.min() < NEAREST for each in found)
    fits = _CRVE_BY_DISC[0] < crve_px / disc.diameter < _CRVE_BY_DISC[1] and from_disc >= _LEAST_FROM_DISC
    if not (disc.vouched or fits):
        outcomes = (Possibility(_CHANCE_OF_WRONG_DISC / 2, sign * _EFFECT_OF_WRONG_DISC) for sign in (-1, 1))
        yield Doubt(Concern.DISC, None, tuple(outcomes), np.array([disc.x, disc.y]))
