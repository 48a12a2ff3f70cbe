"""A DATA_SET folder: photos in images/, with label maps and tables beside them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from avviewer.photo.read import find_photos
from avviewer.study.tables import ByPhoto, read_discs, read_patients
from avviewer.vessels.disc import Disc
from avviewer.vessels.errors import UserError

WHOLE_MAPS, PARTIAL_MAPS = "av", "av_partial"


@dataclass(frozen=True)
class Item:
    photo: Path
    labels: Path | None
    partial: bool  # its label map vouches for some vessels only
    disc: Disc | None
    patient: str


def read_data_set(folder: Path, labels: Path | None = None) -> list[Item]:
    if not (folder / "images").is_dir():
        raise UserError(f"{folder} is not a data set: it has no folder named images.")
    photos = find_photos([folder / "images"])
    if not photos:
        raise UserError(f"{folder / 'images'} holds no photos.")
    whole = match_label_maps(photos, labels or folder / WHOLE_MAPS, required=labels is not None)
    partial = {} if labels else match_label_maps(photos, folder / PARTIAL_MAPS, required=False)
    discs = read_discs(folder / "discs.csv") if (folder / "discs.csv").exists() else ByPhoto[Disc]()
    patients = read_patients(folder / "patients.csv") if (folder / "patients.csv").exists() else ByPhoto[str]()
    return [
        Item(
            photo,
            (whole.get(photo) or partial.get(photo)),
            photo not in whole,
            discs.get(photo),
            patients.get(photo) or "",
        )
        for photo in photos
    ]


def match_label_maps(photos: Sequence[Path], folder: Path, required: bool = True) -> dict[Path, Path]:
    """Pair each photo with the map that `unique_stems` names for it, where there is one."""
    if not folder.is_dir():
        if required:
            raise UserError(f"There is no folder of label maps at {folder}.")
        return {}
    maps: dict[str, list[Path]] = {}
    for path in find_photos([folder]):
        maps.setdefault(path.stem.casefold(), []).append(path)
    matched = {}
    for photo, stem in zip(photos, unique_stems(photos), strict=True):
        found = maps.get(stem.casefold(), [])
        if len(found) > 1 or (not found and photo.stem.casefold() in maps):
            raise UserError(f"Several photos or label maps are named {photo.stem}. Give each pair a name of its own.")
        if found:
            matched[photo] = found[0]
    return matched


def unique_stems(photos: Sequence[Path]) -> list[str]:
    """Each photo's stem. Those that share one, in any letter case, are all numbered."""
    counts = Counter(photo.stem.casefold() for photo in photos)
    taken, numbers, stems = set(counts), Counter[str](), []
    for photo in photos:
        key, stem = photo.stem.casefold(), photo.stem
        while counts[key] > 1 and stem.casefold() in taken:
            numbers[key] += 1
            stem = f"{photo.stem}~{numbers[key]}"
        taken.add(stem.casefold())
        stems.append(stem)
    return stems
