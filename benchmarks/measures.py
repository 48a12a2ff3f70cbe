"""How well the measures besides the AVR repeat between photos of one eye, and what they cost."""

import runpy
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from avviewer.formats.data_set import read_data_set
from avviewer.measure.calibers.avr import measure_calibers
from avviewer.measure.more import more_measures as more
from avviewer.measure.more.regions import RegionName
from avviewer.measure.scale import Camera, Scale
from avviewer.vessels.segment import CLASSES, Label
from benchmarks import common
from benchmarks.avr.proposals import Proposal, proposals_of
from benchmarks.avr.repeats import HELD_OUT, is_held_out, row_as_text

_DISC_UM = 1800
_LEAST_PHOTOS = 10  # with a value, for figures that mean anything
_TIMED_PHOTOS = 5


def report_measures(data: Path, repeats: dict[str, list[Proposal]], held_out: bool = False) -> None:
    """With `held_out`, of the eyes alone that tuned nothing."""
    score = runpy.run_path(str(data.parent / "repeats.py"))["repeatability"]
    tables = {name: _rows(proposals, held_out) for name, proposals in repeats.items()}

    def figures(name: str, column: str) -> str:
        values = [float(row[column]) for row in tables[name] if row[column]]
        if len(values) < _LEAST_PHOTOS:
            return f"{len(values) / len(tables[name]):.0%}"
        found = score(data / name, tables[name], column)
        return f"{found['within_sd']:.2g}, {found['icc']:.2f}, {found['measured']:.0%}"

    measures: list[tuple[more.Measure, RegionName | None]]
    measures = [(each, None) for each in (*more.GEOMETRY, *more.OF_WHOLE_FIELD) if each not in more.SIGNS]
    measures += [(each, region) for region in RegionName for each in more.measures_of(region)]
    rows = []
    for measure, region in measures:
        rows.append([f"`{measure.column(Label.ARTERY, region).replace(Label.ARTERY, '…')}`"])
        for name in tables:
            cells = [figures(name, measure.column(label, region)) for label in CLASSES]
            rows[-1] += cells if measure.by_class else [cells[0], ""]
    header = ["Column", *(f"{name}, {vessels}" for name in tables for vessels in ("arteries", "veins"))]
    title = f"SD within an eye, ICC, and photos with a value: {'the eyes kept aside' if held_out else 'all eyes'}"
    common.print_table(title, header, rows)


def report_cost(proposals: Sequence[Proposal]) -> None:
    """Beyond the AVR's, which has followed the vessels near the disc already."""
    seconds = []
    for _, vessels in proposals[:_TIMED_PHOTOS]:
        calibers, start = measure_calibers(vessels), time.process_time()
        more.unscaled_values(vessels)
        more.scaled_values(vessels, calibers, _DISC_UM / vessels.disc.diameter if vessels.disc else None)
        seconds.append(time.process_time() - start)
    print(f"{proposals[0].item.photo.parent.parent.name}: these measures cost {median(seconds):.3f} s.")


def _rows(proposals: Sequence[Proposal], held_out: bool) -> list[dict[str, str]]:
    """With a camera's scale, since each of these sets is from one camera."""
    disc_px = median(each.vessels.disc.diameter for each in proposals if each.vessels.disc)
    scale = Scale(camera_disc_um=_DISC_UM, camera=Camera.of(proposals[0].vessels)._replace(disc_px=disc_px))
    return [row_as_text(each, scale) for each in proposals if not held_out or is_held_out(each)]


def main() -> None:
    data = common.arguments(__doc__).data
    repeats = {name: proposals_of(read_data_set(data / name)) for name in HELD_OUT}
    for proposals in repeats.values():
        report_cost(proposals)
    for held_out in (False, True):
        report_measures(data, repeats, held_out)


if __name__ == "__main__":
    main()
