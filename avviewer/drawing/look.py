"""How the photo and its overlay are shown."""

from dataclasses import dataclass, field
from enum import StrEnum

import cv2
import numpy as np

from avviewer.vessels.arrays import Bytes
from avviewer.vessels.segment import Label

Color = tuple[int, int, int]


class View(StrEnum):
    ORIGINAL = "Original"
    ENHANCED = "Enhanced color"
    RED = "Red"
    GREEN = "Red-free"
    BLUE = "Blue"
    ENHANCED_RED = "Enhanced red"
    ENHANCED_GREEN = "Enhanced green"
    ENHANCED_BLUE = "Enhanced blue"
    MASK = "Vessel mask"
    EVEN = "Even lighting"

    @property
    def enhanced(self) -> bool:
        return self.name.startswith("ENHANCED")

    @property
    def key(self) -> str:
        """The digits are taken by the first nine, and by Fit."""
        return "L" if self is View.EVEN else str(list(View).index(self) + 1)

    @property
    def even(self) -> bool:
        return self is View.EVEN

    @property
    def channel(self) -> int | None:
        return {"RED": 0, "GREEN": 1, "BLUE": 2}.get(self.name.removeprefix("ENHANCED_"))


class Style(StrEnum):
    FILLED = "Filled"
    OUTLINE = "Outline"
    CENTERLINE = "Centerline"

    @property
    def key(self) -> str:
        return {Style.FILLED: "I", Style.OUTLINE: "O", Style.CENTERLINE: "Ctrl+Shift+L"}[self]


@dataclass(frozen=True)
class Tone:
    """Each from -1 to 1; zero changes nothing."""

    brightness: float = 0.0
    contrast: float = 0.0
    gamma: float = 0.0

    def applied_to(self, pixels: Bytes) -> Bytes:
        if self == Tone():
            return pixels
        levels = ((np.arange(256) / 255) ** (3**-self.gamma) - 0.4) * 4**self.contrast + 0.4 + self.brightness / 2
        return cv2.LUT(pixels, np.rint(levels.clip(0, 1) * 255).astype(np.uint8))


@dataclass(frozen=True)
class Look:
    view: View = View.ORIGINAL
    style: Style = Style.FILLED
    opacity: float = 0.7
    color_blind: bool = False
    measures: bool = True
    hidden: bool = False
    coverage: bool = False
    side_by_side: bool = False
    tone: Tone = field(default_factory=Tone)

    def color(self, label: Label) -> Color:
        # Pure red is lost on a fundus, so arteries lean toward pink.
        artery = (255, 232, 40) if self.color_blind else (255, 50, 180)
        others = {Label.VEIN: (30, 130, 255), Label.UNDECIDED: (255, 255, 255), Label.NOT_VESSEL: (40, 40, 40)}
        return others.get(label, artery)

    @property
    def crossing(self) -> Color:
        return (10, 10, 10) if self.color_blind else (40, 230, 110)
