"""Ophthalmic photos in DICOM files. Names and birth dates never leave this module."""

import hashlib
import io
import re
import warnings
from collections.abc import Callable

import numpy as np
import pydicom
from pydicom.pixels.processing import apply_color_lut
from pydicom.pixels.utils import pixel_array

from avviewer.photo.details import Details
from avviewer.photo.pixels import as_rgb, to_bytes
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.errors import UserError

_EYES = {"R": "OD", "L": "OS"}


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
    code = str(data.get("PatientID") or "").strip()
    secrets = re.findall(r"\w{3,}", f"{data.get('PatientName') or ''} {data.get('PatientBirthDate') or ''}".casefold())
    if any(secret in re.sub(r"\W", "", code.casefold()) for secret in secrets):
        # Some clinics build the code from the name or the birth date.
        code = hashlib.sha256(code.encode()).hexdigest()[:10]
    eye = _EYES.get(str(data.get("ImageLaterality") or data.get("Laterality")), "")
    spacing = np.atleast_1d(np.array(data.get("PixelSpacing") or 0, float))
    square = spacing[0] > 0 and abs(spacing[-1] / spacing[0] - 1) < 0.01
    return Details(code, eye, spacing_um=1000 * float(spacing[0]) if square else None)
