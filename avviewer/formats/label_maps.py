"""Label maps as picture files, in the palettes of this and other tools."""

import hashlib
import io
import json
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, PngImagePlugin

from avviewer.formats.labelme import read_labelme
from avviewer.formats.map_classes import SoftEdgesError, flags_from_classes, preset_like
from avviewer.formats.map_colors import AmbiguousPaletteError, colored, flags_from_colors
from avviewer.formats.map_files import is_shapes, legend_of, opened
from avviewer.formats.map_values import MOST_VALUES, Value, is_classes, values_of
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.errors import UserError
from avviewer.vessels.label_image import ARTERY, CROSSING, VEIN

_STAMP = "AV Viewer"
_PNG_HEADER_BYTES = 33
# Of the vessels' area. The public maps saved as JPEG of quality 95 have more, and anti-aliased ones have none.
_MOST_RINGING = 0.05
# How much more often than elsewhere a picture turns black at the sides of a JPEG's blocks. A JPEG has over 1.35.
_MOST_BLOCKY = 1.2
_LEAST_IN_BLUE, _LEAST_CLASS = 0.9, 0.05  # of the vessels in RRWNet's output: in its third channel, and in each other
_SEARCH_PX = 800
# Of the map's shorter side. A tangle of vessels in the public maps holds a circle of 0.023 at most.
_DISC_RADII = (0.033, 0.25)
_LEAST_OF_DISC = 0.25  # of its middle; the arteries or the veins on it cover less
_LEAST_BLACK = 0.25  # of the pixels of a map that is drawn on black
_LEAST_WHITE = 0.8  # of the bright pixels of a black and white mask
# Levels of 255: a vessel is above the first, a bright pixel above the second, and a white one above the third.
_VESSEL_LEVEL, _BRIGHT_LEVEL, _WHITE_LEVEL = 50, 100, 205


class Origin(StrEnum):
    """What a map was when we wrote it."""

    PROPOSAL = "proposal"  # a model's, wholly or in part
    READING = "reading"


class Stamp(NamedTuple):
    """What we knew of a map when we wrote it, and its pixels do not show."""

    origin: Origin | None = None  # None for someone else's map
    partial: bool = False
    flaw: str = ""  # why its photo was found ungradable
    overruled: str = ""  # the refusal that a user overruled


class WrongSizeError(UserError):
    def __init__(self, message: str, size: tuple[int, int]) -> None:
        super().__init__(message)
        self.size = size  # the map's height and width


class RefusedMapError(UserError):
    """The map would give wrong numbers, by all signs. A user who knows better may overrule this."""


def label_map_png(flags: Bytes, palette: str = "rite", stamp: Stamp | None = None) -> bytes:
    """A text chunk holds `stamp` beside a hash of the pixels, so that it lapses with any edit."""
    rgb, chunk = colored(flags, palette), io.BytesIO()
    if stamp and any(stamp):
        text = json.dumps({"pixels": _digest(rgb), **stamp._asdict()})
        PngImagePlugin.putchunk(chunk, b"tEXt", f"{_STAMP}\0{text}".encode())
    png = png_bytes(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR, rgb))
    return png[:_PNG_HEADER_BYTES] + chunk.getvalue() + png[_PNG_HEADER_BYTES:]


def write_label_map(
    path: Path,
    flags: Bytes,
    palette: str = "rite",
    origin: Origin = Origin.READING,
    flaw: str = "",
    overruled: str = "",
) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(label_map_png(flags, palette, Stamp(origin, flaw=flaw, overruled=overruled)))


def png_bytes(bgr: Bytes) -> bytes:
    return cv2.imencode(".png", bgr)[1].tobytes()


