"""Why a picture that is no fundus photo gets no number."""

from avviewer.network.overview import Overview
from avviewer.vessels.picture_kind import PictureKind

# The darkest clinic photos of the public data get over 0.75, and its other pictures under 0.05 (benchmarks.landmarks).
_LEAST_FUNDUS_PROBABILITY = 0.3
_LEAST_PROBABILITY_TO_NAME = 0.8
_NOT_FUNDUS = "This does not look like a fundus photo of 30° to 60°"
# The network knows no other kinds, and takes most everyday pictures for the outer eye.
_LOOKS = {
    PictureKind.ANGIOGRAM: "an angiogram",
    PictureKind.OCT: "an OCT scan",
    PictureKind.WIDEFIELD: "an ultra-widefield photo",
    PictureKind.OUTER_EYE: "a photo of the outer eye, or of something else",
}


def why_no_fundus(overview: Overview) -> str:
    """Nothing for a fundus photo, however poor."""
    if overview.kinds[PictureKind.FUNDUS] >= _LEAST_FUNDUS_PROBABILITY:
        return ""
    if overview.kinds.max() < _LEAST_PROBABILITY_TO_NAME:
        return f"{_NOT_FUNDUS}."
    return f"{_NOT_FUNDUS}, but like {_LOOKS[PictureKind(int(overview.kinds.argmax()))]}."
