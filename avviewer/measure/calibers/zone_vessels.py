"""Each vessel that crosses a zone, with its width and the rings that it crosses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property, lru_cache

import numpy as np

from avviewer.graph.courses import NEAREST, Course, vessel_courses
from avviewer.measure.calibers.bulges import bulges
from avviewer.measure.calibers.zone import FieldAroundDisc, Zone
from avviewer.vessels.arrays import Floats, Ints, Mask
from avviewer.vessels.disc import Disc
from avviewer.vessels.segment import Counting, Label, Segment, SegmentId
from avviewer.vessels.vessel_map import VesselMap

# Lengths are in disc diameters. The numbers were chosen on repeats and visits (benchmarks.avr, benchmarks.visits).
_REACH = 0.5  # outside the zone, over which a vessel is followed and its sections' weight fades
_FAINT_WEIGHT = 0.01  # of a section beyond that. It matters only to a vessel that has no others
_LEAST_SECTIONS = 3  # with both walls, to do without the drawn outline
_LEAST_LENGTH = 0.2  # of a vessel without walls that nobody has vouched for
_SHARED_NOISE = 3  # this many neighboring sections count as one
_LEAST_SPREAD, _OUTLINE_ERROR = 0.06, 0.15  # relative SDs: of a section's width, and of a width from the outline
_ARRIVES = 0.75  # a vessel that ends beyond this, but before the zone, may have been traced too short
FIELD_MARGIN = 0.2  # a vessel that ends nearer to the field's edge has left the field
# A vessel that leaves the field is carried on to the outer ring. It fades in between these radii of leaving.
_CARRIED_FROM, _CARRIED_FULLY = 0.6, 1.0


class Omission(StrEnum):
    """Why a vessel has no share in the AVR."""

    NARROW = "not among the six widest"
    EXCLUDED = "excluded"
    NO_LABEL = "neither artery nor vein"
    REJECTED = "not a vessel"
    TOO_SHORT = "too short to measure"
    ENDS_EARLY = "ends before the zone"


@dataclass(frozen=True, eq=False)
class ZoneVessel:
    course: Course
    zone: Zone
    used: Mask  # of the course's points: those that its width is taken at, or would be if they were not excluded
    width: float  # in pixels: the mean of those points' widths
    bulge: Mask  # of the course's points: those that are left out, since no vessel swells and narrows again
    presence: Floats  # on each ring: 1 where it crosses, 0 where not, and between where it is carried on in part
    width_error: float  # a relative standard deviation
    by_outline: bool  # its walls were not found, so its width is that of the drawn outline
    segments: tuple[Segment, ...]  # those that lie in the zone or are measured for it
    doubt: float  # the model's chance that artery and vein are swapped
    vouched: bool
    omission: Omission | None
    name: str = ""  # such as A1
    share: float = 0.0  # in its class's equivalent; the shares of a class add up to 1

    @property
    def label(self) -> Label:
        return self.course.label

    @property
    def counted(self) -> bool:
        return self.share > 0

    @property
    def ring_widths(self) -> Floats:
        """Zero on the rings where it cannot count."""
        usable = self.omission not in (Omission.EXCLUDED, Omission.TOO_SHORT, Omission.REJECTED)
        return self.width * self.presence if usable else np.zeros_like(self.presence)

    @cached_property
    def sections(self) -> dict[SegmentId, Ints]:
        """The `used` points of each segment, from the disc outward. A grader may have excluded some."""
        return self.course.by_segment(self.used)

    @property
    def first(self) -> SegmentId:
        return self.segments[0].id

    @property
    def counting(self) -> Counting:
        return self.course.counting


def zone_vessels(vessels: VesselMap, disc: Disc, zone: Zone, field: FieldAroundDisc) -> list[ZoneVessel]:
    """Widest first. They have no names and no shares yet."""
    courses = vessel_courses(vessels, disc, zone.bounds[1] + _REACH)
    found = [vessel for course in courses if (vessel := _zone_vessel(course, zone, field))]
    if any(each.by_outline for each in found):
        factor = _walls_by_outline([each.course for each in found])
        found = [replace(each, width=factor * each.width) if each.by_outline else each for each in found]
    return sorted(found, key=lambda vessel: (-vessel.width, vessel.course.segments[0].id))


def leaves_field(course: Course, field: FieldAroundDisc) -> bool:
    return course.sequel is None and field.depth(course.points[-1]) < FIELD_MARGIN


def _presence(course: Course, zone: Zone, field: FieldAroundDisc) -> Floats | None:
    rings, nearest, farthest = zone.rings, min(piece.nearest for piece in course.pieces), course.radii.max()
    if (counting := course.counting) is not Counting.USUAL and farthest >= NEAREST:
        nearest = nearest if counting is Counting.OUTWARD else 0
        farthest = farthest if counting is Counting.INWARD else np.inf
    if nearest > rings[-1] or farthest < _CARRIED_FROM:
        return None
    reached = min((farthest - _CARRIED_FROM) / (_CARRIED_FULLY - _CARRIED_FROM), 1)
    carried = np.sqrt(reached) if farthest < rings[-1] and leaves_field(course, field) else 0.0
    presence = np.where(rings < nearest, 0, np.where(rings <= farthest, 1, carried))
    return presence if presence.any() or (farthest > _ARRIVES and course.sequel is None) else None


def _walls_by_outline(courses: Sequence[Course]) -> float:
    """How much wider vessels are between their walls than they are drawn, in this photo."""
    ratios = np.concatenate([[np.nan], *(each.wall_widths_px / each.outline_widths_px.clip(0.5) for each in courses)])
    ratios = ratios[~np.isnan(ratios)]
    return float(np.median(ratios)) if len(ratios) else 1.0


@lru_cache(maxsize=256)
def _zone_vessel(course: Course, zone: Zone, field: FieldAroundDisc) -> ZoneVessel | None:
    """None for a course that has nothing to do with the zone."""
    if (presence := _presence(course, zone, field)) is None:
        return None
    inner, outer = zone.bounds
    outside = np.maximum(inner - course.radii, course.radii - outer)
    is_pinned = bool((course.pinned & ~course.excluded).any())
    weights = course.pinned.astype(float) if is_pinned else _section_weights(course, outside)
    bulge = (weights > _FAINT_WEIGHT) & (not is_pinned) & bulges(course)
    walled = (weights > 0) & (course.wall_widths_px > 0) & ~bulge
    by_outline = int(walled.sum()) < (1 if is_pinned else _LEAST_SECTIONS)
    usable = weights > 0 if by_outline else walled
    used = usable & (weights > _FAINT_WEIGHT)
    if np.count_nonzero(used) < _LEAST_SECTIONS:
        used = usable
    omission = _omission(course, used, used & (weights == 1), by_outline, presence)
    if omission is not Omission.EXCLUDED and (usable & ~course.excluded).any():
        usable = usable & ~course.excluded
    widths = course.outline_widths_px.clip(0.5) if by_outline else course.wall_widths_px
    logs, weights = np.log(widths[usable]), weights[usable]
    mean = np.median(logs) if is_pinned else np.average(logs, weights=weights)
    spread = np.sqrt(np.average((logs - mean) ** 2, weights=weights))
    error = max(spread, _LEAST_SPREAD) / np.sqrt(max(weights.sum() / _SHARED_NOISE, 1))
    shares = np.bincount(course.owners[used], minlength=len(course.segments)) / np.count_nonzero(used)
    return ZoneVessel(
        *(course, zone, used, float(np.exp(mean)), bulge, presence),
        width_error=_OUTLINE_ERROR if by_outline else error,
        by_outline=by_outline,
        segments=tuple(course.segments[place] for place in sorted(set(course.owners[used | (outside <= 0)].tolist()))),
        doubt=float(shares @ [segment.doubt for segment in course.segments]),
        vouched=bool(shares @ [segment.vouched for segment in course.segments] > 0.5),
        omission=omission,
    )


def _section_weights(course: Course, outside: Floats) -> Floats:
    """`outside` is each point's distance from the zone. For a vessel that is carried into it, the nearest stand in."""
    weights = np.clip(1 - (outside - max(outside.min(), 0)) / _REACH, _FAINT_WEIGHT, 1)
    off_disc = course.radii >= min(NEAREST, course.radii.max())
    return weights * (off_disc & (outside <= max(_REACH, outside.min())))


def _omission(course: Course, used: Mask, core: Mask, by_outline: bool, presence: Floats) -> Omission | None:
    if course.label is Label.NOT_VESSEL:
        return Omission.REJECTED
    if course.excluded[core if core.any() else used].all() and not _has_more(course, used, core):
        return Omission.EXCLUDED
    if by_outline and _is_stub(course):
        return Omission.TOO_SHORT
    return None if presence.any() else Omission.ENDS_EARLY


def _has_more(course: Course, used: Mask, core: Mask) -> bool:
    """Whether a vessel whose sections in the zone are all excluded was meant to be measured just outside it.

    That is so where a grader excluded a stretch, and left the rest of the same segment.
    """
    return bool((used & ~course.excluded & np.isin(course.owners, course.owners[core])).any())


def _is_stub(course: Course) -> bool:
    wanted = any(segment.vouched or segment.counting is not Counting.USUAL for segment in course.segments)
    return not wanted and course.along[-1] < _LEAST_LENGTH
