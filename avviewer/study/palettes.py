"""Label maps as PNG files, in the palettes of this and other tools."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from avviewer.vessels.arrays import Bytes, Ints
from avviewer.vessels.errors import UserError
from avviewer.vessels.label_image import ARTERY, CROSSING, UNDECIDED, UNREVIEWED, VEIN

Color = tuple[int, int, int]
_WHITE = (255, 255, 255)
_UNREVIEWED_GRAY = 80  # under half brightness: background to every other tool

PALETTES: dict[str, dict[int, Color]] = {
    "rite": {ARTERY: (255, 0, 0), VEIN: (0, 0, 255), CROSSING: (0, 255, 0), UNDECIDED: _WHITE},
    "rrwnet": {ARTERY: (255, 0, 255), VEIN: (0, 255, 255), CROSSING: _WHITE, UNDECIDED: (0, 0, 255)},
    "vascx": {ARTERY: (1, 1, 1), VEIN: (2, 2, 2), CROSSING: (3, 3, 3)},
    "automorphalyzer": {ARTERY: (191, 191, 191), VEIN: (127, 127, 127), CROSSING: _WHITE},
}


class AmbiguousPaletteError(UserError):
    pass


class WrongSizeError(UserError):
    pass


def colored(flags: Bytes, palette: str = "rite") -> Bytes:
    """Label flags as RGB. In a palette without a color for them, undecided vessels are background."""
    table = np.zeros((256, 1, 3), np.uint8)
    for value in range(1, 2 * UNREVIEWED):
        kind = value & CROSSING or value & UNDECIDED
        table[value] = PALETTES[palette].get(kind, (0, 0, 0)) if kind else _UNREVIEWED_GRAY
    return cv2.applyColorMap(flags, table)


def label_map_png(flags: Bytes, palette: str = "rite") -> bytes:
    return bytes(cv2.imencode(".png", cv2.cvtColor(colored(flags, palette), cv2.COLOR_RGB2BGR))[1])


def write_label_map(path: Path, flags: Bytes, palette: str = "rite") -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(label_map_png(flags, palette))


def write_png(path: Path, bgr: Bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(".png", bgr)[1].tobytes())


def read_label_map(
    path: Path, size: tuple[int, ...], palette: str | None = None, partial: bool = False, resize: bool = False
) -> Bytes:
    """Return label flags. A black and white map is a vessel mask: all of it is undecided.

    Without `palette`, the colors must leave no doubt. A `partial` map holds unreviewed vessels in gray.
    """
    rgb = _read_rgb(path, size, resize)
    flags = np.zeros(rgb.shape[:2], np.uint8)
    if partial:
        flags[cv2.inRange(rgb, (_UNREVIEWED_GRAY,) * 3, (_UNREVIEWED_GRAY,) * 3) > 0] = UNREVIEWED
        palette = "rite"
    red, green, blue = cv2.split(rgb)
    brightest = np.maximum(np.maximum(red, green), blue)
    lit = brightest > 127
    gray = (brightest - np.minimum(np.minimum(red, green), blue)).max() < 32
    if palette in ("vascx", "automorphalyzer") or (gray and palette is None):
        if not gray:
            raise UserError(f"{path.name} is in color, but the palette {palette} has gray values.")
        return _from_gray(path, brightest, palette)
    # Each channel is on or off, which also settles anti-aliased edges.
    codes = (rgb[lit] > 127) @ np.array([4, 2, 1])
    flags[lit] = _color_table(path, np.bincount(codes, minlength=8), palette)[codes]
    return flags


def read_masks(artery: Path, vein: Path, size: tuple[int, ...], resize: bool = False) -> Bytes:
    """Return label flags from two masks, whatever value each uses for "on"."""
    flags = np.zeros(size[:2], np.uint8)
    for path, flag in ((artery, ARTERY), (vein, VEIN)):
        gray = np.maximum.reduce(cv2.split(_read_rgb(path, size, resize)))
        flags[gray > gray.max() // 2] |= flag
    return flags


def _read_rgb(path: Path, size: tuple[int, ...], resize: bool) -> Bytes:
    try:
        with Image.open(path) as image:
            if image.size != (size[1], size[0]) and not resize:
                raise WrongSizeError(
                    f"{path.name} is {image.width}×{image.height} pixels, but its photo is {size[1]}×{size[0]}."
                    " Save the label map at the photo's size."
                )
            fitted = image.resize((size[1], size[0]), Image.Resampling.NEAREST)
        if fitted.has_transparency_data:
            fitted = Image.alpha_composite(Image.new("RGBA", fitted.size, "black"), fitted.convert("RGBA"))
        return np.asarray(fitted.convert("RGB"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise UserError(f"The label map {path.name} is damaged or is not a picture.") from error


def _color_table(path: Path, counts: Ints, palette: str | None) -> Bytes:
    """The flags for each of the eight saturated colors."""
    tables = {}
    for name in [palette] if palette else ["rite", "rrwnet"]:
        table = np.zeros(8, np.uint8)
        for flags, color in PALETTES[name].items():
            table[(np.array(color) > 127) @ (4, 2, 1)] = flags
        # Where two colors blend at an edge, a few pixels come out in a third, such as magenta: they are both.
        if counts[table == 0].sum() <= 0.01 * counts.sum():
            tables[name] = np.where(table == 0, np.uint8(CROSSING), table)
    if len(tables) == 1:
        return next(iter(tables.values()))
    if tables:
        raise AmbiguousPaletteError(
            f"{path.name} holds only blue and white, which mean different things in the palettes rite and rrwnet."
            " Name its palette (--palette)."
        )
    raise UserError(
        f"The colors of {path.name} do not fit {f'the palette {palette}' if palette else 'any known palette'}."
    )


def _from_gray(path: Path, gray: Bytes, palette: str | None) -> Bytes:
    highest = int(gray.max())
    if palette == "vascx" or (palette is None and highest <= 3):
        if highest > 3:
            raise UserError(f"{path.name} has values above 3, which the palette vascx does not.")
        if palette is None and highest == 1:
            raise AmbiguousPaletteError(
                f"{path.name} holds only 0 and 1: arteries in the palette vascx, or a plain vessel mask."
                " Name its palette (--palette), or save the mask as 0 and 255."
            )
        return gray
    counts = np.bincount(gray.ravel(), minlength=256)
    levels = np.array([127, 191, 255])
    if palette is None and counts[[127, 128, 191]].sum() < 0.1 * counts[100:].sum():
        return (gray > 127).astype(np.uint8) * UNDECIDED
    if highest < 100:
        raise UserError(f"The gray values of {path.name} do not fit any known palette.")
    own = gray
    if counts[1:].sum() > counts[[127, 128, 191, 255]].sum():
        # An artery's anti-aliased edge passes through a vein's value, so an edge goes with its brightest neighbor.
        own = cv2.dilate(gray, np.ones((3, 3), np.uint8))
    table = np.array([VEIN, ARTERY, CROSSING], np.uint8)[np.abs(np.arange(256)[:, None] - levels).argmin(1)]
    return table[own] * (gray > np.maximum(own // 2, 50))
