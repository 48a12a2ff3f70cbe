"""How well each measure repeats between visits, and between two shots of one sitting."""

import json
from collections.abc import Sequence

from avviewer.analysis.columns import RESULTS
from avviewer.assets import asset
from avviewer.measure.more import more_measures as more
from avviewer.measure.more.regions import RegionName
from avviewer.measure.repeatability import ICCS
from avviewer.measure.scale import Scale
from avviewer.photo.field import Field
from avviewer.vessels.segment import CLASSES, Label
from benchmarks.avr.proposals import Proposal
from benchmarks.avr.repeats import measured_photo
from benchmarks.common import print_table
from benchmarks.scoring.measures import MeasuredPhoto, repeatability, repeated

# The cameras of one set have about one field angle, but not as many pixels. So lengths are given as they would be with
# a right scale for each, from the size of the field.
_FIELD_UM = 11000
_LEAST_EYES = 8  # with two values, for an ICC that means anything
_CALIBERS = ("avr", "avr_c", "avr_temporal", "crae_px", "crve_px", "crae_um", "crve_um", "crae_c_px", "crve_c_px")
_MEASURES: list[tuple[more.Measure, RegionName | None]] = [
    *((each, None) for each in (*more.GEOMETRY, *more.OF_WHOLE_FIELD) if each not in more.SIGNS),
    *((each, region) for region in RegionName for each in more.measures_of(region)),
]


def iccs_of(proposals: Sequence[Proposal]) -> dict[str, float]:
    photos = list(map(_measured_photo, proposals))
    columns = (measure.column(label, region) for measure, region in _MEASURES for label in CLASSES)
    return {
        column: round(max(repeatability(photos, column)["icc"], 0), 2)
        for column in dict.fromkeys((*_CALIBERS, *columns))
        if len(repeated(photos, column)) >= _LEAST_EYES
    }


def store_iccs(proposals: Sequence[Proposal]) -> None:
    asset(ICCS).write_text(json.dumps(iccs_of(proposals), indent=0) + "\n", encoding="utf-8")


def report_measures(sets: dict[str, list[Proposal]]) -> None:
    iccs, rows = list(map(iccs_of, sets.values())), []
    for measure, region in _MEASURES:
        columns = dict.fromkeys(measure.column(label, region) for label in CLASSES)
        rows.append([f"`{measure.column(Label.ARTERY, region).replace(Label.ARTERY, '…')}`"])
        rows[-1] += [", ".join(f"{own[each]:.2f}" if each in own else "–" for each in columns) for own in iccs]
    print_table("ICC of the arteries, and of the veins", ["Column", *sets], rows)


def _measured_photo(proposal: Proposal) -> MeasuredPhoto:
    um_per_px = _FIELD_UM / Field(proposal.vessels.field_outline).diameter
    details, row = measured_photo(proposal, Scale(um_per_px))
    in_pixels = (each.name for each in RESULTS if each.unit == "px" and row[each.name])
    return MeasuredPhoto(details, {**row, **{name: str(float(row[name]) * um_per_px) for name in in_pixels}})
