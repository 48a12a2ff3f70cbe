"""A map against the experts'."""

import numpy as np
from skimage.morphology import skeletonize

from avviewer.formats.data_set import Item
from avviewer.measure.agreement import dice
from avviewer.photo.read import read_photo
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.disc import Disc
from avviewer.vessels.label_image import ARTERY, CROSSING, UNDECIDED, VEIN
from avviewer.vessels.vessel_map import VesselMap
from benchmarks.grading.faults import Experts, Kind
from training.public_data import vessel_mask


def score_map(item: Item, vessels: VesselMap) -> dict[str, float]:
    """Within the set's own field of view. Its vessel mask may be another expert's than its A/V map."""
    inside = read_photo(item.photo.parent.parent / "fov" / f"{item.photo.stem}.png").rgb.any(2)
    experts = Experts(item.read_labels(vessels.size), inside)
    own, true = experts.in_view(vessels), experts.flags
    on_line = skeletonize(true > 0) & np.isin(true, (ARTERY, VEIN))
    return {
        "vessel_dice": dice(own > 0, vessel_mask(item, vessels.size) & inside),
        "artery_dice": class_dice(own, true, ARTERY),
        "vein_dice": class_dice(own, true, VEIN),
        "av_accuracy": av_accuracy(own, true),
        "centerline_accuracy": float(np.mean(own[on_line] & CROSSING == true[on_line])),
        **_mends(vessels, experts, item.disc or vessels.disc),
    }


def class_dice(own: Bytes, true: Bytes, flag: int) -> float:
    return dice((own & flag > 0) & (true != UNDECIDED), true & flag > 0)


def av_accuracy(own: Bytes, true: Bytes) -> float:
    """Arteries and veins count alike, on the pixels that both maps draw. A class that was not drawn is all wrong."""
    said = {flag: own[(true == flag) & (own > 0)] & CROSSING for flag in (ARTERY, VEIN)}
    return float(np.mean([np.mean(each == flag) if len(each) else 0 for flag, each in said.items()]))


def _mends(vessels: VesselMap, experts: Experts, disc: Disc | None) -> dict[str, float]:
    kinds = [fault.kind for fault in (*experts.stretches(vessels, exactly=True), *experts.loose(vessels, disc))]
    found: dict[str, float] = {kind: kinds.count(kind) for kind in Kind if disc or kind is not Kind.LOOSE}
    if experts.crossings:
        found["crossings_found"] = experts.share_of_crossings(vessels)
    return found
