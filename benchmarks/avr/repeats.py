"""How well the measures repeat between photos of one eye, by the independent scorer."""

import re
import runpy
from collections.abc import Sequence
from pathlib import Path

from avviewer.analysis.row import COLUMNS, measured_row
from avviewer.measure.calibers.avr import measure_calibers
from avviewer.measure.scale import Scale
from benchmarks.avr.proposals import Proposal
from benchmarks.common import print_table
from training.public_data import SETS

# The start of the names of the photos that tuned nothing.
HELD_OUT = {"ridb": r".*_(7|8|9|10)$", "mexico-repeats": SETS["mexico-repeats"].validation}
VISITS = "grape"  # its photos are years apart
_MEASURES = ("avr", "avr_c", "avr_temporal", "crae_px", "crve_px")


def is_held_out(proposal: Proposal) -> bool:
    photo = proposal.item.photo
    name = photo.parent.parent.name
    return bool(re.match(HELD_OUT.get(name) or SETS[name].validation, photo.stem))


def row_as_text(proposal: Proposal, scale: Scale) -> dict[str, str]:
    """As the scorer would read it from results.csv."""
    item, vessels = proposal
    row = measured_row(vessels, measure_calibers(vessels), scale) | {"photo": item.photo.name}
    return {column: "" if row.get(column) is None else str(row[column]) for column in COLUMNS}


def report_repeats(folder: Path, proposals: Sequence[Proposal]) -> None:
    score = runpy.run_path(str(folder.parent.parent / "repeats.py"))["repeatability"]
    cells = [row_as_text(each, Scale()) for each in proposals]
    aside = [row for row, proposal in zip(cells, proposals, strict=True) if is_held_out(proposal)]
    rows = []
    for column in _MEASURES:
        every, held = score(folder, cells, column), score(folder, aside, column)
        rows.append([f"`{column}`", f"{every['measured']:.0%}"])
        rows[-1] += [f"{each['within_sd']:.3f}, {each['icc']:.2f}" for each in (every, held)]
        rows[-1].append(f"{every['range_width']:.3f}, {every['range_holds']:.0%}" if "range_width" in every else "")
    header = ["Column", "Photos with a value", "SD within an eye, ICC", "The same on the eyes kept aside"]
    print_table(f"Repeats: {folder.name}", [*header, "Median range, and the pairs that it holds"], rows)
