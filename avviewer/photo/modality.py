"""Tell a color photo from a red-free and an infrared one."""

import numpy as np

from avviewer.photo.contrast import is_monochrome
from avviewer.photo.field import Frame
from avviewer.vessels.disc import Disc
from avviewer.vessels.modality import Modality

_STEP_PX = 3  # of the frame, between the pixels that are looked at
_RIM, _AROUND = (0.7, 0.95), (1.2, 1.8)  # radii of the disc; its cup may be bright by any light
# The rim's brightness against that around it. RAVIR has at most 0.89, and the green of 126 color photos at least 0.96.
# Between the two limits, the field's outline decides.
_DARK_RIM, _BRIGHT_RIM = 0.8, 1.05
_SQUARE = 0.94  # of the frame is lit; a circle that is cut off above and below has up to 0.91


def find_modality(frame: Frame, disc: Disc | None) -> Modality:
    """In infrared light the disc is dark. Where that does not tell, a gray and square field counts as infrared."""
    rows, columns = (_STEP_PX * each for each in np.nonzero(frame.inside[::_STEP_PX, ::_STEP_PX]))
    pixels = frame.rgb[rows, columns]
    if not is_monochrome(pixels):
        return Modality.COLOR
    is_infrared = frame.inside.mean() > _SQUARE
    if disc:
        x, y = frame.from_photo(np.array([disc.x, disc.y]))
        radii = np.hypot(columns - x, rows - y) / (disc.diameter * frame.scale / 2)
        rim, around = (pixels[(radii > inner) & (radii < outer), 1] for inner, outer in (_RIM, _AROUND))
        if len(rim) and len(around):
            is_infrared = np.median(rim) < (_BRIGHT_RIM if is_infrared else _DARK_RIM) * np.median(around)
    return Modality.INFRARED if is_infrared else Modality.RED_FREE
