"""Whether the range of a spoiled copy holds the photo's own AVR, and whether one that is settled is right."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from avviewer.measure.calibers.avr import measure_calibers
from avviewer.photo.field import resize
from avviewer.photo.find import find_photos
from avviewer.photo.read import read_photo
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.disc import Disc
from benchmarks import common, degraded
from benchmarks.avr.proposals import propose

_SETS = ("gave", "grape", "chase", "drishti", "ridb", "drive-training")
_PHOTOS_A_SET = 6
_OFF = 0.05


def copies(rgb: Bytes, disc: Disc) -> Iterator[tuple[str, Bytes]]:
    yield "The photo itself", rgb
    for share in (1.2, 2.5):
        yield f"Blurred by {share / 10:g}% of the field", degraded.blurred(rgb, share)
    yield "With twice the light", degraded.exposed(rgb, 2)
    yield "Red-free", degraded.red_free(rgb)
    jpeg = cv2.imencode(".jpg", _scaled(rgb, 640 / max(rgb.shape))[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 80])[1]
    yield "A JPEG of 640 pixels", cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB)
    yield "Shrunk to a disc of 52 pixels", _scaled(rgb, 52 / disc.diameter)
    reach = 0.7 * disc.diameter
    kept = slice(round(disc.x + reach)) if disc.x > rgb.shape[1] / 2 else slice(max(round(disc.x - reach), 0), None)
    yield "Cut off 0.2 disc diameters beside the disc", np.ascontiguousarray(rgb[:, kept])


def report_spoiled(data: Path) -> None:
    found = defaultdict(list)
    # From the end, where the limits were not set.
    for path in (path for name in _SETS for path in find_photos([data / name / "images"])[::-1][:_PHOTOS_A_SET]):
        vessels = propose(rgb := read_photo(path).rgb)
        if (clean := measure_calibers(vessels).ratio) is None or vessels.disc is None:
            continue
        for name, copy in copies(rgb, vessels.disc):
            calibers = measure_calibers(vessels if copy is rgb else propose(copy))
            if ratio := calibers.ratio:
                shift, holds = ratio.avr - clean.avr, ratio.low <= clean.avr <= ratio.high
                found[name].append((shift, holds, calibers.settled, calibers.settled and abs(shift) > _OFF))
    rows = []
    for name, own in found.items():
        shifts, *counts = np.transpose(own)
        rows.append([name, len(own), f"{shifts.mean():+.3f}", f"{np.abs(shifts).max():.3f}"])
        rows[-1] += [int(each.sum()) for each in counts]
    header = [
        "Copy",
        "With an AVR",
        "Mean shift",
        "Largest",
        "Range holds",
        "Settled",
        f"Settled, and off by over {_OFF}",
    ]
    common.print_table("Spoiled copies", header, rows)


def _scaled(rgb: Bytes, factor: float) -> Bytes:
    return resize(rgb, (round(factor * rgb.shape[1]), round(factor * rgb.shape[0])))
