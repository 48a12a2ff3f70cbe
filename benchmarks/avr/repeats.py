"""How well the measures repeat between photos of one eye."""

import re
from collections.abc import Sequence

from avviewer.analysis.row import COLUMNS, measured_row
from avviewer.measure.calibers.avr import measure_calibers
from avviewer.measure.scale import Scale
from benchmarks.avr.proposals import Proposal
from benchmarks.common import print_table
from benchmarks.scoring.measures import MeasuredPhoto, repeatability
from training.public_data import SETS

# The start of the names of the photos that tuned nothing.
HELD_OUT = {"ridb": r".*_(7|8|9|10)$", "mexico-repeats": SETS["mexico-repeats"].validation}
VISITS = "grape"  # its photos are years apart
_MEASURES = ("avr", "avr_c", "avr_temporal", "crae_px", "crve_px")


def is_held_out(proposal: Proposal) -> bool:
    photo = proposal.item.photo
    name = photo.parent.parent.name
    return bool(re.match(HELD_OUT.get(name) or SETS[name].validation, photo.stem))


def measured_photo(proposal: Proposal, scale: Scale) -> MeasuredPhoto:
    item, vessels = proposal
    row = measured_row(vessels, measure_calibers(vessels), scale)
    return MeasuredPhoto(
        item.details, {column: "" if row.get(column) is None else str(row[column]) for column in COLUMNS}
    )


def report_repeats(name: str, proposals: Sequence[Proposal]) -> None:
    photos = [measured_photo(each, Scale()) for each in proposals]
    aside = [row for row, proposal in zip(photos, proposals, strict=True) if is_held_out(proposal)]
    rows = []
    for column in _MEASURES:
        every, held = repeatability(photos, column), repeatability(aside, column)
        rows.append([f"`{column}`", f"{every['measured']:.0%}"])
        rows[-1] += [f"{each['within_sd']:.3f}, {each['icc']:.2f}" for each in (every, held)]
        rows[-1].append(f"{every['range_width']:.3f}, {every['range_holds']:.0%}" if "range_width" in every else "")
    header = ["Column", "Photos with a value", "SD within an eye, ICC", "The same on the eyes kept aside"]
    print_table(f"Repeats: {name}", [*header, "Median range, and the pairs that it holds"], rows)
