"""Label flags from a map's values and their classes, unless those leave a doubt."""

from collections.abc import Sequence

import cv2
import numpy as np

from avviewer.formats.map_colors import PALETTES, UNREVIEWED_GRAY, AmbiguousPaletteError, if_plausible
from avviewer.formats.map_values import (
    CLASSES,
    Value,
    class_of,
    classes_in_legend,
    color_name,
    flags_from_values,
    is_classes,
    parse_classes,
)
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.errors import UserError
from avviewer.vessels.label_image import ARTERY, UNREVIEWED, VEIN

# Of the vessels' area, in other values that touch them. Crossings that are not named make up a few percent.
_MOST_FRINGE = 0.1


class SoftEdgesError(UserError):
    """Reading its exact values would thin its vessels."""


def flags_from_classes(values: Sequence[Value], name: str, palette: str | None) -> Bytes:
    """By the user's classes, or else by the map's legend if that accounts for every value."""
    if palette and is_classes(palette):
        classes = parse_classes(palette)
    elif len(classes := classes_in_legend(values)) < len(values):
        raise AmbiguousPaletteError(f"The labels of {name} do not tell which vessels are arteries.")
    ground, *drawn = values
    if CLASSES.get(class_of(ground, classes)):
        raise AmbiguousPaletteError(f"In {name}, {palette} takes the background for a vessel.")
    flags = flags_from_values(values, classes)
    if any(each.names[0].startswith("#") for each in drawn):  # in color, as our partial maps are
        for value in (each for each in drawn if color_name(UNREVIEWED_GRAY) in each.names):
            flags[value.mask & (flags == 0)] = UNREVIEWED
    missing = {"artery", "vein"} & set(classes.values()) - {class_of(each, classes) for each in drawn}
    unnamed = [each for each in drawn if not class_of(each, classes) and not flags[each.mask].all()]
    if missing and (unnamed or not flags.any()):
        raise AmbiguousPaletteError(f"{name} does not hold the value that {palette} gives for the {min(missing)}.")
    if _has_soft_edges(values, flags):
        raise SoftEdgesError(
            f"{name} has soft edges, so its vessels have no exact values. Save it without anti-aliasing,"
            " or with red arteries and blue veins on black."
        )
    if unnamed and "background" in classes.values():  # as after the question, which showed another map's values
        raise AmbiguousPaletteError(f"{name} also holds {unnamed[0].names[0]}, for which {palette} gives no class.")
    return if_plausible(name, flags)


def _has_soft_edges(values: Sequence[Value], flags: Bytes) -> bool:
    """A value that lies mostly away from the vessels is a background, and no part of their edges."""
    near = cv2.dilate(flags, np.ones((3, 3), np.uint8)) > 0
    fringe = near & (flags == 0) & ~values[0].mask
    for value in values[1:]:
        if 2 * np.count_nonzero(near & value.mask) < np.count_nonzero(value.mask):
            fringe &= ~value.mask
    return bool(np.count_nonzero(fringe) > _MOST_FRINGE * np.count_nonzero(flags))


def preset_like(values: Sequence[Value], palette: str) -> str | None:
    """The usual palette that has the same colors for arteries and veins, if there is one. Those bear soft edges."""
    classes = parse_classes(palette)
    kinds = {name: CLASSES.get(class_of(each, classes)) for each in values for name in each.names}
    fitting = (
        preset
        for preset, colors in PALETTES.items()
        if all(kinds.get(color_name(colors[flag])) == flag for flag in (ARTERY, VEIN))
    )
    return next(fitting, None)
