"""From the many ways of storing pixels to 8-bit sRGB."""

import io
from contextlib import suppress

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps

from avviewer.vessels.arrays import Bytes, Floats

_BITS_PER_SAMPLE = 258  # the TIFF tag


def upright_rgb(image: Image.Image, content: bytes) -> Bytes:
    """`image` is `content`, opened but not yet loaded."""
    profile = image.info.get("icc_profile")
    if image.mode in ("RGB", "RGBA") and _is_deep(image):
        image = _deep_color(image, content)
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):
        return as_rgb(to_bytes(np.asarray(image)))
    hidden = np.asarray(image.convert("RGBA").getchannel("A")) == 0 if image.has_transparency_data else None
    if image.mode not in ("RGB", "CMYK"):
        image = image.convert("RGB")
    if profile:
        # A viewer passes over a profile that it cannot use, too.
        with suppress(ImageCms.PyCMSError, OSError):
            source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            if not ImageCms.getProfileDescription(source).startswith("sRGB"):
                image = (
                    ImageCms.profileToProfile(image, source, ImageCms.createProfile("sRGB"), outputMode="RGB") or image
                )
    rgb = np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
    return as_rgb(rgb if hidden is None else rgb * ~hidden[..., None])


def to_bytes(values: Floats) -> Bytes:
    """Keep the top 8 of the bits that are in use: cameras store 10, 12 or 14 in 16."""
    if values.dtype.kind == "f":
        values = np.nan_to_num(values)
        values = np.rint(values * 255) if values.max() <= 1 else values
    bits = max(int(values.max()).bit_length(), 8)
    return (values.clip(0) // 2 ** (bits + bits % 2 - 8)).astype(np.uint8)


def as_rgb(pixels: Bytes) -> Bytes:
    """A red-free photo becomes gray, whether it was stored so or as green."""
    if pixels.ndim == 3:
        height, width = pixels.shape[:2]
        red, green, _ = np.median(
            pixels[height // 4 : height - height // 4 : 16, width // 4 : width - width // 4 : 16], (0, 1)
        )
        if red >= 0.4 * green:
            return np.ascontiguousarray(pixels)
        pixels = pixels[..., 1]
    return cv2.cvtColor(np.ascontiguousarray(pixels), cv2.COLOR_GRAY2RGB)


def _is_deep(image: Image.Image) -> bool:
    if image.format == "TIFF":
        return max(np.atleast_1d(image.getexif().get(_BITS_PER_SAMPLE, 8))) > 8
    tile = image.tile[0] if image.format in ("PNG", "PPM") else None  # type: ignore[attr-defined]
    return tile is not None and (tile.codec_name == "ppm" or ";16" in str(tile.args))


def _deep_color(image: Image.Image, content: bytes) -> Image.Image:
    """Pillow keeps the top 8 of 16 bits, which leaves 4 of a 12-bit photo."""
    decoded = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    if decoded is None or decoded.ndim < 3:
        return image
    rgb = to_bytes(decoded[..., 2::-1]) * (decoded[..., 3:] > 0).all(2, keepdims=True)
    result = Image.fromarray(rgb)
    # OpenCV has turned a TIFF upright already.
    if image.format != "TIFF":
        result.getexif()[ExifTags.Base.Orientation] = image.getexif().get(ExifTags.Base.Orientation, 1)
    return result
