"""The colors that this and other tools give to arteries and veins, and how to tell which a map uses."""

import cv2
import numpy as np

from avviewer.vessels.arrays import Bytes, Ints, Mask
from avviewer.vessels.errors import UserError
from avviewer.vessels.label_image import ARTERY, CROSSING, UNDECIDED, UNREVIEWED, VEIN

Color = tuple[int, int, int]
_WHITE = (255, 255, 255)
UNREVIEWED_GRAY = (80, 80, 80)  # under half brightness: background to every other tool

PALETTES: dict[str, dict[int, Color]] = {
    "rite": {ARTERY: (255, 0, 0), VEIN: (0, 0, 255), CROSSING: (0, 255, 0), UNDECIDED: _WHITE},
    "rrwnet": {ARTERY: (255, 0, 255), VEIN: (0, 255, 255), CROSSING: _WHITE, UNDECIDED: (0, 0, 255)},
    "red-green": {ARTERY: (255, 0, 0), VEIN: (0, 255, 0), CROSSING: (255, 255, 0), UNDECIDED: _WHITE},
    "vascx": {ARTERY: (1, 1, 1), VEIN: (2, 2, 2), CROSSING: (3, 3, 3)},
    "automorphalyzer": {ARTERY: (191, 191, 191), VEIN: (127, 127, 127), CROSSING: _WHITE},
    "gray-255-128": {ARTERY: _WHITE, VEIN: (128, 128, 128)},
    "gray-128-255": {ARTERY: (128, 128, 128), VEIN: _WHITE},
}
_IN_COLOR = ("rite", "rrwnet", "red-green")
# AutoMorphalyzer adds its values where classes touch, in 8 bits.
_OVERLAPS = [(191 + 127) % 256, (127 + 255) % 256, (191 + 255) % 256, (191 + 127 + 255) % 256]

# Shares of a map's vessel pixels. In the public maps, crossings make up 4% at most.
_MOST_CROSSING = 0.1
_MOST_BLENDED = 0.01  # of the colored pixels
_LEAST_CLASS = 0.1  # of the vessels' pixels; fewer in a level of their own are no class


class AmbiguousPaletteError(UserError):
    """Naming the palette or the classes may settle it."""


def colored(flags: Bytes, palette: str = "rite") -> Bytes:
    """Label flags as RGB. In a palette without a color for it, undecided is background and a crossing is artery."""
    colors = {UNDECIDED: (0, 0, 0), CROSSING: PALETTES[palette][ARTERY], UNREVIEWED: UNREVIEWED_GRAY}
    colors |= PALETTES[palette]
    table = np.zeros((256, 1, 3), np.uint8)
    for value in range(1, 2 * UNREVIEWED):
        table[value] = colors[value & CROSSING or value & UNDECIDED or UNREVIEWED]
    return cv2.applyColorMap(flags, table)


def flags_from_colors(rgb: Bytes, name: str, palette: str | None = None, partial: bool = False) -> Bytes:
    """Return label flags of the map called `name`. A black and white map is a vessel mask: all of it is undecided.

    Without `palette`, the colors must leave no doubt. A `partial` map, which is also told by its gray, is in ours.
    """
    red, green, blue = cv2.split(rgb)
    brightest, darkest = np.maximum(np.maximum(red, green), blue), np.minimum(np.minimum(red, green), blue)
    gray = (brightest - darkest).max() < 32
    if not partial and palette not in _IN_COLOR and (gray or palette):
        if not gray:
            raise UserError(f"{name} is in color, but the palette {palette} has gray values.")
        return _from_gray(name, brightest, palette)
    if np.mean(darkest > 127) > 0.5:  # drawn on white
        brightest[darkest > 127] = 0
    lit = brightest > 127
    flags = np.zeros(lit.shape, np.uint8)
    unreviewed = cv2.inRange(rgb, UNREVIEWED_GRAY, UNREVIEWED_GRAY) > 0
    # The anti-aliased edge of a white vessel passes through that gray too.
    if partial or (unreviewed & _is_peak(brightest)).any():
        flags[unreviewed], brightest[unreviewed], palette = UNREVIEWED, 0, "rite"
    dim = np.count_nonzero((brightest > 50) & ~lit & _is_peak(brightest))
    if dim > _LEAST_CLASS * np.count_nonzero(lit):
        raise _unknown(name, palette)
    # Each channel is on or off, which also settles anti-aliased edges.
    codes = (rgb[lit] > 127) @ np.array([4, 2, 1])
    flags[lit] = _color_table(name, np.bincount(codes, minlength=8), palette)[codes]
    return flags if palette else if_plausible(name, flags)


