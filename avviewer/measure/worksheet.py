"""CRAE or CRVE worked out step by step from the listed widths, so that a grader can check it by hand."""

from collections.abc import Sequence

import numpy as np

from avviewer.measure.calibers.avr import Calibers
from avviewer.measure.calibers.knudtson import (
    BRANCHING,
    MOST_VESSELS,
    NEXT_NARROWER,
    among_six_widest,
    joinings,
    six_widest,
)
from avviewer.measure.calibers.zone_vessels import ZoneVessel
from avviewer.vessels.arrays import Floats
from avviewer.vessels.segment import Counting, Label

_MISSING, _CUT_OFF = "missing", "cut off"
_MISSING_NOTE = f"A missing vessel counts at {NEXT_NARROWER:.0%} of the one before it."
_CUT_OFF_NOTE = "A vessel that the photo's edge cuts off before the zone counts for less than its width."


def worksheet(calibers: Calibers, label: Label, um_per_px: float | None) -> str:
    """Empty where there is no AVR."""
    if (ratio := calibers.ratio) is None:
        return ""
    name, plural, result = (
        ("CRAE", "arteries", ratio.crae_px) if label is Label.ARTERY else ("CRVE", "veins", ratio.crve_px)
    )
    factor, unit = (um_per_px, "µm") if um_per_px else (1.0, "px")
    vessels = [each for each in calibers.of(label) if each.counted]
    widths = factor * np.transpose([each.ring_widths for each in vessels])
    widths *= among_six_widest(widths, np.array([each.counting is Counting.ALWAYS for each in vessels]))
    on_rings, names = six_widest(widths), [_names(vessels, ring, own) for ring, own in enumerate(widths)]
    parts = [_parts(*place) for place in zip(on_rings.T, zip(*names, strict=True), strict=True)]
    lines = [f"The six widest {plural} across the zone, in {unit}:"]
    for mean, own in zip(on_rings.mean(0), parts, strict=True):
        terms = [f"{share:.1%} × {width:.1f} ({source})".replace(".0%", "%") for source, share, width in own]
        lines.append(f"    {mean:.1f} ({own[0][0]})" if len(own) == 1 else f"    {mean:.1f} = {' + '.join(terms)}")
    notes = {
        "Where vessels fork or end in the zone, several share one place, each by its part of the zone.": any(
            len(own) > 1 for own in parts
        ),
        _CUT_OFF_NOTE: any(_CUT_OFF in source for own in parts for source, _, _ in own),
        _MISSING_NOTE: any(source == _MISSING for own in parts for source, _, _ in own),
    }
    lines += [note for note, applies in notes.items() if applies]
    lines += ["", "Knudtson's formula joins the widest with the narrowest, until one is left:"]
    steps = joinings(on_rings.mean(0), label)
    lines += [f"    {BRANCHING[label]} × √({a:.1f}² + {b:.1f}²) = {trunk:.1f}" for a, b, trunk in steps]
    if (raised := round(float(factor * result / steps[-1].trunk), 3)) != 1:
        lines += ["", "Add what the vessels that are out of view usually give:"]
        lines.append(f"    {raised} × {steps[-1].trunk:.1f} = {factor * result:.1f}")
    return "\n".join([*lines, "", f"{name} = {factor * result:.1f} {unit}"])


def _names(vessels: list[ZoneVessel], ring: int, widths: Floats) -> list[str]:
    """Of those that have the six places on one ring."""
    ranked = (vessels[at] for at in np.argsort(-widths, kind="stable") if widths[at])
    names = [
        each.name if (share := each.presence[ring]) == 1 else f"{share:.0%} of {each.name}, {_CUT_OFF}"
        for each in ranked
    ]
    return names + [_MISSING] * (MOST_VESSELS - len(names))


def _parts(widths: Floats, names: Sequence[str]) -> list[tuple[str, float, float]]:
    """Who has one of the six places, on what share of the rings, and with what mean width."""
    rings = {str(name): np.equal(names, name) for name in names}
    return [(name, float(own.mean()), float(widths[own].mean())) for name, own in rings.items()]
