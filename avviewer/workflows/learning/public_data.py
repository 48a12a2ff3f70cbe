"""The public data that the shipped models learn from, and its split by patient."""

from dataclasses import dataclass
from pathlib import Path

from avviewer.formats.data_set import Item, read_data_set
from avviewer.formats.label_maps import read_label_map
from avviewer.vessels.arrays import Mask


@dataclass(frozen=True)
class PublicSet:
    zooms: tuple[float, float]  # magnifications that together span 60° to 25° without inventing detail
    share: float  # how often the network sees one of its photos
    validation: tuple[str, ...]  # never trained on; CHASE's are both eyes of one child


SETS = {
    "drive-training": PublicSet((0.75, 1.35), 1.3, ("38_training", "39_training", "40_training")),
    "hrf": PublicSet((0.75, 1.9), 1.3, ("14_dr", "14_g", "14_h", "15_dr", "15_g", "15_h")),
    "stare": PublicSet((0.7, 1.3), 0.4, ("im0319", "im0324")),
    "chase": PublicSet((0.6, 1.25), 0.55, ("Image_10L", "Image_10R")),
}
SETS_WITH_LABELS = ("drive-training", "hrf")


def training_items(data: Path, name: str) -> list[Item]:
    return [item for item in read_data_set(data / name) if item.photo.stem not in SETS[name].validation]


def validation_items(data: Path, name: str) -> list[Item]:
    return [item for item in read_data_set(data / name) if item.photo.stem in SETS[name].validation]


def vessel_mask(item: Item, size: tuple[int, ...]) -> Mask:
    return read_label_map(item.photo.parent.parent / "vessels" / f"{item.photo.stem}.png", size) > 0
