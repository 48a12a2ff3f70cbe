"""CRAE, CRVE and the AVR, with a range from all that is uncertain in them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from avviewer.measure.knudtson import LEAST_VESSELS, MOST_VESSELS, equivalents, ratios
from avviewer.measure.zone import Zone, ZoneVessel, lost_vessels, share_in_view, zone_vessels
from avviewer.vessels.arrays import Floats
from avviewer.vessels.disc import Disc
from avviewer.vessels.segment import Label
from avviewer.vessels.vessel_map import VesselMap

# Of the zone. With less in view, the AVR's bias grows quickly (benchmarks.avr).
LEAST_SHARE_IN_VIEW = 0.55
TOLERANCE = 0.02  # a change of the AVR that does not matter
SETTLED_RISK = 0.1  # a chance that wrong labels move the AVR by more than that
_DRAWS = 240
# However sure the model is, it is sometimes wrong about a vessel that nobody has looked at.
_LEAST_DOUBT = 0.01
# Standard deviations, in disc diameters, of a found disc's center and diameter.
_DISC_ERROR = 0.04
# Relative standard deviations of the AVR: from vessels that are missed or followed differently,
# and for each unit of the zone's share that is out of view.
_TRACING_ERROR = 0.03
_OUT_OF_VIEW_ERROR = 0.2


@dataclass(frozen=True)
class Ratio:
    crae_px: float
    crve_px: float
    count: int  # of arteries, and of veins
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
    vessels: list[ZoneVessel] = field(default_factory=list)  # widest first
    risk: float = 1.0  # the chance that checking every label would move the AVR by over TOLERANCE
    broken: bool = False  # a vessel that would move it as much breaks off in the zone, unmeasured

    @property
    def settled(self) -> bool:
        return self.ratio is not None and self.risk < SETTLED_RISK

    def of(self, label: Label) -> list[ZoneVessel]:
        return [vessel for vessel in self.vessels if vessel.label is label and vessel.width is not None]

    @property
    def counted(self) -> list[ZoneVessel]:
        """The vessels that the ratio rests on."""
        count = self.ratio.count if self.ratio else 0
        return self.of(Label.ARTERY)[:count] + self.of(Label.VEIN)[:count]


def measure_calibers(vessels: VesselMap, zone: Zone = Zone.B) -> Calibers:
    disc = vessels.disc
    if vessels.flaw:
        return Calibers(zone, reason=vessels.flaw)
    if disc is None:
        return Calibers(zone, reason="No optic disc is in view.")
    share = share_in_view(vessels.field_outline, disc, zone)
    calibers = Calibers(zone, share_in_view=share, vessels=zone_vessels(vessels, disc, zone))
    if share < LEAST_SHARE_IN_VIEW:
        reason = f"Only {int(share * 100)}% of zone {zone} is in view; the AVR needs {LEAST_SHARE_IN_VIEW:.0%}."
        return replace(calibers, reason=reason, vessels=[])
    arteries, veins = ([vessel.width or 0 for vessel in calibers.of(label)] for label in (Label.ARTERY, Label.VEIN))
    if (summary := equivalents(arteries, veins)) is None:
        reason = (
            f"Too few vessels can be measured in zone {zone} (arteries: {len(arteries)}, veins: {len(veins)}); "
            f"the AVR needs {LEAST_VESSELS} of each."
        )
        return replace(calibers, reason=reason)
    narrowest = min(arteries[summary[2] - 1], veins[summary[2] - 1]) if summary[2] == MOST_VESSELS else 0
    if any(not each.vouched and (each.width or 0) > narrowest for each in calibers.of(Label.UNDECIDED)):
        return replace(calibers, reason=f"Vessels in zone {zone} that the AVR would rest on have no label yet.")
    avr = summary[0] / summary[1]
    random = np.random.default_rng(0)
    by_labels = _draw_ratios(calibers.vessels, _DRAWS, random, vary_widths=False)
    nearby = [zone_vessels(vessels, other, zone) for other in _nearby_discs(disc)]
    drawn = np.concatenate(
        [_draw_ratios(calibers.vessels, _DRAWS, random)]
        + [_draw_ratios(other, _DRAWS // 2, random) for other in nearby]
    )
    drawn *= 1 + random.normal(0, np.hypot(_TRACING_ERROR, _OUT_OF_VIEW_ERROR * (1 - share)), len(drawn))
    low, high = np.nanpercentile(np.append(drawn, avr), (5, 95)).tolist()
    risk = 1 - float(np.mean(np.abs(by_labels - avr) <= TOLERANCE))
    for label, width in lost_vessels(vessels, disc, zone, calibers.vessels):
        (arteries if label is Label.ARTERY else veins).append(width)
    crae, crve, _ = equivalents(arteries, veins) or summary
    shift = crae / crve - avr
    ratio = Ratio(*summary, min(low, avr) + min(shift, 0), max(high, avr) + max(shift, 0))
    return replace(calibers, ratio=ratio, risk=risk, broken=abs(shift) > TOLERANCE)


def chance_of_artery(vessel: ZoneVessel) -> float:
    if not vessel.label.decided:
        return 0.5
    doubt = 0.0 if vessel.vouched else max(vessel.doubt, _LEAST_DOUBT)
    return 1 - doubt if vessel.label is Label.ARTERY else doubt


def _nearby_discs(disc: Disc) -> list[Disc]:
    step = _DISC_ERROR * disc.diameter * (0.5 if disc.vouched else 1)
    moves = ((step, 0, step), (-step, 0, step), (0, step, -step), (0, -step, -step))
    return [Disc(disc.x + right, disc.y + down, disc.diameter + wider) for right, down, wider in moves]


def _draw_ratios(
    vessels: Sequence[ZoneVessel], count: int, random: np.random.Generator, vary_widths: bool = True
) -> Floats:
    # What a grader has left undecided widens the range, but is no longer a label left to check.
    vessels = [each for each in vessels if each.width and (vary_widths or each.label.decided or not each.vouched)]
    widths = np.tile([vessel.width or 0.0 for vessel in vessels], (count, 1))
    if vary_widths:
        widths += random.standard_normal(widths.shape) * [vessel.width_error for vessel in vessels]
    # Stratified, so that a vessel with a doubt of 5% is flipped in 5% of the draws, not in about as many.
    levels = random.permuted(np.tile((np.arange(count)[:, None] + 0.5) / count, len(vessels)), axis=0)
    is_artery = levels < [chance_of_artery(vessel) for vessel in vessels]
    return ratios(widths, is_artery, ~is_artery)
