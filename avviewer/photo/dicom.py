"""Ophthalmic photos in DICOM files. Names and birth dates never leave this module."""

import hashlib
import io
import re
import unicodedata
import warnings
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pydicom
from pydicom.pixels.processing import apply_color_lut
from pydicom.pixels.utils import pixel_array

from avviewer.photo.details import Details
from avviewer.photo.pixels import as_rgb, to_bytes
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.errors import UserError

_EYES = {"R": "OD", "L": "OS"}
_PLACEHOLDER = re.compile(r"anon|(patient|subject|study|test|unknown)$", re.IGNORECASE)


def read_dicom(content: bytes, check_size: Callable[[int, int], None]) -> tuple[Bytes, Details]:
    """A UserError's message goes on from the file's name."""
    try:
        # pydicom's warnings and errors quote the values that it finds odd.
        with warnings.catch_warnings(action="ignore"):
            data = pydicom.dcmread(io.BytesIO(content))
            if "PixelData" not in data:
                raise UserError("is a DICOM file without a picture, or is cut short.")
            if int(data.get("NumberOfFrames") or 1) > 1:
                raise UserError("holds several frames, as an OCT scan or a video does. Export one photo from it.")
            check_size(data.Columns, data.Rows)
            return as_rgb(_pixels(data)), _details(data)
    except UserError:
        raise
    except Exception:  # its decoders raise every kind
        raise UserError(
            "is cut short, damaged, or compressed in a way that AV Viewer cannot read. Export it from the camera again."
        ) from None


def _pixels(data: pydicom.Dataset) -> Bytes:
    values = pixel_array(data)
    if data.PhotometricInterpretation == "PALETTE COLOR":
        values = apply_color_lut(values, data)
    if data.PixelRepresentation:
        values = values.astype(np.int32) - values.min()
    pixels = to_bytes(values)
    return 255 - pixels if data.PhotometricInterpretation == "MONOCHROME1" else pixels


def _details(data: pydicom.Dataset) -> Details:
    code, name, born = (str(data.get(tag) or "").strip() for tag in ("PatientID", "PatientName", "PatientBirthDate"))
    if _tells(code, name, born):
        code = hashlib.sha256(f"{code} {name} {born}".encode()).hexdigest()[:10]
    eye, spacing_um = _EYES.get(str(data.get("ImageLaterality") or data.get("Laterality")), ""), None
    with suppress(TypeError, ValueError):
        down, across = map(float, data.get("PixelSpacing") or ())
        spacing_um = 1000 * down if 0 < 0.99 * down < across < 1.01 * down else None
    return Details(code, eye, spacing_um=spacing_um)


def _tells(code: str, name: str, born: str) -> bool:
    """Whether a patient ID was built from the name or the birth date, as some clinics and countries do."""
    words = [_letters(word) for word in re.findall(r"\w+", name) if word.isalpha() and not _PLACEHOLDER.match(word)]
    parts = [word[:4] for word in words if len(word) > 2] + ["".join(words), "".join(words[::-1])]
    if len(digits := re.sub(r"\D", "", born)) == 8:
        month, day = digits[4:6], digits[6:]
        for year in (digits[:4], digits[2:4]):
            parts += [year + month + day, day + month + year, month + day + year]
    return any(len(part) > 1 and part in _letters(code) for part in parts)


def _letters(text: str) -> str:
    """Müller, Muller and MUELLER become the same."""
    return re.sub(r"[\W_]|(?<=[aou])e", "", unicodedata.normalize("NFKD", text.casefold()))
