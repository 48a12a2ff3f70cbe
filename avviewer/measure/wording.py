"""The measures in words, for the panel and the report alike."""

from avviewer.measure.avr import Calibers
from avviewer.measure.geometry import measure_geometry
from avviewer.measure.scale import ESTIMATED, Scale
from avviewer.vessels.segment import Label
from avviewer.vessels.vessel_map import VesselMap

_GEOMETRY = (
    ("Tortuosity", "tortuosity", "{:.3f}"),
    ("Density", "density", "{:.1%}"),
    ("Fractal dimension", "fractal_dimension", "{:.2f}"),
    ("Branching angle", "branching_angle_deg", "{:.0f}°"),
)


def headline(calibers: Calibers) -> str:
    ratio = calibers.ratio
    return f"AVR {ratio.avr:.2f} ({ratio.low:.2f}–{ratio.high:.2f})" if ratio else "No AVR"


def basis(vessels: VesselMap, calibers: Calibers, scale: Scale) -> str:
    if (ratio := calibers.ratio) is None:
        return calibers.reason
    crae, crve = (scale.describe(length, vessels.disc) for length in (ratio.crae_px, ratio.crve_px))
    lines = [
        f"CRAE {crae} · CRVE {crve}",
        f"{ratio.count} vessels each · {calibers.share_in_view:.0%} of zone {calibers.zone} in view",
    ]
    if scale.source(vessels.disc) == ESTIMATED:
        lines.append("µm are estimated from the disc's size")
    if vessels.overruled:
        lines.append(f"Measured although it was refused: {vessels.overruled}")
    return "\n".join(lines)


def geometry_rows(vessels: VesselMap) -> list[list[str]]:
    """Each measure's name, and its value for the arteries and for the veins."""
    classes = [measure_geometry(vessels, label) for label in (Label.ARTERY, Label.VEIN)]
    return [
        [title, *("–" if (value := getattr(each, name)) is None else form.format(value) for each in classes)]
        for title, name, form in _GEOMETRY
    ]
