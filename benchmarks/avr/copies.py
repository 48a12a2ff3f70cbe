"""How far the AVR moves in another copy of the same photo."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from avviewer.photo.field import resize
from avviewer.photo.read import read_photo
from avviewer.vessels.arrays import Bytes
from benchmarks.avr.proposals import Proposal, avr_of, propose
from benchmarks.common import interval, print_table

COPIES: dict[str, Callable[[Bytes], Bytes]] = {
    "mirrored": lambda rgb: np.ascontiguousarray(rgb[:, ::-1]),
    "at 75% of the size": lambda rgb: resize(rgb, (round(0.75 * rgb.shape[1]), round(0.75 * rgb.shape[0]))),
    "dimmed to 70%": lambda rgb: cv2.convertScaleAbs(rgb, alpha=0.7),
    "as JPEG at quality 80": lambda rgb: cv2.imdecode(
        cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 80])[1], cv2.IMREAD_COLOR_RGB
    ),
}


def report_copies(proposals: Sequence[Proposal]) -> None:
    shifts = defaultdict(list)
    for item, vessels in proposals:
        if not np.isnan(avr := avr_of(vessels)):
            rgb = read_photo(item.photo).rgb
            for name, copy in COPIES.items():
                shifts[name].append(abs(avr_of(propose(copy(rgb))) - avr))
    shifts["all"] = np.concatenate(list(shifts.values())).tolist()
    rows = []
    for name, own in shifts.items():
        given = np.array(own)[~np.isnan(own)]
        rows.append([name, f"{len(given)} of {len(own)}", interval(given.tolist()), f"{given.max():.3f}"])
    print_table("Copies of one photo", ["Copy", "With an AVR", "Mean shift", "Largest"], rows)
