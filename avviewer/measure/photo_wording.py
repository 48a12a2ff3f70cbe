"""A photo's side, modality and quality in words, for the panel and the report alike."""

import math

from avviewer.vessels.landmarks import Side
from avviewer.vessels.modality import Modality
from avviewer.vessels.vessel_map import VesselMap

# The least quality for each word, set by eye on clinic photos. Poor begins above the limit for refusing, as a warning.
_GRADES = ((0.75, "good"), (0.5, "fair"), (0.0, "poor"))


def side_in_words(side: Side | None) -> str:
    return f"{side.in_words[0].upper()}{side.in_words[1:]}" if side else "Eye not known"


def quality_in_words(vessels: VesselMap) -> str:
    """Empty where no quality was judged, as for an old reading or a picture that is no fundus photo."""
    if vessels.quality is None:
        return ""
    # Rounded down, so that the same figure never comes with two words.
    shown = math.floor(round(100 * vessels.quality, 6)) / 100
    grade = next(word for least, word in _GRADES if shown >= least)
    if vessels.modality in (Modality.RED_FREE, Modality.INFRARED):
        return f"{vessels.modality.capitalize()}, {grade} quality"  # the panel has no room for the figure too
    return f"Quality: {grade} ({shown:.2f})"
