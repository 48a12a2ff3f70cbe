"""All measures besides the AVR: what each is called, what it means, and its value."""

from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from avviewer.measure.calibers.avr import Calibers
from avviewer.measure.calibers.hubbard import hubbard_equivalents
from avviewer.measure.more.arcades import temporal_arcades
from avviewer.measure.more.geometry import fractal_dimension, measure_geometry
from avviewer.measure.more.junctions import crossings, forks
from avviewer.measure.more.regional import class_points
from avviewer.measure.more.regions import ETDRS_RADII_UM, Region, RegionName, disc_to_fovea, lay_out_regions
from avviewer.vessels.segment import CLASSES, Label
from avviewer.vessels.signs import Sign
from avviewer.vessels.vessel_map import VesselMap

Values = dict[str, float | None]  # by column


class Measure(NamedTuple):
    """In a name, `{}` stands for artery or vein. In a meaning, `{vessels}` does, and `{region}` for where."""

    name: str
    title: str
    form: str  # of a value in the window
    unit: str
    meaning: str

    @property
    def by_class(self) -> bool:
        return "{}" in self.name

    def column(self, label: Label | None = None, region: RegionName | None = None) -> str:
        return self.name.format(label) + (f"_{region}" if region else "")


# fmt: off
TORTUOSITY = Measure("{}_tortuosity", "Tortuosity", "{:.4f}", "",
                     "Arc length over chord length of a typical stretch of the {vessels} in {region}")
DENSITY = Measure("{}_density", "Density", "{:.1%}", "share", "How much of {region} the {vessels} cover")
FRACTAL_DIMENSION = Measure("{}_fractal_dimension", "Fractal dimension", "{:.2f}", "",
                            "The information dimension of the {vessels} in {region}, in which wide ones count for more")
BRANCHING_ANGLE = Measure("{}_branching_angle_deg", "Branching angle", "{:.0f}°", "degrees",
                          "The mean angle at the forks of the {vessels}, in which large ones count for more")
CALIBER = Measure("{}_caliber_px", "Caliber", "{:.1f} px", "px",
                  "The mean width of the widest stretches of the {vessels} in {region}")
CURVATURE = Measure("{}_curvature", "Curvature", "{:.2f}", "radians per disc diameter",
                    "The mean absolute curvature of the {vessels} in {region}. Unlike in SIVA, it is not squared")
TORTUOSITY_DENSITY = Measure("{}_tortuosity_density", "Tortuosity density", "{:.3f}", "per disc diameter",
                             "Grisan's measure of how often and how deeply the {vessels} turn from side to side")
ARCADE_ANGLE = Measure("{}_arcade_angle_deg", "Arcade angle", "{:.0f}°", "degrees",
                       "The angle at the disc between the upper and the lower temporal arcade of the {vessels}")
FORKS = Measure("{}_forks", "Forks", "{}", "count",
                "The forks of the {vessels} in {region}, off the disc and without twigs")
CROSSINGS = Measure("crossings", "Crossings", "{}", "count",
                    "Where an artery and a vein cross in {region}, off the disc and without twigs")
DISC_TO_FOVEA_PX = Measure("disc_to_fovea_px", "Disc to fovea", "{:.0f} px", "px",
                           "From the disc's center to the fovea")
DISC_TO_FOVEA = Measure("disc_to_fovea_dd", "Disc to fovea", "{:.2f} discs", "disc diameters",
                        "From the disc's center to the fovea")
DISC_TO_FOVEA_UM = Measure("disc_to_fovea_um", "Disc to fovea", "{:.0f} µm", "µm",
                           "From the disc's center to the fovea, where there is a scale")
HUBBARD = Measure("{}_hubbard_um", "Hubbard caliber", "{:.0f} µm", "µm",
                  "The central equivalent of the {vessels} in the chosen zone by the formulas of Parr and Hubbard, "
                  "where there is a scale")
NICKING = Measure("nicking", "Nicking", "{}", "count",
                  "The crossings that a grader marked for arteriovenous nicking. Empty where nobody has looked")
FOCAL_NARROWING = Measure("focal_narrowing", "Focal narrowing", "{}", "count",
                          "The places that a grader marked for focal narrowing. Empty where nobody has looked")
# fmt: on

