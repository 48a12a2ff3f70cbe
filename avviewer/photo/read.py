"""Read photo files. They are never modified."""

import hashlib
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from avviewer.vessels.arrays import Bytes
from avviewer.vessels.errors import UserError

SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".ppm", ".pgm", ".webp", ".jp2")
_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "PPM", "WEBP", "JPEG2000")
MAX_PIXELS = 80_000_000
MAX_FILE_BYTES = 500_000_000


class UnreadablePhotoError(UserError):
    pass


@dataclass(frozen=True, eq=False)
class Photo:
    hash: str
    rgb: Bytes  # upright, (height, width, 3)


def find_photos(paths: Iterable[Path]) -> list[Path]:
    """Each file given, and the photos in and below each folder, in order of name, once each."""
    found: list[Path] = []
    for path in paths:
        if not path.is_dir():
            found.append(path)
            continue
        for folder, subfolders, names in os.walk(path):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            wanted = (name for name in names if name.lower().endswith(SUFFIXES) and not name.startswith("."))
            found.extend(Path(folder, name) for name in sorted(wanted))
    return list({os.path.abspath(path): path for path in found}.values())


def read_photo(path: Path) -> Photo:
    content = _read_file(path)
    with _opened(path, content) as image:
        ImageOps.exif_transpose(image, in_place=True)
        return Photo(hashlib.sha256(content).hexdigest(), _as_rgb(image))


def hash_file(path: Path) -> str:
    return hashlib.sha256(_read_file(path)).hexdigest()


def read_thumbnail(path: Path, side_px: int = 128) -> bytes:
    """A small JPEG without metadata. Making it finds out whether the whole file can be read."""
    with _opened(path, _read_file(path)) as image:
        image.draft(None, (side_px, side_px))
        ImageOps.exif_transpose(image, in_place=True)
        small = Image.fromarray(_as_rgb(image))
    small.thumbnail((side_px, side_px))
    buffer = io.BytesIO()
    small.save(buffer, "JPEG", quality=80)
    return buffer.getvalue()


def _read_file(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UnreadablePhotoError(f"{path.name} is larger than the limit of {MAX_FILE_BYTES // 10**6} MB.")
        return path.read_bytes()
    except FileNotFoundError:
        raise UnreadablePhotoError(f"{path.name} is missing from {path.parent}.") from None
    except OSError as error:
        raise UnreadablePhotoError(f"{path.name} cannot be opened: {error.strerror}.") from error


@contextmanager
def _opened(path: Path, content: bytes) -> Iterator[Image.Image]:
    too_large = f"{path.name} has more than the limit of {MAX_PIXELS // 10**6} million pixels."
    try:
        with Image.open(io.BytesIO(content), formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise UnreadablePhotoError(too_large)
            yield image
    except Image.DecompressionBombError:
        raise UnreadablePhotoError(too_large) from None
    except UnidentifiedImageError:
        raise UnreadablePhotoError(
            f"{path.name} is not a photo that AV Viewer can read. Save it as JPEG, PNG or TIFF."
        ) from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise UnreadablePhotoError(
            f"{path.name} is cut short or damaged and cannot be read. Copy it from the camera again."
        ) from error


def _as_rgb(image: Image.Image) -> Bytes:
    if image.mode.startswith(("I", "F")):
        # Pillow would clip deep gray values instead of scaling them.
        deep = np.asarray(image, np.float32)
        return cv2.cvtColor(cv2.convertScaleAbs(deep, alpha=255 / max(deep.max(), 1e-6)), cv2.COLOR_GRAY2RGB)
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
