"""A DATA_SET folder: photos in images/, with label maps and tables beside them."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from avviewer.photo.details import Details
from avviewer.photo.find import find_photos
from avviewer.photo.read import stated_patient
from avviewer.study.palettes import read_label_map, read_masks
from avviewer.study.photo_tables import read_details, read_discs
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.disc import Disc
from avviewer.vessels.errors import UserError

WHOLE_MAPS, PARTIAL_MAPS = "av", "av_partial"
MANIFEST = "manifest.csv"


@dataclass(frozen=True)
class Item:
    photo: Path
    labels: Path | None = None  # a label map, or the artery mask
    veins: Path | None = None  # the vein mask that goes with an artery mask
    partial: bool = False  # its label map vouches for some vessels only
    palette: str | None = None
    resize: bool = False  # the user has agreed to stretch a map of another size
    disc: Disc | None = None
    details: Details = Details()  # noqa: RUF009 - immutable
    problem: str = ""  # why its labels cannot be used

    @cached_property
    def patient(self) -> str:
        """From the table, or else from a DICOM file."""
        return self.details.patient or stated_patient(self.photo)

    def read_labels(self, size: tuple[int, ...]) -> Bytes:
        if self.problem or self.labels is None:
            raise UserError(self.problem or f"There is no label map for {self.photo.name}.")
        if self.veins:
            return read_masks(self.labels, self.veins, size, self.resize)
        return read_label_map(self.labels, size, self.palette, self.partial, self.resize)


def read_data_set(folder: Path, labels: Path | None = None, palette: str | None = None) -> list[Item]:
    if not (folder / "images").is_dir():
        raise UserError(f"{folder} is not a data set: it has no folder named images.")
    photos = find_photos([folder / "images"])
    if not photos:
        raise UserError(f"{folder / 'images'} holds no photos.")
    if labels is not None:
        refuse_as_truth(labels)
        items = with_labels(photos, labels, palette)
    else:
        palette = palette or ("rite" if _is_export(folder) else None)
        items = [Item(photo) for photo in photos]
        for maps in (folder / name for name in (WHOLE_MAPS, PARTIAL_MAPS) if (folder / name).is_dir()):
            pairs = zip(items, with_labels(photos, maps, palette), strict=True)
            items = [item if item.labels else other for item, other in pairs]
    discs = read_discs(table, photos).values if (table := _table(folder, "discs")) else {}
    details = read_details(table, photos).values if (table := _table(folder, "patients")) else {}
    return [replace(item, disc=discs.get(item.photo), details=details.get(item.photo, Details())) for item in items]


def _table(folder: Path, stem: str) -> Path | None:
    tables = [path for path in folder.iterdir() if path.name.casefold() in (f"{stem}.csv", f"{stem}.xlsx")]
    if len(tables) > 1:
        raise UserError(f"{folder} has both {tables[0].name} and {tables[1].name}. Remove one.")
    return next(iter(tables), None)


def with_labels(photos: Sequence[Path], folder: Path, palette: str | None = None) -> list[Item]:
    """Pair photos with the label maps in `folder`, or with the masks in its subfolders artery and vein."""
    if not folder.is_dir():
        raise UserError(f"There is no folder of label maps at {folder}.")
    subfolders = {path.name.casefold(): path for path in folder.iterdir() if path.is_dir()}
    for names in (("artery", "vein"), ("arteries", "veins")):
        if all(name in subfolders for name in names):
            return list(map(_with_masks, *(_match(photos, subfolders[name]) for name in names)))
    partial = folder.resolve().name == PARTIAL_MAPS
    return [replace(item, palette=palette, partial=partial) for item in _match(photos, folder)]


def refuse_as_truth(folder: Path) -> None:
    """Raises UserError for the folder of an export that holds proposals too."""
    if folder.resolve().name == "labels" and _is_export(folder.resolve().parent):
        raise UserError(
            f"{folder} holds unreviewed proposals too, which are no ground truth. Import the folder above it."
        )


def _is_export(folder: Path) -> bool:
    return (folder / MANIFEST).exists() and (folder / "segments.csv").exists()


def _with_masks(artery: Item, vein: Item) -> Item:
    lone = f"{artery.photo.name} has only one of its artery and vein masks." * (
        bool(artery.labels) != bool(vein.labels)
    )
    return Item(artery.photo, artery.labels or vein.labels, vein.labels, problem=artery.problem or vein.problem or lone)


def _match(photos: Sequence[Path], folder: Path) -> list[Item]:
    """Each photo with the map that `unique_stems` names for it, where there is one."""
    maps: dict[str, list[Path]] = {}
    for path in find_photos([folder]):
        maps.setdefault(path.stem.casefold(), []).append(path)
    items = []
    for photo, stem in zip(photos, unique_stems(photos), strict=True):
        own, namesakes = maps.get(stem.casefold(), []), maps.get(photo.stem.casefold(), [])
        unclear = len(own) > 1 or bool(namesakes and not own)
        problem = f"Several photos or label maps are named {photo.stem}. Give each pair a name of its own." * unclear
        items.append(Item(photo, next(iter(own or namesakes), None), problem=problem))
    return items


def unique_stems(photos: Sequence[Path]) -> list[str]:
    """Each photo's stem. Those that share one, in any letter case, are all numbered."""
    plain = [re.sub(r"[\ud800-\udfff]", "_", photo.stem) for photo in photos]  # bytes that are no text
    counts = Counter(stem.casefold() for stem in plain)
    taken, numbers, stems = set(counts), Counter[str](), []
    for own in plain:
        key, stem = own.casefold(), own
        while counts[key] > 1 and stem.casefold() in taken:
            numbers[key] += 1
            stem = f"{own}~{numbers[key]}"
        taken.add(stem.casefold())
        stems.append(stem)
    return stems


def short_names(photos: Sequence[Path]) -> list[str]:
    """Each photo's absolute path, below the folder that holds them all."""
    if len({path.anchor for path in photos}) != 1:
        return [str(path) for path in photos]
    common = os.path.commonpath([path.parent for path in photos])
    return [path.relative_to(common).as_posix() for path in photos]
