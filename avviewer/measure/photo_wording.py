"""A photo's side, modality, quality and findings in words, for the panel and the report alike."""

import math

from avviewer.vessels.landmarks import Side
from avviewer.vessels.modality import Modality
from avviewer.vessels.signs import Sign, Signs
from avviewer.vessels.vessel_map import VesselMap

# The least quality for each word, set by eye on clinic photos. Poor begins above the limit for refusing, as a warning.
_GRADES = ((0.75, "good"), (0.5, "fair"), (0.0, "poor"))


def side_in_words(side: Side | None) -> str:
    return f"{side.in_words[0].upper()}{side.in_words[1:]}" if side else "Eye not known"


def modality_in_words(vessels: VesselMap) -> str:
    """Empty for a color photo, which goes without saying."""
    return "" if vessels.modality is Modality.COLOR else vessels.modality or ""


def quality_in_words(vessels: VesselMap) -> str:
    """Empty where no quality was judged, as for an old reading or a picture that is no fundus photo."""
    if vessels.quality is None:
        return ""
    # Rounded down, so that the same figure never comes with two words.
    shown = math.floor(round(100 * vessels.quality, 6)) / 100
    grade = next(word for least, word in _GRADES if shown >= least)
    if modality := modality_in_words(vessels):
        return f"{modality.capitalize()}, {grade} quality"  # the panel has no room for the figure too
    return f"Quality: {grade} ({shown:.2f})"


def findings_in_words(signs: Signs) -> list[str]:
    """Only what a clinician has entered."""
    counts: dict[str, int | None] = {each: signs.count(each) for each in Sign}
    seen = [f"{each} ({count} marked)" if (count := counts.get(each)) else each for each in signs.seen]
    absent = [each for each, count in counts.items() if count == 0 and each not in signs.seen]
    lines = {"Hypertensive retinopathy": [signs.grade or ""], "Signs": seen, "Looked for, and not seen": absent}
    return [f"{title}: {', '.join(words)}." for title, words in lines.items() if any(words)]
