"""The shipped reference of the AVR: how it is made, and where other eyes stand in it."""

import argparse
from pathlib import Path

import numpy as np

from avviewer.assets import asset
from avviewer.formats.data_set import Item, read_data_set
from avviewer.jobs.workers import use_one_thread
from avviewer.measure.reference import SHIPPED, MeasuredEye, Reference
from avviewer.vessels.modality import Modality
from benchmarks.avr.proposals import avr_of, proposals_of
from benchmarks.common import print_table

_NAME = "public photos that were graded normal (ODIR-5K and HRF)"


def measured(items: list[Item]) -> list[MeasuredEye]:
    found = (
        MeasuredEye(item.patient or item.photo.name, item.details.eye, avr_of(vessels))
        for item, vessels in proposals_of(items)
    )
    return [each for each in found if np.isfinite(each.avr)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--store", action="store_true", help="write the shipped reference anew")
    given = parser.parse_args()
    use_one_thread()
    odir = {item: dict(item.details.others)["diagnosis"] for item in read_data_set(given.data / "odir")}
    normal = measured([item for item, diagnosis in odir.items() if diagnosis == "normal fundus"])
    healthy = measured([item for item in read_data_set(given.data / "hrf") if item.photo.stem.endswith("_h")])
    hypertensive = measured([item for item, diagnosis in odir.items() if "hypertensive" in diagnosis])

    def reference(without: str = "") -> Reference:
        return Reference.of(_NAME, Modality.COLOR, (each for each in (*normal, *healthy) if each.patient != without))

    if given.store:
        asset(SHIPPED).write_text(reference().to_text(), encoding="utf-8")
    rows = []
    for name, eyes in (("ODIR, normal", normal), ("HRF, healthy", healthy), ("ODIR, hypertensive", hypertensive)):
        shares = np.array([reference(each.patient).share_lower(each.avr) for each in eyes])
        rows.append([name, len(shares), f"{np.median(shares):.0%}", f"{np.mean(shares < 0.1):.0%}"])
    title = f"{reference()}, each patient against the reference without them"
    print_table(title, ["Eyes", "With an AVR", "Median percentile", "Under the tenth"], rows)


if __name__ == "__main__":
    main()
