"""The public data that the shipped models learn from, and its split by patient."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from avviewer.formats.data_set import Item, read_data_set
from avviewer.formats.label_maps import read_label_map
from avviewer.photo.find import find_photos
from avviewer.vessels.arrays import Floats, Mask
from avviewer.vessels.disc import Disc
from avviewer.vessels.picture_kind import PictureKind


@dataclass(frozen=True)
class PublicSet:
    zooms: tuple[float, float]  # magnifications that together span 60° to 25° without inventing detail
    share: float  # percent of the vessel network's crops
    overview_share: float  # percent of the overview network's views
    style: int  # of drawing vessels; the network is to draw like the sets that have 0
    validation: str  # a pattern for the start of the names that are never trained on; it parts no patient's photos
    no_crossings: bool = False  # its A/V maps mark none
    infrared: bool = False  # its maps leave out the vessels on the disc, and its discs are in `_INFRARED_LANDMARKS`


_EVERY_FOURTH = r"([048]|\d*[02468][048]|\d*[13579][26])_"  # numbers that divide by 4: half of the patients
SETS = {
    "drive-training": PublicSet((0.75, 1.4), 14, 3.7, 0, "38|39|40"),
    "hrf": PublicSet((0.72, 1.9), 17, 3.7, 0, "14|15"),
    "gave": PublicSet((0.75, 1.7), 12, 3.7, 1, "g_02[6-9]|g_03"),
    "stare": PublicSet((0.7, 1.3), 2, 3.7, 2, "im0319|im0324"),
    "chase": PublicSet((0.6, 1.25), 7, 5, 3, "Image_(03|06|09|10)", no_crossings=True),
    # 011 and 022 are one photo.
    "ravir": PublicSet((0.75, 1.5), 15, 0, 6, "IR_Case_0(20|34|40|51|56)", no_crossings=True, infrared=True),
    "dr-hagis": PublicSet((0.75, 1.7), 3, 3.7, 4, "$"),
    "fives": PublicSet((0.75, 1.7), 2, 3.7, 5, "$"),
    "ords": PublicSet((0.6, 1.15), 5, 10, 0, "23[7-9]|2[4-9]|3"),
    "drishti": PublicSet((0.6, 1.2), 7, 0, 0, r"drishtiGS_\d*[13579]$"),
    "idrid": PublicSet((0.8, 1.4), 1, 20, 0, "IDRiD_0(59|[67])"),
    "mexico": PublicSet((0.8, 1.4), 3, 24, 0, "0[01]|1[12]"),
    "mexico-repeats": PublicSet((0.8, 1.5), 4, 7, 0, "125[2-9]|12[6-9]|1[3-9]"),
    "grape": PublicSet((0.7, 1.5), 8, 0, 0, _EVERY_FOURTH),
}
SETS_WITH_LABELS = ("drive-training", "hrf", "gave")
# This network never saw that set, and so stands in for one that meets a new camera.
LATE_SET, BEFORE_LATE_SET = "gave", Path(__file__).parents[1] / "benchmarks/weights/before-gave.npz"
OTHER_PICTURES_SHARE = 12  # percent of the overview network's views
_OTHER_VALIDATION = "angiogram_3|external_[45]|oct_[46]|widefield_3"
_INFRARED_LANDMARKS = Path(__file__).with_name("infrared_landmarks.csv")  # model-labelled
_KINDS = {
    "angiogram": PictureKind.ANGIOGRAM,
    "oct": PictureKind.OCT,
    "widefield": PictureKind.WIDEFIELD,
    "external": PictureKind.OUTER_EYE,
}


def training_items(data: Path, name: str) -> list[Item]:
    return [item for item in _items(data, name) if not re.match(SETS[name].validation, item.photo.stem)]


def validation_items(data: Path, name: str) -> list[Item]:
    return [item for item in _items(data, name) if re.match(SETS[name].validation, item.photo.stem)]


def _items(data: Path, name: str) -> list[Item]:
    items = read_data_set(data / name)
    if not SETS[name].infrared:
        return items
    rows = {row[0]: row[1:] for row in np.loadtxt(_INFRARED_LANDMARKS, str, delimiter=",", skiprows=1)}
    marks = (rows[item.photo.stem] for item in items)
    return [
        replace(item, disc=Disc(float(x), float(y), float(diameter)), details=item.details._replace(eye=str(eye)))
        for item, (x, y, diameter, eye) in zip(items, marks, strict=True)
    ]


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
