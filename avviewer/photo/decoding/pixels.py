"""From the many ways of storing pixels to 8-bit sRGB."""

import io
from contextlib import suppress

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps

from avviewer.vessels.arrays import Bytes, Floats

_BITS_PER_SAMPLE, _PHOTOMETRIC = 258, 262  # TIFF tags
_LEAST_LEVELS = 4  # fewer gray levels do not show how far apart they lie
_LEAST_BELOW_TOP = 0.8  # of the pixels, for those at the top level to pass for burned-in text
_LEAST_RED = 0.4  # of the green in the photo's middle; with less, it is red-free
MOST_BLUE = 1.1  # against the brighter of red and green; public photos have up to 0.84
_STRIP_ROWS = 64

cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # it remarks on every bare JPEG 2000 stream


def upright_rgb(image: Image.Image, content: bytes) -> Bytes:
    """`image` is `content`, opened but not yet loaded, or else a picture of 8 bits."""
    profile = image.info.get("icc_profile")
    if image.mode in ("RGB", "RGBA") and _is_deep(image):
        image = _deep_color(image, content)
    white_is_zero = image.format == "TIFF" and image.getexif().get(_PHOTOMETRIC) == 0
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):
        gray = to_bytes(np.asarray(image))
        return as_rgb(255 - gray if white_is_zero else gray)
    hidden = np.asarray(image.convert("RGBA").getchannel("A")) == 0 if image.has_transparency_data else None
    rgb = in_srgb(image, profile)
    return as_rgb(rgb if hidden is None else rgb * ~hidden[..., None])


def in_srgb(image: Image.Image, profile: bytes | None) -> Bytes:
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
    return _as_array(image if image.mode == "RGB" else image.convert("RGB"))


def _as_array(image: Image.Image) -> Bytes:
    """In strips, since Pillow makes two whole copies on its way to an array."""
    rgb = np.empty((image.height, image.width, 3), np.uint8)
    for top in range(0, image.height, _STRIP_ROWS):
        strip = image.crop((0, top, image.width, min(top + _STRIP_ROWS, image.height)))
        rgb[top : top + _STRIP_ROWS] = np.asarray(strip)
    return rgb


def to_bytes(values: Floats, stated_bits: int = 16) -> Bytes:
    """Keep the top 8 of the camera's bits. Most files do not say whether it put 10, 12 or 14 into their 16."""
    if values.dtype == np.uint8:
        return values
    if values.dtype.kind == "f":
        values = np.nan_to_num(values)
        values = np.rint(values * 255) if values.max() <= 1 else values
    bits = stated_bits if 8 <= stated_bits < 16 else _bits_in_use(values)
    return (values // 2 ** (bits - 8)).clip(0, 255).astype(np.uint8)


def _bits_in_use(values: Floats) -> int:
    # Burned-in text is at the very top, whatever the photo's depth, and a few pixels may stray.
    some = values[::4, ::4] if values.size > 10_000 else values
    below_top = some[some < values.max()]
    top = np.percentile(below_top, 99.9) if below_top.size > _LEAST_BELOW_TOP * some.size else values.max()
    bits = int(top).bit_length()
    # Levels that lie 256 apart are those of 16 bits, however low they stay: that photo is dark, and must look so.
    levels = np.unique(some)
    gap = int(np.median(np.diff(levels))) if len(levels) >= _LEAST_LEVELS else 1
    return max(bits + bits % 2, min(7 + gap.bit_length(), 16), 8)


def as_rgb(pixels: Bytes) -> Bytes:
    """A red-free photo becomes gray, whether it was stored so or as green."""
    if pixels.ndim == 3:
        height, width = pixels.shape[:2]
        red, green, blue = np.median(
            pixels[height // 4 : height - height // 4 : 16, width // 4 : width - width // 4 : 16], (0, 1)
        )
        if red >= _LEAST_RED * green or blue > MOST_BLUE * green:
            return np.ascontiguousarray(pixels)
        pixels = pixels[..., 1]
    return cv2.cvtColor(np.ascontiguousarray(pixels), cv2.COLOR_GRAY2RGB)


def _is_deep(image: Image.Image) -> bool:
    if image.format == "TIFF":
        return max(np.atleast_1d(image.getexif().get(_BITS_PER_SAMPLE, 8))) > 8
    if image.format == "JPEG2000":
        return True  # perhaps: Pillow does not tell
    tile = image.tile[0] if image.format in ("PNG", "PPM") else None  # type: ignore[attr-defined]
    return tile is not None and (tile.codec_name == "ppm" or ";16" in str(tile.args))


def _deep_color(image: Image.Image, content: bytes) -> Image.Image:
    """Pillow keeps the top 8 of 16 bits, which leaves 4 of a 12-bit photo."""
    decoded = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    if decoded is None or decoded.ndim < 3:
        return image
    rgb = to_bytes(decoded[..., 2::-1])
    result = Image.fromarray(rgb * (decoded[..., 3:] > 0).all(2, keepdims=True) if image.mode == "RGBA" else rgb)
    # OpenCV has turned a TIFF upright already.
    if image.format != "TIFF":
        result.getexif()[ExifTags.Base.Orientation] = image.getexif().get(ExifTags.Base.Orientation, 1)
    return result
