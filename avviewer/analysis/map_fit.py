"""Whether a label map shows the vessels of a photo. The figures here are of the public training photos."""

import cv2
import numpy as np

from avviewer.photo.contrast import shrink, split_lighting
from avviewer.photo.evidence import Evidence
from avviewer.photo.field import Field, Frame, frame_field, resize
from avviewer.vessels.arrays import Bytes, Floats, Mask
from avviewer.vessels.label_image import ARTERY, VEIN

# Lengths and areas are in pixels of a frame where the field is this wide.
_FIELD_PX = 512
_RIM_PX = 8
_FARTHEST_SHIFT_PX = 64
# How dark the photo is along a map's lines, in its own typical contrasts. Experts' maps have 5.2 or more, and parts
# of them 3.7 or more. Flipped maps and other eyes' have 0.65 at most.
_LEAST_MATCH = 2.0
_LEAST_SHORT_MATCH = 1.0  # a short map may hold the faintest vessels alone
# Of the best match at any shift. Experts' maps have 0.94 or more, and those shifted by 3 px 0.64 at most.
_LEAST_SHARE_OF_BEST = 0.7
# A whole map's vessels are 3,500 px long or more. A short map matches other vessels by chance, so its shift
# cannot be told, and a stub or a few strokes cannot be judged at all. Neither is enough for an AVR.
_SHORT_PX, _STUB_PX, _FEW_STROKES = 1000, 300, 3
_LEAST_CLASS_AREA_PX = 1000  # about one large vessel
_FAINTEST_LINE = 0.004  # in log brightness; below it, a picture shows nothing to hold a map against
# The contrast of veins over that of arteries. Experts' maps have 1.15 or more, and so swapped ones 0.87 at most.
_LEAST_VEIN_CONTRAST = 0.95
_LEAST_AGREEMENT = 0.4  # with the network, as a share of each class's area


class Fit:
    """One map held against one photo."""

    def __init__(self, rgb: Bytes, field: Field, flags: Bytes) -> None:
        self._flags, self._frame = flags, frame_field(rgb, field, _FIELD_PX)
        self._inside = shrink(self._frame.inside, _RIM_PX)
        self._darkness = -split_lighting(self._frame.rgb, self._frame.inside)[0][..., 1]

    def misplacement(self) -> str:
        """How the map's vessels miss the photo's, such as "it is shifted…", or nothing."""
        drawn = self._flags > 0
        if not drawn.any():
            return "it is empty"
        cover, lines = _cover(self._frame, drawn) * self._inside, _lines(self._darkness) * self._inside
        if not cover.any():
            return "it shows no vessel on the retina"
        if cover.sum() > 0.5 * self._inside.sum():
            return "it marks most of the retina as vessel"
        outlines, _ = cv2.findContours((cover > 0).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        length = sum(map(len, outlines)) / 2
        short = length < _SHORT_PX
        if length < _STUB_PX or (short and len(outlines) <= _FEW_STROKES) or lines.max() < _FAINTEST_LINE:
            return ""
        # Clipped, so that no single dark lesion outweighs the vessels.
        lines = np.clip(lines / np.abs(lines[self._inside]).mean(), -4, 4)
        own, best, shift_px = _match(lines, cover)
        if own >= (_LEAST_SHORT_MATCH if short else max(_LEAST_MATCH, _LEAST_SHARE_OF_BEST * best)):
            return ""
        if best >= 2 * _LEAST_MATCH and not short:
            return f"it is shifted by about {shift_px / self._frame.scale:.0f} pixels"
        for axes, how in ((1, "flipped left to right"), (0, "flipped top to bottom"), ((0, 1), "turned upside down")):
            if _match(lines, _cover(self._frame, np.flip(drawn, axes)) * self._inside)[0] >= _LEAST_MATCH:
                return f"it is {how}"
        return "its vessels lie elsewhere, as if it were another eye's or had been cropped or stretched"

    def arteries_are_darker(self) -> bool:
        """In a true map they are the paler. False where it has too little of either class to tell."""
        areas = [(_cover(self._frame, self._flags == flag) > 0.5) & self._inside for flag in (ARTERY, VEIN)]
        if min(area.sum() for area in areas) < _LEAST_CLASS_AREA_PX:
            return False
        artery, vein = (np.percentile(self._darkness[area], 80) for area in areas)
        return bool(vein < _LEAST_VEIN_CONTRAST * artery)


def contradicts(evidence: Evidence, flags: Bytes) -> bool:
    """Whether the network takes most of the map's arteries for veins, and most of its veins for arteries."""
    assert evidence.artery_logit is not None
    frame = evidence.frame
    artery = resize((evidence.artery_logit > 0).view(np.uint8) * 255, frame.inside.shape[::-1]) > 127
    arteries, veins = (_cover(frame, flags == flag) for flag in (ARTERY, VEIN))
    agreement = arteries[artery].sum() / arteries.sum() + veins[~artery].sum() / veins.sum()
    return bool(agreement / 2 < _LEAST_AGREEMENT)


def _cover(frame: Frame, mask: Mask) -> Floats:
    """The share of each of the frame's pixels that a photo-sized mask covers."""
    return frame.cut(mask.astype(np.uint8) * 255).astype(np.float32) / 255


def _lines(picture: Floats) -> Floats:
    picture = np.ascontiguousarray(picture)
    return cv2.GaussianBlur(picture, (0, 0), 1) - cv2.GaussianBlur(picture, (0, 0), 3)


def _match(lines: Floats, cover: Floats) -> tuple[float, float, float]:
    """The match where the map lies, the best match at any shift, and the length of that shift."""
    drawn, reach = _lines(cover), _FARTHEST_SHIFT_PX
    matches = cv2.matchTemplate(np.pad(lines, reach), drawn, cv2.TM_CCORR) / max(float((drawn**2).sum()), 1e-6)
    row, column = np.unravel_index(matches.argmax(), matches.shape)
    return float(matches[reach, reach]), float(matches.max()), float(np.hypot(row - reach, column - reach))