def write_png(path: Path, bgr: Bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(png_bytes(bgr))


def read_label_map(
    path: Path,
    size: tuple[int, ...],
    palette: str | None = None,
    partial: bool = False,
    resize: bool = False,
    lossy: bool = False,
) -> Bytes:
    """Return label flags. Unless `lossy`, arteries and veins that have been through JPEG raise RefusedMapError."""
    try:
        return _flags(path, size, palette, partial, resize, lossy)
    except AmbiguousPaletteError as doubt:
        raise AmbiguousPaletteError(
            f"{doubt} It holds {', '.join(map(str, read_values(path, size, resize)))}."
            " Say what they are (--classes artery=…,vein=…), or name its palette (--palette)."
        ) from None


def _flags(path: Path, size: tuple[int, ...], palette: str | None, partial: bool, resize: bool, lossy: bool) -> Bytes:
    if is_shapes(path):
        return flags_from_classes(read_values(path, size, resize), path.name, palette)
    rgb = _decided(_read_rgb(path, size, resize))
    if not lossy and _has_been_jpeg(path, rgb) and not _is_black_and_white(rgb):
        raise RefusedMapError(
            f"{path.name} has been saved as a JPEG, which smears its colors and shifts the AVR."
            " Save it as PNG from the program that drew it."
        )
    rgb, legend = _without_disc(rgb), legend_of(path)
    labels = {name for names in legend.values() for name in names if not name.isdecimal()}
    if not partial and palette and is_classes(palette):
        values = values_of(rgb, legend)
        try:
            return flags_from_classes(values, path.name, palette)
        except SoftEdgesError:
            if (palette := preset_like(values, palette)) is None:
                raise
    elif labels and not (partial or palette):
        values = values_of(rgb, legend)
        if any(each.names[0] in labels for each in values[1:]):
            return flags_from_classes(values, path.name, None)
    return flags_from_colors(rgb, path.name, palette, partial)


def read_values(path: Path, size: tuple[int, ...], resize: bool = False) -> list[Value]:
    if not is_shapes(path):
        return values_of(_without_disc(_decided(_read_rgb(path, size, resize))), legend_of(path))
    layers = ((each.names, Image.fromarray(each.mask)) for each in read_labelme(path))
    return [Value(names, np.asarray(_at_size(layer, path, size, resize))) for names, layer in layers]


def read_masks(artery: Path, vein: Path, size: tuple[int, ...], resize: bool = False) -> Bytes:
    """Return label flags from two masks, whatever value each uses for "on"."""
    flags = np.zeros(size[:2], np.uint8)
    for path, flag in ((artery, ARTERY), (vein, VEIN)):
        gray = _brightest(_without_disc(_read_rgb(path, size, resize)))
        flags[gray > gray.max() // 2] |= flag
    if np.count_nonzero(flags == CROSSING) > 0.5 * np.count_nonzero(flags):
        raise UserError(f"The artery mask and the vein mask named {artery.name} show mostly the same vessels.")
    return flags


def read_stamp(path: Path) -> Stamp:
    """Empty for a map that we did not write, or that has been changed since."""
    if is_shapes(path):
        return Stamp()
    with opened(path) as image, suppress(KeyError, TypeError, ValueError):
        noted = json.loads(image.info[_STAMP])
        if noted["pixels"] == _digest(_on_black(image)):
            origin = Origin(noted["origin"]) if noted["origin"] else None
            return Stamp(origin, bool(noted["partial"]), str(noted["flaw"]), str(noted["overruled"]))
    return Stamp()


def _digest(rgb: Bytes) -> str:
    return hashlib.sha256(np.ascontiguousarray(rgb).data).hexdigest()


def _read_rgb(path: Path, size: tuple[int, ...], resize: bool) -> Bytes:
    with opened(path) as image:
        # Values above 255 would all become that one, which only a mask bears.
        if image.mode.startswith(("I", "F")) and len(levels := np.unique(np.asarray(image))) > 2 and levels[-1] > 255:
            raise UserError(f"{path.name} holds values above 255. Save it with 8 bits.")
        return _on_black(_at_size(image, path, size, resize))


def _at_size(image: Image.Image, path: Path, size: tuple[int, ...], resize: bool) -> Image.Image:
    if image.size != (size[1], size[0]) and not resize:
        raise WrongSizeError(
            f"{path.name} is {image.width}×{image.height} pixels, but its photo is {size[1]}×{size[0]}."
            " Save the label map at the photo's size.",
            (image.height, image.width),
        )
    return image.resize((size[1], size[0]), Image.Resampling.NEAREST)


def _on_black(image: Image.Image) -> Bytes:
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    return np.asarray(image.convert("RGB"))


def _brightest(rgb: Bytes) -> Bytes:
    return np.asarray(np.maximum.reduce(cv2.split(rgb)))


def _without_disc(rgb: Bytes) -> Bytes:
    """Some tools paint the optic disc into the map. Vessels that are drawn over it, in other colors, stay."""
    step = 1 + max(rgb.shape) // _SEARCH_PX
    small = rgb[::step, ::step]
    # Beside a white or a gray background, it is the commonest color.
    ground = np.median(small[::4, ::4], axis=(0, 1))
    near = max(1, int(np.abs(small - ground).max()) // 4) - 0.5
    painted = (cv2.inRange(np.ascontiguousarray(small), ground - near, ground + near) == 0).view(np.uint8)
    depth = cv2.distanceTransform(np.pad(painted, 1), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[1:-1, 1:-1]
    if not _DISC_RADII[0] < (radius := float(depth.max())) / min(depth.shape) < _DISC_RADII[1]:
        return rgb
    # All that a ball of half its radius can reach. That follows an oval, and enters no vessel.
    beyond = cv2.distanceTransform((depth < radius / 2).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    colors, counts = np.unique(small[depth >= radius / 2], axis=0, return_counts=True)
    disc = cv2.resize((beyond <= radius / 2 + 2).view(np.uint8), rgb.shape[1::-1]) > 0
    # A cup may have a color of its own.
    for color in colors[counts > _LEAST_OF_DISC * counts.sum()]:
        rgb = np.where(((rgb == color).all(2) & disc)[..., None], ground.astype(np.uint8), rgb)
    return rgb


def _has_been_jpeg(path: Path, rgb: Bytes) -> bool:
    """By its format, or, if it has been converted since, by the faint ripples that lie well clear of its vessels."""
    with opened(path) as image:
        if image.format == "JPEG":
            return True
    gray = _brightest(rgb)
    if gray.max() <= 127 or np.mean(gray == 0) < _LEAST_BLACK:  # smaller values would not survive a JPEG
        return False
    vessels = (gray > _VESSEL_LEVEL).view(np.uint8)
    ripples = (gray > 0) & (cv2.dilate(vessels, np.ones((9, 9), np.uint8)) == 0)
    return bool(np.count_nonzero(ripples) > _MOST_RINGING * np.count_nonzero(vessels))


def _decided(rgb: Bytes) -> Bytes:
    if _is_soft_rrwnet(rgb):
        rgb = (rgb > 127).view(np.uint8) * np.uint8(255)
        rgb[..., 2] = _brightest(rgb)
    return rgb


def _is_soft_rrwnet(rgb: Bytes) -> bool:
    """Its channels are the probabilities of artery, vein and vessel. Their faint values are no JPEG's ripples."""
    artery, vein, vessel = (rgb[::2, ::2] > 127).transpose(2, 0, 1)
    drawn = np.count_nonzero(artery | vein | vessel)
    if (
        vessel.sum() <= _LEAST_IN_BLUE * drawn
        or min((artery > vein).sum(), (vein > artery).sum()) < _LEAST_CLASS * drawn
    ):
        return False
    if Image.fromarray(rgb).getcolors(MOST_VALUES):  # a few exact colors, which a legend or the user may name
        return False
    lit = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) > 0
    turns = np.bincount(np.nonzero(lit[:, 1:] != lit[:, :-1])[1] % 8, minlength=8)
    return bool(turns.max() <= _MOST_BLOCKY * turns.mean())


def _is_black_and_white(rgb: Bytes) -> bool:
    """A JPEG gives such a mask back all but exactly."""
    darkest, brightest = np.minimum.reduce(cv2.split(rgb)), _brightest(rgb)
    return bool(np.count_nonzero(darkest > _WHITE_LEVEL) >= _LEAST_WHITE * np.count_nonzero(brightest > _BRIGHT_LEVEL))
