"""CRAE, CRVE and the AVR, with a range from all that is uncertain in them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from avviewer.measure.calibers.doubts import Doubt, find_doubts, shift_distribution
from avviewer.measure.calibers.knudtson import LEAST_VESSELS, MOST_VESSELS
from avviewer.measure.calibers.photo_error import photo_error
from avviewer.measure.calibers.rings import Rings
from avviewer.measure.calibers.zone import Zone, field_around, temporal_direction
from avviewer.measure.calibers.zone_vessels import Omission, ZoneVessel, zone_vessels
from avviewer.vessels.arrays import Floats
from avviewer.vessels.segment import Label
from avviewer.vessels.vessel_map import VesselMap

# Raise this with any change that moves the AVR of a stored map, and say so in the changelog.
METHOD_VERSION = 4
ON_EARLIER_WIDTHS = 3  # the same method, on a map that keeps the widths of an earlier one
TOLERANCE = 0.02  # a change of the AVR that does not matter
SETTLED_RISK = 0.1  # a chance that what is in doubt moves the AVR by more than that

# The rest was fitted to visits (benchmarks.visits), and to whole maps with their nasal side cut off (benchmarks.avr).
_SEEN_AT = np.linspace(0.6, 1.0, 9)  # disc diameters from its center; a vessel that is not seen here is not known
_HIDDEN_FLOW = 0.5  # of the usual sum of squared widths, that the vessels of a hidden sector have
# Relative standard deviations of the AVR: between visits with good photos, and for each vessel missing from the six.
_VISIT_ERROR, _MISSING_ERROR = 0.029, 0.015
_TEMPORAL_DEGREES = (85, 115)  # from the fovea's direction, between which a vessel fades out of the temporal AVR
_LEAST_TEMPORAL_IN_VIEW = 0.85
_LEAST_TEMPORAL_VESSELS = 2


@dataclass(frozen=True)
class Ratio:
    crae_px: float
    crve_px: float
    count: int  # of arteries or of veins on a typical ring, whichever is less, up to six
    low: float  # the AVR's 90% range
    high: float

    @property
    def avr(self) -> float:
        return self.crae_px / self.crve_px


@dataclass(frozen=True)
class Calibers:
    """Either `ratio` or the `reason` why there is none."""

    zone: Zone
    ratio: Ratio | None = None
    reason: str = ""
    share_in_view: float | None = None
    vessels: list[ZoneVessel] = field(default_factory=list)  # all that cross the zone, widest first
    on_a_ring: tuple[int, int] = (0, 0)  # the arteries and the veins that a typical ring crosses
    doubts: list[Doubt] = field(default_factory=list)  # the weightiest first
    risk: float = 1.0  # the chance that they move the AVR by over TOLERANCE
    weakness: str = ""  # what the doubt about the photo is mostly due to

    @property
    def settled(self) -> bool:
        return self.ratio is not None and self.risk < SETTLED_RISK

    def of(self, label: Label) -> list[ZoneVessel]:
        return [vessel for vessel in self.vessels if vessel.label is label]

    @cached_property
    def counted(self) -> list[ZoneVessel]:
        """The vessels that the ratio rests on: the arteries, and then the veins."""
        return [each for label in (Label.ARTERY, Label.VEIN) for each in self.of(label) if each.counted and self.ratio]

    @property
    def unlabeled(self) -> list[ZoneVessel]:
        """The vessels that nobody has labeled, and that would count if they were."""
        return _unlabeled(self.vessels, self.on_a_ring)


def measure_calibers(vessels: VesselMap, zone: Zone = Zone.B, named: Sequence[ZoneVessel] = ()) -> Calibers:
    """Vessels that are among the `named` keep their names."""
    disc = vessels.disc
    if vessels.flaw:
        return Calibers(zone, reason=vessels.flaw)
    if disc is None:
        return Calibers(zone, reason="No optic disc is in view.")
    view = field_around(vessels, disc)
    if (share := view.share(zone)) < (least := zone.least_in_view):
        reason = f"Only {int(share * 100)}% of zone {zone} is in view; the AVR needs {least:.0%}."
        return Calibers(zone, reason=reason, share_in_view=share)
    rings = Rings(zone_vessels(vessels, disc, zone, view))
    counts, found = rings.counts(), rings.accounted(named)
    arteries, veins = _on_a_ring(counts)
    calibers = Calibers(zone, share_in_view=share, vessels=found, on_a_ring=(arteries, veins))
    if min(arteries, veins) < LEAST_VESSELS:
        reason = (
            f"Too few vessels can be measured in zone {zone} (arteries: {arteries}, veins: {veins}); "
            f"the AVR needs {LEAST_VESSELS} of each."
        )
        return replace(calibers, reason=reason)
    if calibers.unlabeled:
        return replace(calibers, reason=f"Vessels in zone {zone} that the AVR would rest on have no label yet.")

    hidden = 1 - float(view.ring_shares(_SEEN_AT).mean())
    crae, crve = (float(each) / math.sqrt(1 - _HIDDEN_FLOW * hidden) for each in rings.equivalents())
    noise = math.hypot(
        _VISIT_ERROR,
        *(_MISSING_ERROR * max(MOST_VESSELS - count, 0) for count in counts),
        *(each.share * each.width_error for each in found),
    )
    error = photo_error(vessels, crae, hidden)
    doubts = find_doubts(vessels, disc, view, found, rings, error.deviation)
    avr = crae / crve
    shifts, at_most = shift_distribution(doubts, noise)
    low, high = (avr * np.exp(np.interp((0.05, 0.95), at_most, shifts))).tolist()
    ratio = Ratio(crae, crve, min(arteries, veins, MOST_VESSELS), min(low, avr), max(high, avr))
    return replace(calibers, ratio=ratio, doubts=doubts, risk=risk_of(doubts, avr), weakness=error.cause)


def risk_of(doubts: Sequence[Doubt], avr: float) -> float:
    """The chance that they move the AVR by over TOLERANCE."""
    shifts, at_most = shift_distribution(doubts, 0)
    below, within = np.interp((avr - TOLERANCE, avr + TOLERANCE), avr * np.exp(shifts), at_most).tolist()
    return round(float(1 - (within - below)), 6)


def temporal_avr(vessels: VesselMap) -> float | None:
    """The AVR of zone B's temporal half, which a photo of the macula shows whole. None where it does not."""
    disc, direction = vessels.disc, temporal_direction(vessels)
    if vessels.flaw or disc is None or direction is None:
        return None
    view = field_around(vessels, disc)
    if view.share(Zone.B, _temporal_weight(view.rays, direction)) < _LEAST_TEMPORAL_IN_VIEW:
        return None
    temporal = []
    for each in zone_vessels(vessels, disc, Zone.B, view):
        weight = _temporal_weight(each.course.points[each.used], direction).mean()
        if weight > 0:
            temporal.append(replace(each, presence=each.presence * weight))
    rings = Rings(temporal)
    on_a_ring = _on_a_ring(rings.counts())
    if min(on_a_ring) < _LEAST_TEMPORAL_VESSELS or _unlabeled(rings.accounted(), on_a_ring):
        return None
    crae, crve = rings.equivalents()
    return float(crae / crve)


def _temporal_weight(points: Floats, direction: Floats) -> Floats:
    degrees = np.degrees(np.arccos(np.clip(points @ direction / np.hypot(*points.T), -1, 1)))
    return np.interp(degrees, _TEMPORAL_DEGREES, (1, 0))


def _on_a_ring(counts: tuple[float, float]) -> tuple[int, int]:
    arteries, veins = (math.floor(count + 0.5) for count in counts)
    return arteries, veins


def _unlabeled(vessels: Sequence[ZoneVessel], on_a_ring: tuple[int, int]) -> list[ZoneVessel]:
    narrowest = min((each.width for each in vessels if each.counted), default=0)
    least = narrowest if min(on_a_ring) >= MOST_VESSELS else 0
    waiting = (each for each in vessels if each.omission is Omission.NO_LABEL and not each.vouched)
    return [each for each in waiting if each.width > least and each.presence.mean() > 0.5]
