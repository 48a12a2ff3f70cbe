"""What a nasal side that is out of view does to the AVR."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from avviewer.measure.calibers.avr import measure_calibers, temporal_avr
from avviewer.vessels.vessel_map import VesselMap
from benchmarks.common import print_table

_EDGES = (1.1, 0.85, 0.6, 0.35)  # disc diameters from its center


def cut_off(vessels: VesselMap, distance: float) -> VesselMap:
    """The map as if the field ended on an upright line, `distance` disc diameters to the nasal side of the disc."""
    disc = vessels.disc
    outward = np.array([1.0 if disc.x > vessels.size[1] / 2 else -1.0, 0])
    edge, along = np.array([disc.x, disc.y]) + distance * disc.diameter * outward, np.array([0, 1e4])
    half = np.float32([edge + along, edge - along, edge - along - 1e4 * outward, edge + along - 1e4 * outward])
    outline = cv2.intersectConvexConvex(np.float32(vessels.field_outline), half)[1][:, 0]
    segments = []
    for each in vessels.segments.values():
        shape = each.shape
        if (seen := (shape.centerline - edge) @ outward < 0).sum() > 1:
            cut = replace(shape, centerline=shape.centerline[seen], widths=shape.widths[seen], walls=shape.walls[seen])
            segments.append(replace(each, shape=cut))
    return replace(vessels, field_outline=outline).with_segments(segments)


def report_cut_off(maps: Sequence[VesselMap]) -> None:
    wholes = [(each, own.ratio) for each in maps if (own := measure_calibers(each)).ratio and own.share_in_view > 0.95]
    rows = []
    for distance in _EDGES:
        cuts = [(cut_off(vessels, distance), vessels, whole) for vessels, whole in wholes]
        measured = [(own, whole) for cut, _, whole in cuts if (own := measure_calibers(cut)).ratio]
        shifts = np.array([own.ratio.avr - whole.avr for own, whole in measured])
        temporal = [(temporal_avr(cut), temporal_avr(vessels)) for cut, vessels, _ in cuts]
        rows.append(
            [
                f"{np.mean([own.share_in_view for own, _ in measured]):.0%}",
                f"{len(measured)} of {len(cuts)}",
                f"{shifts.mean():+.3f}",
                f"{np.abs(shifts).mean():.3f}",
                f"{np.mean([own.ratio.low <= whole.avr <= own.ratio.high for own, whole in measured]):.0%}",
                f"{np.mean([own.ratio.crve_px / whole.crve_px - 1 for own, whole in measured]):+.0%}",
                f"{np.mean([abs(own - whole) for own, whole in temporal if own and whole]):.3f}",
            ]
        )
    header = ["Zone in view", "With an AVR", "Bias", "Mean shift", "Range holds the whole zone's AVR", "Bias of CRVE"]
    print_table("Whole maps with their nasal side cut off", [*header, "Mean shift of the temporal AVR"], rows)
