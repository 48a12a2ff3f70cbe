"""What a picture from an eye clinic can be."""

from enum import IntEnum


class PictureKind(IntEnum):
    """In the order of the overview network's outputs."""

    FUNDUS, ANGIOGRAM, OCT, WIDEFIELD, OUTER_EYE = range(5)
