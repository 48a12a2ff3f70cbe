"""The public data that the shipped models learn from, and its split by patient."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from avviewer.formats.data_set import Item, read_data_set
from avviewer.formats.label_maps import read_label_map
from avviewer.photo.find import find_photos
from avviewer.vessels.arrays import Floats, Mask
from avviewer.vessels.picture_kind import PictureKind


@dataclass(frozen=True)
class PublicSet:
    zooms: tuple[float, float]  # magnifications that together span 60° to 25° without inventing detail
    share: float  # percent of the vessel network's crops
    overview_share: float  # percent of the overview network's views
    style: int  # of drawing vessels; the network is to draw like the sets that have 0
    validation: str  # a pattern for the start of the names that are never trained on; it parts no patient's photos


SETS = {
    "drive-training": PublicSet((0.75, 1.4), 15, 3.7, 0, "38|39|40"),
    "hrf": PublicSet((0.72, 1.9), 21, 3.7, 0, "14|15"),
    "gave": PublicSet((0.75, 1.7), 15, 3.7, 1, "g_02[6-9]|g_03"),
    "stare": PublicSet((0.7, 1.3), 3.5, 3.7, 2, "im0319|im0324"),
    "chase": PublicSet((0.6, 1.25), 5.5, 5, 3, "Image_10"),
    "dr-hagis": PublicSet((0.75, 1.7), 6, 3.7, 4, "$"),
    "fives": PublicSet((0.75, 1.7), 5, 3.7, 5, "$"),
    "ords": PublicSet((0.6, 1.15), 8, 10, 0, "23[7-9]|2[4-9]|3"),
    "idrid": PublicSet((0.8, 1.4), 4, 20, 0, "IDRiD_0(59|[67])"),
    "mexico": PublicSet((0.8, 1.4), 11, 24, 0, "0[01]|1[12]"),
    "mexico-repeats": PublicSet((0.8, 1.5), 6, 7, 0, "125[2-9]|12[6-9]|1[3-9]"),
}
SETS_WITH_LABELS = ("drive-training", "hrf", "gave")
# It joins the training last. The network from before then stands in for one that meets a new camera.
LATE_SET = "gave"
OTHER_PICTURES_SHARE = 12  # percent of the overview network's views
_OTHER_VALIDATION = "angiogram_3|external_[45]|oct_[46]|widefield_3"
_KINDS = {
    "angiogram": PictureKind.ANGIOGRAM,
    "oct": PictureKind.OCT,
    "widefield": PictureKind.WIDEFIELD,
    "external": PictureKind.OUTER_EYE,
}


def training_items(data: Path, name: str) -> list[Item]:
    return [item for item in read_data_set(data / name) if not re.match(SETS[name].validation, item.photo.stem)]


def validation_items(data: Path, name: str) -> list[Item]:
    return [item for item in read_data_set(data / name) if re.match(SETS[name].validation, item.photo.stem)]


def other_pictures(data: Path, validation: bool) -> dict[Path, PictureKind]:
    paths = find_photos([data / "other-pictures"])
    return {
        path: _KINDS[path.stem.split("_")[0]]
        for path in paths
        if bool(re.match(_OTHER_VALIDATION, path.stem)) == validation
    }


def vessel_mask(item: Item, size: tuple[int, ...]) -> Mask:
    return read_label_map(item.photo.parent.parent / "vessels" / f"{item.photo.stem}.png", size) > 0


def has_vessel_mask(item: Item) -> bool:
    return (item.photo.parent.parent / "vessels").is_dir()


def landmarks_of(folder: Path) -> dict[str, Floats]:
    """The experts' fovea and disc center of each photo of a set, as (2, 2), if the set has them."""
    if not (table := folder / "landmarks.csv").exists():
        return {}
    return {row[0]: row[1:].astype(float).reshape(2, 2) for row in np.loadtxt(table, str, delimiter=",", skiprows=1)}


def side_of(item: Item) -> str:
    """OD, OS or nothing. CHASE_DB1 has it in its photos' names."""
    return item.details.eye or {"R": "OD", "L": "OS"}.get(item.photo.stem[-1], "")
