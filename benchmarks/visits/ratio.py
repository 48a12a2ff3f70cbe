"""The AVR between visits, and in hypertensive retinopathy."""

from collections.abc import Sequence
from pathlib import Path

from avviewer.formats.data_set import read_data_set
from avviewer.measure.scale import Scale
from benchmarks.avr.proposals import Proposal, proposals_of
from benchmarks.avr.repeats import VISITS, is_held_out, measured_photo
from benchmarks.common import print_table
from benchmarks.scoring.measures import repeatability, validity


def report_ratio(proposals: Sequence[Proposal]) -> None:
    every = [measured_photo(each, Scale()) for each in proposals]
    aside = [row for row, each in zip(every, proposals, strict=True) if is_held_out(each)]
    rows = []
    for title, photos, column in (
        ("Zone B", every, "avr"),
        ("Zone B, the second half of the patients", aside, "avr"),
        ("Zone B, settled at first sight", [row for row in every if row.cells["settled"] == "yes"], "avr"),
        ("Zone C", every, "avr_c"),
    ):
        found = repeatability(photos, column)
        rows.append(
            [title, int(found["eyes"]), f"{found['measured']:.0%}", f"{found['within_sd']:.3f}, {found['icc']:.2f}"]
        )
        rows[-1] += [f"{found['other_maker_sd']:.3f}", f"{found['range_width']:.3f}"]
        rows[-1].append(f"{found['range_holds']:.0%}, {found['other_maker_range_holds']:.0%}")
    header = ["AVR", "Eyes", "Photos with a value", "SD within an eye, ICC", "SD between two makers", "Median range"]
    print_table(f"Visits: {VISITS}", [*header, "Pairs that the ranges hold: all, two makers'"], rows)


def report_validity(folder: Path) -> None:
    photos, rows = [measured_photo(each, Scale()) for each in proposals_of(read_data_set(folder))], []
    for column in ("avr", "avr_c"):
        found = validity(photos, column)
        rows.append(
            [f"`{column}`", f"{found['measured']:.0%}", f"{found['normal_mean']:.2f} ± {found['normal_sd']:.2f}"]
        )
        rows[-1] += [f"{found[name]:.2f}" for name in ("hypertensive_mean", "auc", "two_eyes_correlation")]
    header = ["Column", "Photos with a value", "Normal eyes", "Hypertensive retinopathy", "AUC"]
    print_table(f"Meaning: {folder.name}", [*header, "Correlation of a patient's two eyes"], rows)
