"""By what light a fundus photo was taken."""

from enum import StrEnum


class Modality(StrEnum):
    """Each shows a vessel's walls in another place, so widths compare only within one."""

    COLOR = "color"
    RED_FREE = "red-free"
    INFRARED = "infrared"
