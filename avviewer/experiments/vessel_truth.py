"""A data set's vessel masks, and a segmenter's figures against them."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from avviewer.experiments.setting import Setting, patient_of
from avviewer.formats.data_set import Item, read_data_set, with_labels
from avviewer.photo.evidence import Evidence
from avviewer.photo.field import Field, find_field
from avviewer.photo.read import read_photo
from avviewer.vessels.arrays import Bytes, Mask
from avviewer.vessels.errors import UserError


class Rates(NamedTuple):
    tpr: float
    fpr: float
    dice: float


@dataclass(frozen=True, eq=False)
class Marked:
    rgb: Bytes
    field: Field
    vessel: Mask
    in_view: Mask  # where the figures are counted

    def rates(self, found: Mask) -> Rates:
        found, truth = found[self.in_view], self.vessel[self.in_view]
        hits, wanted, claimed = (int(np.count_nonzero(each)) for each in (found & truth, truth, found))
        return Rates(
            hits / max(wanted, 1), (claimed - hits) / max(len(truth) - wanted, 1), 2 * hits / max(wanted + claimed, 1)
        )

    def mask_of(self, evidence: Evidence) -> Mask:
        return evidence.frame.paste(evidence.vessel, self.rgb.shape) > 127


@dataclass(frozen=True)
class MarkedFile:
    item: Item  # its labels are the vessel mask
    view: Item | None
    second: Item | None  # a second observer's mask

    @property
    def patient(self) -> str:
        return patient_of(self.item)

    def load(self) -> Marked:
        rgb = read_photo(self.item.photo).rgb
        field = find_field(rgb)
        in_view = self.view.read_labels(rgb.shape) > 0 if self.view else field.mask(rgb.shape)
        return Marked(rgb, field, self.item.read_labels(rgb.shape) > 0, in_view)


def marked_files(setting: Setting, folder: Path) -> list[MarkedFile]:
    """The photos with a mask in vessels/, or else with a whole map in av/."""
    items = read_data_set(folder)
    photos = [item.photo for item in items]
    masks, views, seconds = (
        {each.photo: each for each in with_labels(photos, folder / name) if each.labels}
        if (folder / name).is_dir()
        else {}
        for name in ("vessels", "fov", "vessels2")
    )
    marked = [
        Item(item.photo, masks[item.photo].labels, details=item.details, problem=masks[item.photo].problem)
        if item.photo in masks
        else item
        for item in items
        if item.photo in masks or (item.labels and not item.partial)
    ]
    if not marked:
        raise UserError(f"{folder} has no vessel masks. This experiment needs them in vessels/, or whole maps in av/.")
    return [MarkedFile(item, views.get(item.photo), seconds.get(item.photo)) for item in setting.chosen(marked)]
