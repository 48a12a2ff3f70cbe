"""Read photo files. They are never modified."""

import hashlib
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, UnidentifiedImageError

from avviewer.photo.details import Details
from avviewer.photo.find import is_dicom
from avviewer.photo.pixels import upright_rgb
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.errors import UserError

_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "PPM", "WEBP", "JPEG2000")
MAX_PIXELS = 80_000_000
MAX_FILE_BYTES = 500_000_000
_TOO_LARGE = f"has more than the limit of {MAX_PIXELS // 10**6} million pixels."
_THUMBNAIL_PX = 128

# The limit above is the stricter one, and gives a clearer message.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class UnreadablePhotoError(UserError):
    pass


@dataclass(frozen=True, eq=False)
class Photo:
    hash: str
    rgb: Bytes  # upright, (height, width, 3)
    details: Details = Details()  # noqa: RUF009 - immutable

    def thumbnail(self) -> bytes:
        """A small JPEG without metadata."""
        step = max(max(self.rgb.shape) // (4 * _THUMBNAIL_PX), 1)
        small, buffer = Image.fromarray(self.rgb[::step, ::step]), io.BytesIO()
        small.thumbnail((_THUMBNAIL_PX, _THUMBNAIL_PX))
        small.save(buffer, "JPEG", quality=80)
        return buffer.getvalue()


def read_photo(path: Path, for_thumbnail: bool = False) -> Photo:
    """`for_thumbnail` lets a JPEG be decoded at a fraction of its size."""
    content = _read_file(path)
    with _explained(path):
        if is_dicom(content):
            from avviewer.photo.dicom import read_dicom  # noqa: PLC0415 - slow to import

            rgb, details = read_dicom(content, _check_size)
        else:
            with Image.open(io.BytesIO(content), formats=_FORMATS) as image:
                _check_size(*image.size)
                if for_thumbnail:
                    image.draft(None, (_THUMBNAIL_PX, _THUMBNAIL_PX))
                rgb, details = upright_rgb(image, content), Details()
    return Photo(hashlib.sha256(content).hexdigest(), rgb, details)


def stated_patient(path: Path) -> str:
    """The patient code in a DICOM file. Empty for any other file."""
    with suppress(OSError, UnreadablePhotoError), path.open("rb") as file:
        if is_dicom(file.read(132)):
            return read_photo(path).details.patient
    return ""


def hash_file(path: Path) -> str:
    return hashlib.sha256(_read_file(path)).hexdigest()


def hash_if_readable(path: Path) -> str:
    """Empty for a file that is missing or cannot be read."""
    try:
        return hash_file(path)
    except UnreadablePhotoError:
        return ""


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise UserError(_TOO_LARGE)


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
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UnreadablePhotoError(f"{path.name} {error}") from None
    except Image.DecompressionBombError:
        raise UnreadablePhotoError(f"{path.name} {_TOO_LARGE}") from None
    except UnidentifiedImageError:
        raise UnreadablePhotoError(
            f"{path.name} is not a photo that AV Viewer can read. Save it as JPEG, PNG, TIFF or DICOM."
        ) from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise UnreadablePhotoError(
            f"{path.name} is cut short or damaged and cannot be read. Copy it from the camera again."
        ) from error
