"""Ophthalmic photos in DICOM files. Names and birth dates go no further than `identify`."""

import io
import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import BinaryIO, NamedTuple

import cv2
import numpy as np
import pydicom
from PIL import Image
from pydicom import uid
from pydicom.encaps import generate_frames
from pydicom.pixels.processing import apply_color_lut
from pydicom.pixels.utils import get_j2k_parameters, pixel_array

from avviewer.photo.decoding.identity import Identity, identify
from avviewer.photo.decoding.jpeg import check_whole
from avviewer.photo.decoding.pixels import as_rgb, in_srgb, to_bytes
from avviewer.photo.decoding.refusals import check_size
from avviewer.photo.details import Details
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.errors import UserError

_EYES = {"R": "OD", "L": "OS"}
_PATIENT_TAGS = ("PatientID", "PatientName", "PatientBirthDate", "IssuerOfPatientID", "InstitutionName")
# Converters write the day of their own work into ContentDate, so that comes last.
_DATED = ("Acquisition", "Series", "Study", "Content")
_EARLIEST_YEAR = 1950  # anything older is an anonymizer's dummy
_SQUARE_WITHIN = 0.01  # closer spacings differ by their rounding
_MOST_OBLONG = 4  # no camera's pixels are; a greater ratio is a mistake in the tags
_GRAY_WITHIN = 2  # levels of JPEG noise
_LEAST_CR = 100  # 128 is colorless, and a retina lies on the red side of that

# pydicom's warnings and log quote the values that it finds odd. This is for the whole process, since threads share it.
pydicom.config.settings.reading_validation_mode = pydicom.config.IGNORE
warnings.filterwarnings("ignore", module="pydicom")
logging.getLogger("pydicom").propagate = False


class Header(NamedTuple):
    identity: Identity | None
    size: tuple[int, int]  # rows and columns
    taken: str


def read_header(file: BinaryIO) -> Header:
    with _without_values():
        data = pydicom.dcmread(file, stop_before_pixels=True)
        return Header(_identity(data), (data.Rows, data.Columns), _taken(data))


def read_dicom(content: bytes, size: tuple[int, int] | None) -> tuple[Bytes, Details]:
    """With square pixels, unless `size` is that of the stored ones. A UserError goes on from the file's name."""
    with _without_values():
        data = pydicom.dcmread(io.BytesIO(content))
        if "PixelData" not in data:
            raise UserError("is a DICOM file without a picture, or is cut short.")
        if int(data.get("NumberOfFrames") or 1) > 1:
            raise UserError("holds several frames, as an OCT scan or a video does. Export one photo from it.")
        check_size(data.Columns, data.Rows)
        pixels = _pixels(data, strict=size is None)
        if pixels.ndim == 3 and (profile := data.get("ICCProfile")):
            pixels = in_srgb(Image.fromarray(pixels), profile)
        rgb, spacing_mm = as_rgb(pixels), _pair(data, "PixelSpacing")
        if rgb.shape[:2] != size:
            rgb = _with_square_pixels(rgb, _pixel_shape(data, spacing_mm))
        identity = _identity(data)
        eye = _EYES.get(str(data.get("ImageLaterality") or data.get("Laterality")), "")
        burned_in = str(data.get("BurnedInAnnotation")).strip().upper() == "YES"
        code = identity.code if identity else ""
        details = Details(code, eye, identity=identity, taken=_taken(data), burned_in=burned_in)
        if spacing_mm:
            down, across = np.multiply(spacing_mm, pixels.shape[:2]) / rgb.shape[:2]
            if abs(across / down - 1) < _SQUARE_WITHIN:
                details = details._replace(spacing_um=1000 * float(down))
        return rgb, details


@contextmanager
def _without_values() -> Iterator[None]:
    """pydicom's errors quote values too."""
    try:
        yield
    except UserError:
        raise
    except Exception:  # its decoders raise every kind
        raise UserError(
            "is cut short, damaged, or compressed in a way that AV Viewer cannot read. Export it from the camera again."
        ) from None


def _pixels(data: pydicom.Dataset, strict: bool) -> Bytes:
    """Where a compressed stream and the tags disagree, the stream is right (DICOM PS3.5, section 8.2.1)."""
    syntax, bits, signed = data.file_meta.TransferSyntaxUID, data.BitsStored, data.PixelRepresentation
    if syntax in (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit) and data.BitsAllocated == 8:
        stream = next(generate_frames(data.PixelData, number_of_frames=1))
        values = _from_jpeg(stream, data.PhotometricInterpretation == "RGB", strict)
    elif syntax in uid.JPEG2000TransferSyntaxes:
        stream = next(generate_frames(data.PixelData, number_of_frames=1))
        (values, bits), signed = _from_jpeg_2000(stream, data.PhotometricInterpretation.startswith("YBR_FULL")), False
    else:
        if syntax.is_compressed and data.SamplesPerPixel > 1:
            data.PlanarConfiguration = 0
        values = pixel_array(data)
    if data.PhotometricInterpretation == "PALETTE COLOR" and values.ndim == 2:
        values, bits = apply_color_lut(values, data), 16
    if signed:
        values, bits = values.astype(np.int32) - values.min(), 16
    pixels = to_bytes(values, bits)
    return 255 - pixels if data.PhotometricInterpretation == "MONOCHROME1" and pixels.ndim == 2 else pixels


