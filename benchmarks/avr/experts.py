"""The AVR against that of the experts' maps, and whether the advice to stop is right."""

from collections.abc import Mapping, Sequence

import numpy as np

from avviewer.measure.calibers.avr import measure_calibers
from benchmarks.avr.proposals import Judged, avr_of
from benchmarks.common import interval, print_table

NEAR = 0.03  # to the AVR of the experts' map


def report_experts(groups: Mapping[str, Sequence[Judged]]) -> None:
    rows = []
    for title, photos in groups.items():
        pairs = [(measure_calibers(each.vessels), avr_of(each.experts)) for each in photos]
        pairs = [(own, true) for own, true in pairs if own.ratio and not np.isnan(true)]
        differences = np.array([abs(own.ratio.avr - true) for own, true in pairs])
        settled = np.array([own.settled for own, _ in pairs])
        held = sum(own.ratio.low <= true <= own.ratio.high for own, true in pairs)
        rows.append([title, f"{len(pairs)} of {len(photos)}", interval(differences.tolist()), held, settled.sum()])
        rows[-1].append(np.sum(differences[settled] <= NEAR))
    header = ["Photos", "With both AVRs", "Mean difference", "Range holds it", "Settled at first sight"]
    print_table("Against the experts' maps", [*header, f"Of those, within {NEAR}"], rows)
