"""Whether a blurred or shrunken copy of a photo is ever called settled with a wrong AVR."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from avviewer.measure.calibers.avr import measure_calibers
from avviewer.photo.field import resize
from avviewer.photo.find import find_photos
from avviewer.photo.read import read_photo
from avviewer.vessels.arrays import Bytes
from benchmarks import common, degraded
from benchmarks.avr.proposals import propose

_SETS = ("gave", "grape", "chase", "drishti", "ridb", "drive-training")
_PHOTOS_A_SET = 6
_OFF = 0.05


def copies(rgb: Bytes, disc_px: float) -> Iterator[tuple[str, Bytes]]:
    yield "The photo itself", rgb
    for share in (1.2, 1.8, 2.5):
        yield f"Blurred by {share / 10:g}% of the field", degraded.blurred(rgb, share)
    for small_px in (64, 52, 44):
        size = np.rint(np.array(rgb.shape[1::-1]) * small_px / disc_px).astype(int)
        yield f"Shrunk to a disc of {small_px} pixels", resize(rgb, tuple(size))


def main() -> None:
    data, found = common.arguments(__doc__).data, defaultdict(list)
    # From the end, where the limits were not set.
    for path in (path for name in _SETS for path in find_photos([data / name / "images"])[::-1][:_PHOTOS_A_SET]):
        vessels = propose(rgb := read_photo(path).rgb)
        if (clean := measure_calibers(vessels).ratio) is None or vessels.disc is None:
            continue
        for name, copy in copies(rgb, vessels.disc.diameter):
            calibers = measure_calibers(vessels if copy is rgb else propose(copy))
            ratio, settled = calibers.ratio, calibers.settled
            off = bool(ratio and abs(ratio.avr - clean.avr) > _OFF)
            holds = bool(ratio and ratio.low <= clean.avr <= ratio.high)
            found[name].append((1, bool(ratio), holds, off, settled, off and settled))
    columns = ["Copy", "Photos", "With an AVR", "Range holds", f"Off by over {_OFF}", "Settled", "Settled and off"]
    common.print_table("Soft copies", columns, [[name, *map(str, np.sum(own, 0))] for name, own in found.items()])


if __name__ == "__main__":
    main()
