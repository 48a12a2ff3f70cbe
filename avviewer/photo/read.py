"""Read photo files. They are never modified."""

import errno
import hashlib
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image, UnidentifiedImageError

from avviewer.photo.decoding.identity import Identity
from avviewer.photo.decoding.jpeg import check_whole
from avviewer.photo.decoding.pixels import upright_rgb
from avviewer.photo.decoding.refusals import DAMAGED, SEVERAL_PHOTOS, TOO_LARGE, check_size
from avviewer.photo.details import Details
from avviewer.photo.field import resize
from avviewer.photo.find import advice_for_container, is_dicom, is_tiff
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.errors import UserError

if TYPE_CHECKING:
    from avviewer.photo.decoding.dicom import Header

_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "WEBP", "JPEG2000")
_DECODING_ERRORS = (OSError, ValueError, SyntaxError, EOFError)
_MP_ENTRIES = 0xB002  # the tag that lists the pictures in a JPEG file
MAX_FILE_BYTES = 500_000_000
_THUMBNAIL_PX = 128

# Our own limit is the stricter one, and gives a clearer message.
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


def read_photo(path: Path, for_thumbnail: bool = False, size: tuple[int, int] | None = None) -> Photo:
    """`for_thumbnail` lets a JPEG be decoded at a fraction of its size.

    `size` is the height and width of the picture that stored readings were made on. That picture is returned,
    even if it is a preview, has oblong pixels, is partly damaged or is the first of several.
    """
    if advice := advice_for_container(path):
        raise UnreadablePhotoError(f"{path.name} {advice}")
    content, details = _read_file(path), Details()
    with _explained(path):
        if is_dicom(content):
            from avviewer.photo.decoding.dicom import read_dicom  # noqa: PLC0415 - slow to import

            rgb, details = read_dicom(content, size)
        elif is_tiff(content):
            from avviewer.photo.decoding.tiff import read_tiff  # noqa: PLC0415 - slow to import

            rgb = read_tiff(content, size)
        else:
            rgb = _read_other(content, for_thumbnail, strict=size is None)
    if size and rgb.shape[:2] != size:
        rgb = resize(rgb, size[::-1])
    return Photo(hashlib.sha256(content).hexdigest(), rgb, details)


def stated_identity(path: Path) -> Identity | None:
    """The patient in a DICOM file's header. None for any other file."""
    header = _dicom_header(path)
    return header.identity if header else None


def stated_patient(path: Path) -> str:
    """The patient code in a DICOM file. Empty for any other file."""
    identity = stated_identity(path)
    return identity.code if identity else ""


def stated_date(path: Path) -> str:
    """When a DICOM file says that it was taken. Empty for any other file."""
    header = _dicom_header(path)
    return header.taken if header else ""


def stored_size(path: Path) -> tuple[int, int] | None:
    """A DICOM file's rows and columns, before its pixels are made square. None for any other file."""
    header = _dicom_header(path)
    return header.size if header else None


def is_tiff_or_dicom(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        start = file.read(132)
        return is_dicom(start) or is_tiff(start)
    return False


def hash_file(path: Path) -> str:
    return hashlib.sha256(_read_file(path)).hexdigest()


def hash_if_readable(path: Path) -> str:
    """Empty for a file that is missing or cannot be read."""
    try:
        return hash_file(path)
    except UnreadablePhotoError:
        return ""


def _dicom_header(path: Path) -> "Header | None":
    with suppress(OSError, UserError), path.open("rb") as file:
        if is_dicom(file.read(132)):
            from avviewer.photo.decoding.dicom import read_header  # noqa: PLC0415 - slow to import

            file.seek(0)
            return read_header(file)
    return None


def _read_other(content: bytes, for_thumbnail: bool, strict: bool) -> Bytes:
    with Image.open(io.BytesIO(content), formats=_FORMATS) as image:
        check_size(*image.size)
        if strict and _has_another_frame(image, content):
            raise UserError(SEVERAL_PHOTOS)
        if for_thumbnail:
            image.draft(None, (_THUMBNAIL_PX, _THUMBNAIL_PX))
        rgb = upright_rgb(image, content)
        if strict and image.format in ("JPEG", "MPO"):
            check_whole(content, image)
        return rgb


def _has_another_frame(image: Image.Image, content: bytes) -> bool:
    """As a stereo pair or an animation has. A camera's JPEG may also hold a preview or a gray map of its brightness."""
    if image.format != "MPO":
        return getattr(image, "n_frames", 1) > 1
    # An editor may have dropped the second picture and left its entry.
    with suppress(*_DECODING_ERRORS), Image.open(io.BytesIO(content), formats=["JPEG"]) as second:
        second.seek(1)
        kind = second.mpinfo[_MP_ENTRIES][1]["Attribute"]["MPType"]  # type: ignore[attr-defined]
        return (second.size, second.mode) == (image.size, image.mode) and "Thumbnail" not in kind
    return False


def _read_file(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UnreadablePhotoError(f"{path.name} is larger than the limit of {MAX_FILE_BYTES // 10**6} MB.")
        return path.read_bytes()
    except FileNotFoundError:
        raise UnreadablePhotoError(f"{path.name} is missing from {path.parent}.") from None
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise UnreadablePhotoError(f"{path.name} is a link that leads back to itself, not to a photo.") from None
        raise UnreadablePhotoError(f"{path.name} cannot be opened: {error.strerror}.") from error


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UnreadablePhotoError(f"{path.name} {error}") from None
    except Image.DecompressionBombError:
        raise UnreadablePhotoError(f"{path.name} {TOO_LARGE}") from None
    except UnidentifiedImageError:
        raise UnreadablePhotoError(
            f"{path.name} is not a photo that AV Viewer can read. Save it as JPEG, PNG, TIFF or DICOM."
        ) from None
    except _DECODING_ERRORS as error:
        raise UnreadablePhotoError(f"{path.name} {DAMAGED}") from error
