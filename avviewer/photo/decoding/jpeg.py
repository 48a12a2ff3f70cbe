"""Tell a whole JPEG from one with a gap, which decoders fill in without a word."""

import io
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image

from avviewer.photo.decoding.refusals import DAMAGED
from avviewer.vessels.errors import UserError

_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")  # all that have a length, and the end
_RESTART = re.compile(rb"\xff([\xd0-\xd7])")
_START_OF_SCAN, _END = 0xDA, b"\xff\xd9"
_LOST_SECTOR = bytes(512)  # the least that a disk or a card loses
_PROBE_BYTES = 16
_NOISE = np.random.default_rng(0).integers(255, size=256, dtype=np.uint8).tobytes()  # without a marker
_LAST_COEFFICIENT = 63
_MID_GRAY = 128


class _Scan(NamedTuple):
    components: bytes
    first_coefficient: int
    last_coefficient: int
    lowest_bit: int
    start: int  # of its data in the file
    end: int


def check_whole(content: bytes, image: Image.Image) -> None:
    """Raises UserError for a JPEG with a stretch of zeros, or one that was cut and closed again. `image` is loaded."""
    scans = list(_scans(content))
    zeroed = [scan for scan in scans if content.find(_LOST_SECTOR, scan.start, scan.end) >= 0]
    if image.info.get("progressive"):
        # Only a scan of mean brightness codes a flat surround as zeros.
        finished = {each for scan in scans if scan[2:4] == (_LAST_COEFFICIENT, 0) for each in scan.components}
        whole = finished >= set(scans[0].components) and not any(scan.first_coefficient for scan in zeroed)
    elif zeroed or set(_last_pixel(image)) == {_MID_GRAY}:
        # Zeros may be a black surround or padding, and mid gray, which fills what is missing, may be a gray surround.
        head, data = content[: scans[-1].start], content[scans[-1].start : scans[-1].end]
        counted = all(marker[0] % 8 == number % 8 for number, marker in enumerate(_RESTART.findall(data)))
        whole = counted and (_ends_with_the_picture(head, data) or _ends_with_the_picture(head, data.rstrip(b"\0")))
    else:
        whole = True
    if not whole:
        raise UserError(DAMAGED)


def _scans(content: bytes) -> Iterator[_Scan]:
    marker = _MARKER.search(content)
    while marker and marker.group() != _END:
        start = marker.end() + max(int.from_bytes(content[marker.end() : marker.end() + 2]), 2)
        following = _MARKER.search(content, start)
        if marker.group()[1] == _START_OF_SCAN:
            first, last, bits = content[start - 3 : start]
            end = following.start() if following else len(content)
            yield _Scan(content[marker.end() + 3 : start - 3 : 2], first, last, bits & 15, start, end)
        marker = following


def _last_pixel(image: Image.Image) -> bytes:
    return image.crop((image.width - 1, image.height - 1, image.width, image.height)).tobytes()


def _ends_with_the_picture(head: bytes, data: bytes) -> bool:
    """Whether the last bytes of the data decide the last pixel. After a gap, one runs out before the other."""

    def decoded(stream: bytes) -> bytes:
        with Image.open(io.BytesIO(head + stream + _END), formats=["JPEG"]) as image:
            return _last_pixel(image)

    restarts = [marker.end() for marker in _RESTART.finditer(data, max(len(data) - _PROBE_BYTES - 2, 0))]
    cut = data[: max([len(data) - _PROBE_BYTES, 0, *restarts])].rstrip(b"\xff")
    whole = decoded(data)
    return decoded(cut) != whole or decoded(cut + _NOISE) != whole