SIGNS = {NICKING: Sign.NICKING, FOCAL_NARROWING: Sign.FOCAL_NARROWING}
GEOMETRY = (TORTUOSITY, DENSITY, FRACTAL_DIMENSION, BRANCHING_ANGLE)
OF_WHOLE_FIELD = (
    *(CURVATURE, TORTUOSITY_DENSITY, ARCADE_ANGLE, FORKS, CROSSINGS),
    *(DISC_TO_FOVEA_PX, DISC_TO_FOVEA, DISC_TO_FOVEA_UM, HUBBARD, *SIGNS),
)


def measures_of(region: RegionName) -> tuple[Measure, ...]:
    if region is RegionName.ETDRS_CENTER:  # it is nearly free of vessels
        return (DENSITY,)
    of_pole = (FORKS, CROSSINGS, FRACTAL_DIMENSION) if region is RegionName.POLE else ()
    return (CALIBER, DENSITY, TORTUOSITY, CURVATURE, *of_pole)


def geometry_values(vessels: VesselMap) -> Values:
    classes = {label: asdict(measure_geometry(vessels, label)) for label in CLASSES}
    return {f"{label}_{name}": value for label, own in classes.items() for name, value in own.items()}


def unscaled_values(vessels: VesselMap) -> Values:
    """All but `GEOMETRY` and what hangs on the scale."""
    values: Values = {measure.name: vessels.signs.count(sign) for measure, sign in SIGNS.items()}
    if (disc := vessels.disc) is None:
        return values
    if axis := disc_to_fovea(vessels):
        values |= {DISC_TO_FOVEA_PX.name: abs(axis), DISC_TO_FOVEA.name: abs(axis) / disc.diameter}
    places = {}
    for label in CLASSES:
        if (own := class_points(vessels, label)).paths:
            arcades = temporal_arcades(vessels, label)
            values[CURVATURE.column(label)] = own.mean(own.curvatures)
            values[TORTUOSITY_DENSITY.column(label)] = own.mean(own.tortuosity_densities)
            values[ARCADE_ANGLE.column(label)] = arcades.degrees if arcades else None
            places[FORKS.column(label)] = forks(vessels, label)
    if len(places) == len(CLASSES):
        places[CROSSINGS.name] = crossings(vessels)
    values |= {column: len(points) for column, points in places.items()}
    regions = lay_out_regions(vessels)
    if (pole := regions.get(RegionName.POLE)) and pole.area_in_view(vessels.field_outline):
        values |= {f"{column}_{RegionName.POLE}": int(pole.contains(each).sum()) for column, each in places.items()}
        for label in CLASSES:
            values[FRACTAL_DIMENSION.column(label, RegionName.POLE)] = fractal_dimension(vessels, label, pole)
    return values | _regional(vessels, {name: each for name, each in regions.items() if name not in ETDRS_RADII_UM})


def scaled_values(vessels: VesselMap, calibers: Calibers, um_per_px: float | None) -> Values:
    """What a scale makes possible or changes. Each of those columns is there, with None if it has no value."""
    axis, hubbard = disc_to_fovea(vessels), hubbard_equivalents(calibers, um_per_px) if um_per_px else None
    values: Values = {DISC_TO_FOVEA_UM.name: abs(axis) * um_per_px if axis and um_per_px else None}
    values |= zip(map(HUBBARD.column, CLASSES), hubbard or (None, None), strict=True)
    values |= {
        each.column(label, name): None for name in ETDRS_RADII_UM for each in measures_of(name) for label in CLASSES
    }
    regions = lay_out_regions(vessels, um_per_px)
    return values | _regional(vessels, {name: each for name, each in regions.items() if name in ETDRS_RADII_UM})


def _regional(vessels: VesselMap, regions: dict[RegionName, Region]) -> Values:
    values: Values = {}
    for name, region in regions.items():
        if (area := region.area_in_view(vessels.field_outline)) is None:
            continue
        for label in CLASSES:
            if not (own := class_points(vessels, label)).paths:
                continue
            pixels, stride = own.pixels
            values[DENSITY.column(label, name)] = float(stride * np.count_nonzero(region.contains(pixels)) / area)
            if vessels.disc and CALIBER in measures_of(name):
                within = region.contains(own.points)
                values[CALIBER.column(label, name)] = own.caliber(within, area)
                values[TORTUOSITY.column(label, name)] = own.tortuosity(within)
                values[CURVATURE.column(label, name)] = own.mean(own.curvatures, within)
    return values