def _is_peak(gray: Bytes) -> Mask:
    """The pixels with no brighter neighbor. They show a vessel's own value, which an anti-aliased edge does not."""
    return np.asarray(gray == cv2.dilate(gray, np.ones((3, 3), np.uint8)))


def _color_table(name: str, counts: Ints, palette: str | None) -> Bytes:
    """The flags for each of the eight saturated colors."""
    tables = []
    for candidate in [palette] if palette else ["rite", "rrwnet"]:
        table = np.zeros(8, np.uint8)
        for flags, color in PALETTES[candidate].items():
            table[(np.array(color) > 127) @ (4, 2, 1)] = flags
        # Where two colors blend at an edge, a few pixels come out in a third, such as magenta: they are both.
        if counts[table == 0].sum() <= _MOST_BLENDED * counts.sum():
            tables.append(np.where(table == 0, np.uint8(CROSSING), table))
    if not tables:
        raise _unknown(name, palette)
    if len(tables) > 1 and counts.any():
        raise AmbiguousPaletteError(
            f"{name} holds only blue and white, which mean different things in rite and rrwnet."
        )
    return tables[0]


def _from_gray(name: str, gray: Bytes, palette: str | None) -> Bytes:
    highest = int(gray.max())
    if palette == "vascx" or (palette is None and highest <= 3):
        if highest > 3:
            raise UserError(f"{name} has values above 3, which the palette vascx does not.")
        if palette is None and gray.all():  # ilastik numbers the background too
            raise _unknown(name, palette)
        if palette is None and highest == 1:
            raise AmbiguousPaletteError(
                f"{name} holds only 0 and 1: arteries in vascx, or a vessel mask to be saved as 0 and 255."
            )
        return gray if palette else if_plausible(name, gray)
    peaks = np.bincount(gray[_is_peak(gray) & (gray > highest // 8)], minlength=256)
    main = set(np.flatnonzero(peaks > _LEAST_CLASS * peaks.sum()).tolist())
    if palette is None and all(value > 240 for value in main) and highest > 127:
        return (gray > 127).astype(np.uint8) * UNDECIDED
    kinds = {color[0]: kind for kind, color in PALETTES[palette or "automorphalyzer"].items()}
    overlaps = _OVERLAPS if CROSSING in kinds.values() else []
    if any(min(abs(value - level) for level in [*kinds, *overlaps]) > 2 for value in main):
        raise _unknown(name, palette)
    if palette is None and not main & {190, 191, 192}:
        raise AmbiguousPaletteError(f"The gray values of {name} do not tell which vessels are arteries.")
    table = np.array(list(kinds.values()), np.uint8)[np.abs(np.arange(256)[:, None] - list(kinds)).argmin(1)]
    if np.isin(gray[gray > 0], [*kinds, 127, 128, *overlaps]).all():
        table[0], table[overlaps] = 0, CROSSING
        return table[gray]
    # An artery's anti-aliased edge passes through a vein's value, so an edge goes with its brightest neighbor.
    own = cv2.dilate(gray, np.ones((3, 3), np.uint8))
    return table[own] * (gray > np.maximum(own // 2, 50))


def if_plausible(name: str, flags: Bytes) -> Bytes:
    counts = np.bincount(flags[flags > 0], minlength=CROSSING + 1)
    if counts[CROSSING] > max(min(counts[ARTERY], counts[VEIN]), _MOST_CROSSING * counts.sum()):
        raise AmbiguousPaletteError(f"In {name}, whole vessels have the color that usually marks a crossing.")
    return flags


def _unknown(name: str, palette: str | None) -> UserError:
    if palette:
        return UserError(f"The colors of {name} do not fit the palette {palette}.")
    return AmbiguousPaletteError(f"It is not clear what the colors of {name} mean.")
