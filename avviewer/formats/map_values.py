"""The values that a label map holds, and the classes that a user or the map's own legend gives them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from avviewer.formats.map_colors import Color
from avviewer.vessels.arrays import Bytes, Ints, Mask
from avviewer.vessels.errors import UserError
from avviewer.vessels.label_image import ARTERY, CROSSING, UNDECIDED, VEIN

CLASSES = {"artery": ARTERY, "vein": VEIN, "crossing": CROSSING, "undecided": UNDECIDED, "background": 0}
MOST_VALUES = 16
_IN_A_LEGEND = {
    "artery": r"a|arter(y|ies|ioles?)",
    "vein": r"v|veins?|venules?",
    "crossing": r"crossings?|overlap",
    "undecided": r"undecided|uncertain|unknown",
    "background": r"background|(optic_?)?(dis[ck]|cup)|fovea",
}


class Value(NamedTuple):
    """One color, number or label of a map."""

    names: tuple[str, ...]  # any of them may name it; the first is the most telling
    mask: Mask

    def __str__(self) -> str:
        return f"{self.names[0]} ({self.mask.mean():.1%})"


def value_name(text: str) -> str:
    """As it stands in a list of classes."""
    name = re.sub(r"[^\w#]+", "_", text.casefold()).strip("_")
    return str(int(name)) if name.isdecimal() else name


def color_name(color: Color) -> str:
    return f"#{bytes(color).hex()}"


def is_classes(palette: str | None) -> bool:
    """Wherever a palette is named, a list such as artery=1,vein=#0000ff may stand in its place."""
    return "=" in (palette or "")


def classes_text(classes: Mapping[str, str]) -> str:
    return ",".join(f"{kind}={name}" for name, kind in classes.items())


def parse_classes(text: str) -> dict[str, str]:
    """Each value's class. Raises UserError."""
    classes: dict[str, str] = {}
    for pair in filter(str.strip, re.split("[,;]", text)):
        kind, _, name = map(value_name, pair.partition("="))
        if kind not in CLASSES or not name or re.fullmatch("#(?![0-9a-f]{6}$).*", name):
            raise UserError(
                f'"{pair.strip()}" is not like artery=1 or vein=#0000ff. The classes are {", ".join(CLASSES)}.'
            )
        if classes.setdefault(name, kind) != kind:
            raise UserError(f"The value {name} cannot be both {classes[name]} and {kind}.")
    if not any(map(CLASSES.get, classes.values())):
        raise UserError("Say which values are vessels.")
    return classes


def class_of(value: Value, classes: Mapping[str, str]) -> str:
    """Empty if it is not named."""
    return next((classes[name] for name in value.names if name in classes), "")


def classes_in_legend(values: Iterable[Value]) -> dict[str, str]:
    """Of those whose labels say what they are."""
    return {
        each.names[0]: kind
        for each in values
        for kind, spellings in _IN_A_LEGEND.items()
        if re.fullmatch(spellings, each.names[0])
    }


def flags_from_values(values: Sequence[Value], classes: Mapping[str, str]) -> Bytes:
    """What is not named is background. Where an artery and a vein overlap, they cross."""
    flags = np.zeros(values[0].mask.shape, np.uint8)
    for value in values:
        flags[value.mask] |= CLASSES.get(class_of(value, classes), 0)
    flags[flags > UNDECIDED] &= CROSSING
    return flags


def values_of(rgb: Bytes, legend: Mapping[Color, Sequence[str]]) -> list[Value]:
    """The commonest come first, and so the background does."""
    packed = rgb.astype(np.int32) @ np.array([1 << 16, 1 << 8, 1], np.int32)
    ground = _commonest(packed[::4, ::4])[0]
    found = (ground, *_commonest(packed[packed != ground])[: MOST_VALUES - 1])
    return [Value(_names((each >> 16, each >> 8 & 255, each & 255), legend), packed == each) for each in found]


def _commonest(packed: Ints) -> list[int]:
    colors, counts = np.unique(packed, return_counts=True)
    return colors[np.argsort(-counts)].tolist()


def _names(color: Color, legend: Mapping[Color, Sequence[str]]) -> tuple[str, ...]:
    """A color's number in a palette comes late, since the next file may have another order."""
    known, code = legend.get(color, ()), color_name(color)
    labels, numbers = ([name for name in known if name.isdecimal() is wanted] for wanted in (False, True))
    gray = len(set(color)) == 1 and (not numbers or color[0] >= MOST_VALUES)
    return *labels, *[str(color[0])] * gray, code, *numbers
