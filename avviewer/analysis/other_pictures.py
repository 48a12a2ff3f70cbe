"""Why a picture that is no fundus photo gets no number."""

from avviewer.network.overview import Overview
from avviewer.photo.field import Field
from avviewer.vessels.disc import Disc
from avviewer.vessels.modality import Modality
from avviewer.vessels.picture_kind import PictureKind

# The darkest clinic photos of the public data get over 0.75, and its other pictures under 0.05 (benchmarks.landmarks).
_LEAST_FUNDUS_PROBABILITY = 0.3
_LEAST_PROBABILITY_TO_NAME = 0.8
_LEAST_DISC = 0.08  # of the field; RAVIR's span 0.1 to 0.15
_NOT_FUNDUS = "This does not look like a fundus photo of 30° to 60°"
_EXPORT_ALONE = " From an OCT device, export the infrared photo by itself."
# The network knows no other kinds, and takes most everyday pictures for the outer eye.
_LOOKS = {
    PictureKind.ANGIOGRAM: "an angiogram",
    PictureKind.OCT: "an OCT scan",
    PictureKind.WIDEFIELD: "an ultra-widefield photo",
    PictureKind.OUTER_EYE: "a photo of the outer eye, or of something else",
}


def why_no_fundus(overview: Overview, modality: Modality, disc: Disc | None, field: Field) -> str:
    """Nothing for a fundus photo, however poor."""
    fundus = overview.kinds[PictureKind.FUNDUS]
    # The network knows a scanning laser's grain from ultra-widefield photos alone. The disc's size tells them apart.
    if modality is Modality.INFRARED and disc and disc.diameter > _LEAST_DISC * field.diameter:
        fundus += overview.kinds[PictureKind.WIDEFIELD]
    if fundus >= _LEAST_FUNDUS_PROBABILITY:
        return ""
    kind = PictureKind(int(overview.kinds.argmax()))
    is_named = overview.kinds[kind] >= _LEAST_PROBABILITY_TO_NAME
    may_be_a_scan = kind is PictureKind.OCT or (modality is not Modality.COLOR and not is_named)
    reason = f"{_NOT_FUNDUS}, but like {_LOOKS[kind]}." if is_named else f"{_NOT_FUNDUS}."
    return reason + _EXPORT_ALONE if may_be_a_scan else reason
