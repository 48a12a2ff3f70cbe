"""Does the refusal come before the AVR goes wrong? Photos are made worse step by step."""

from dataclasses import replace

import cv2
import numpy as np

from avviewer.analysis.model import shipped_model
from avviewer.analysis.propose import Proposer
from avviewer.formats.data_set import read_data_set
from avviewer.measure.calibers.avr import measure_calibers
from avviewer.photo.field import NoFieldError
from avviewer.photo.read import read_photo
from avviewer.vessels.arrays import Bytes
from benchmarks import common, degraded
from training.public_data import validation_items

WRONG = 0.05
_LABELED_SETS = ("drive-training", "hrf", "gave", "stare", "chase", "dr-hagis", "fives")


def judged(rgb: Bytes) -> tuple[bool, float]:
    """Whether it is refused, and the AVR that it would have had."""
    try:
        vessels = Proposer(shipped_model())(rgb)
    except NoFieldError:
        return True, np.nan
    ratio = measure_calibers(replace(vessels, flaw="")).ratio
    return bool(vessels.flaw), ratio.avr if ratio else np.nan


def main() -> None:
    given = common.arguments(__doc__)
    photos = [read_photo(item.photo).rgb for item in validation_items(given.data, "hrf")]
    photos = [cv2.resize(rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for rgb in photos]
    # The AVR scatters even on a good photo, so each is judged against the median of three views.
    views = np.array(
        [[judged(np.ascontiguousarray(each))[1] for each in (rgb, rgb[:, ::-1], np.rot90(rgb))] for rgb in photos]
    )
    clean = np.median(views, 1)
    scatter = np.abs(views - clean[:, None]).max(1)
    rows = [["only mirrored or turned", "", "", *[(scatter > WRONG).sum()] * 2, f"{scatter.max():.3f}"]]
    for name, (change, steps) in degraded.STEPS.items():
        for step in steps:
            refused, avrs = map(np.array, zip(*(judged(change(rgb, step)) for rgb in photos), strict=True))
            shifts = np.abs(avrs - clean)
            worst = f"{np.nanmax([0, *shifts[~refused]]):.3f}" if not refused.all() else "–"
            rows.append(
                [name, step, refused.sum(), (~(shifts <= WRONG)).sum(), (shifts[~refused] > WRONG).sum(), worst]
            )
    header = [
        "Change",
        "Step",
        "Refused",
        f"Unchecked: AVR lost or off by over {WRONG}",
        "Given, and off",
        "Worst given",
    ]
    common.print_table(f"hrf, validation photos at half size: {len(photos)} photos", header, rows)
    passed = [name for name, rgb in degraded.impostors(photos[0]).items() if not judged(rgb)[0]]
    print(f"\nOther pictures that were not refused: {', '.join(passed) or 'none'}.")
    labeled = [item.photo for name in _LABELED_SETS for item in read_data_set(given.data / name)]
    refused = [path.name for path in labeled if judged(read_photo(path).rgb)[0]]
    print(f"Of the {len(labeled)} photos that experts could label, refused: {', '.join(refused) or 'none'}.")


if __name__ == "__main__":
    main()