def _from_jpeg(stream: bytes, tagged_rgb: bool, strict: bool) -> Bytes:
    with Image.open(io.BytesIO(stream), formats=["JPEG"]) as image:
        check_size(*image.size)
        values = np.asarray(image)
        if strict:
            check_whole(stream, image)
        components = image.layer  # type: ignore[attr-defined]
        subsampled = len({each[1:3] for each in components}) > 1
        named = bytes(each[0] for each in components) == b"RGB"
        if not tagged_rgb or image.mode != "RGB" or subsampled or named or "adobe" in image.info:
            return values
    # Such a stream does not say for sure what it holds, and writers have put both RGB and YCbCr into it.
    with Image.open(io.BytesIO(stream), formats=["JPEG"]) as image:
        image.draft("YCbCr", image.size)
        stored = np.asarray(image)
    return stored if _holds_rgb(stored) else values


def _from_jpeg_2000(stream: bytes, tagged_ycbcr: bool) -> tuple[Bytes, int]:
    """The values and their bits. A stream undoes its own color transform, whatever tag a converter has left."""
    with Image.open(io.BytesIO(stream), formats=["JPEG2000"]) as image:
        check_size(*image.size)
        values = cv2.imdecode(np.frombuffer(stream, np.uint8), cv2.IMREAD_UNCHANGED)
        bits = int(get_j2k_parameters(stream).get("precision", 16))
        # OpenCV reads neither signed nor subsampled streams. Pillow does, but keeps only 8 bits of each color.
        if values is None:
            values, bits = np.asarray(image), 16
        elif values.ndim == 3:
            values = values[..., 2::-1]
    if values.ndim == 2 or not tagged_ycbcr or _holds_rgb(stored := to_bytes(values, bits)):
        return values, bits
    return np.asarray(Image.frombytes("YCbCr", image.size, stored.tobytes()).convert("RGB")), 8


def _holds_rgb(stored: Bytes) -> bool:
    """Or else YCbCr."""
    height, width = stored.shape[:2]
    _, second, third = np.median(stored[height // 4 : height - height // 4, width // 4 : width - width // 4], (0, 1))
    # A retina has less blue than green, but more Cr than Cb. Gray has both at 128, and then a first channel of its own.
    is_gray_rgb = np.abs(stored[..., 0] - stored[..., 2].astype(np.int16)).mean() < _GRAY_WITHIN
    return bool(third < second - _GRAY_WITHIN or third < _LEAST_CR or is_gray_rgb)


def _pair(data: pydicom.Dataset, tag: str) -> tuple[float, float] | None:
    with suppress(TypeError, ValueError):
        down, across = map(float, data.get(tag) or ())
        if down > 0 and 1 / _MOST_OBLONG <= across / down <= _MOST_OBLONG:
            return down, across
    return None


def _pixel_shape(data: pydicom.Dataset, spacing_mm: tuple[float, float] | None) -> tuple[float, float]:
    """A pixel's height and width, in any unit."""
    others = (_pair(data, tag) for tag in ("ImagerPixelSpacing", "NominalScannedPixelSpacing", "PixelAspectRatio"))
    return spacing_mm or next(filter(None, others), (1, 1))


def _with_square_pixels(rgb: Bytes, pixel_shape: tuple[float, float]) -> Bytes:
    """Stretch the coarser direction, so that no detail is lost."""
    down, across = np.divide(pixel_shape, min(pixel_shape))
    if max(down, across) < 1 + _SQUARE_WITHIN:
        return rgb
    width, height = round(rgb.shape[1] * across), round(rgb.shape[0] * down)
    check_size(width, height)
    return cv2.resize(rgb, (width, height), interpolation=cv2.INTER_LANCZOS4)


def _identity(data: pydicom.Dataset) -> Identity | None:
    patient_id, *others = (str(data.get(tag) or "").strip() for tag in _PATIENT_TAGS)
    return identify(patient_id, *others) if patient_id else None


def _taken(data: pydicom.Dataset) -> str:
    stated = [(data.get("AcquisitionDateTime"), ""), *((data.get(f"{of}Date"), data.get(f"{of}Time")) for of in _DATED)]
    for day, time in stated:
        if found := re.match(r"(\d{8})(\d{4}(?:\d\d)?)?", re.sub(r"[\s:]", "", f"{day or ''}{time or ''}")):
            with suppress(ValueError):
                moment = datetime.strptime(found[0].ljust(14, "0"), "%Y%m%d%H%M%S")
                if moment.year < _EARLIEST_YEAR:
                    continue
                if (moment.month, moment.day) == (1, 1):  # as anonymizers write it when they keep the year
                    return str(moment.year)
                return str(moment if found[2] else moment.date())
    return ""
