"""A DATA_SET folder: photos in images/, with label maps and tables beside them."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from avviewer.formats.label_maps import WrongSizeError, read_label_map, read_masks, read_values
from avviewer.formats.labelme import drawn_on
from avviewer.formats.map_files import find_maps, folder_of_maps, is_shapes, named_as
from avviewer.formats.map_values import Value
from avviewer.formats.own_folders import is_export, listed_maps, manifest, refuse_as_truth, refuse_unfinished
from avviewer.formats.pairing import mask_class, pair_by_name, same_name, sharing_photos
from avviewer.formats.photo_tables import read_details, read_discs
from avviewer.formats.tables import SUFFIXES
from avviewer.photo.details import Details
from avviewer.photo.find import advice_for_container, find_photos
from avviewer.photo.read import hash_if_readable, stated_patient, stored_size
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.disc import Disc
from avviewer.vessels.errors import UserError

WHOLE_MAPS, PARTIAL_MAPS = "av", "av_partial"
_OF_AUTOMORPH = ("artery_binary_process", "vein_binary_process")  # 912 pixels wide, whatever the photo is
_MASK_FOLDERS = (("artery", "vein"), ("arteries", "veins"), _OF_AUTOMORPH)
_MOST_STEM_BYTES = 240  # of the 255 that a file's name may have, which leaves room for a number and an extension


@dataclass(frozen=True)
class Item:
    photo: Path
    labels: Path | None = None  # a label map, or the artery mask
    veins: Path | None = None  # the vein mask that goes with an artery mask
    partial: bool = False  # its label map vouches for some vessels only
    palette: str | None = None  # a name, or a list of classes
    resize: bool = False  # the user has agreed to stretch a map of another size
    disc: Disc | None = None
    details: Details = Details()  # noqa: RUF009 - immutable
    problem: str = ""  # why its labels cannot be used
    proposed: bool = False  # its map is another model's, to be reviewed
    overrule: bool = False  # the user wants the map although it does not seem to fit the photo
    exported: tuple[str, str] = ("", "")  # in an export: the hash of this copy, and that of its original
    in_manifest: bool = False  # in an export: its map is the one that the study vouched for
    overruled: str = ""  # in an export: the refusal that was overruled in the study that it came from

    @cached_property
    def patient(self) -> str:
        """From the table, or else from a DICOM file."""
        return self.details.patient or stated_patient(self.photo)

    def read_values(self, size: tuple[int, ...]) -> list[Value]:
        """To ask about them. They are stretched to `size`."""
        assert self.labels is not None
        return read_values(self.labels, size, resize=True)

    def read_labels(self, size: tuple[int, ...], lossy: bool = False) -> Bytes:
        if self.problem or self.labels is None:
            raise UserError(self.problem or f"There is no label map for {self.photo.name}.")
        try:
            return self._read(self.labels, size, self.resize, lossy)
        except WrongSizeError as error:
            # Another program draws on a DICOM file's pixels as they are stored, before they are made square.
            if error.size != stored_size(self.photo):
                raise
            return self._read(self.labels, size, True, lossy)

    def _read(self, labels: Path, size: tuple[int, ...], resize: bool, lossy: bool) -> Bytes:
        if self.veins:
            return read_masks(labels, self.veins, size, resize)
        return read_label_map(labels, size, self.palette, self.partial, resize, lossy)


@dataclass(frozen=True)
class DataSet:
    items: list[Item]  # one for each photo
    notes: list[str] = field(default_factory=list)  # what was passed over, and why


def open_data_set(folder: Path, labels: Path | None = None, palette: str | None = None) -> DataSet:
    """Raises UserError if it has label maps and none of them is a photo's."""
    if (images := subfolder(folder, "images")) is None:
        raise UserError(f"{folder} is not a data set: it has no folder named images.")
    refuse_unfinished(folder)
    if not (photos := find_photos([images])):
        raise UserError(f"{images} holds no photos.")
    if labels is not None:
        refuse_as_truth(labels)
        paired = pair_maps(photos, labels, palette)
    else:
        paired = _with_own_maps(folder, photos, palette or ("rite" if is_export(folder) else None))
    items, notes = _with_manifest(folder, paired.items), paired.notes
    if table := _table(folder, "discs"):
        discs = read_discs(table, photos)
        items = [replace(item, disc=discs.values.get(item.photo)) for item in items]
        notes += discs.problems + discs.notes
    if table := _table(folder, "patients"):
        details = read_details(table, photos)
        items = [replace(item, details=details.values.get(item.photo, Details())) for item in items]
        # An export lists the patients of all photos, and holds only those with ground truth.
        notes += details.notes if is_export(folder) else details.problems + details.notes
    return DataSet(items, notes)


def read_data_set(folder: Path, labels: Path | None = None, palette: str | None = None) -> list[Item]:
    return open_data_set(folder, labels, palette).items


def is_data_set(folder: Path) -> bool:
    """AutoMorph too has a folder named images, but its maps are for the cropped photos in its results."""
    return bool(subfolder(folder, "images") and (subfolder(folder, WHOLE_MAPS) or folder_of_maps(folder) == folder))


def subfolder(folder: Path, name: str) -> Path | None:
    """In any letter case."""
    found = sorted(path for path in folder.iterdir() if path.name.casefold() == name) if folder.is_dir() else []
    return next((path for path in reversed(found) if path.is_dir()), None)


def pair_maps(photos: Sequence[Path], folder: Path, palette: str | None = None) -> DataSet:
    """As `with_labels`, and says what is left over. Raises UserError if no map is a photo's."""
    items = with_labels(photos, folder, palette)
    return DataSet(items, _left_over(items, [folder]))


def with_labels(photos: Sequence[Path], folder: Path, palette: str | None = None) -> list[Item]:
    """Pair photos with the label maps in `folder`, or with masks whose names or subfolders say artery and vein."""
    if not folder.is_dir():
        raise UserError(f"There is no folder of label maps at {folder}.")
    refuse_unfinished(folder)
    folder = folder_of_maps(folder)
    for names in _MASK_FOLDERS:
        artery, vein = (subfolder(folder, name) for name in names)
        if artery and vein:
            items = map(_with_masks, _match(photos, artery, of_masks=True), _match(photos, vein, of_masks=True))
            return [replace(item, resize=names == _OF_AUTOMORPH) for item in items]
    partial = folder.resolve().name.casefold() == PARTIAL_MAPS
    return [replace(item, palette=palette, partial=partial) for item in _match(photos, folder)]


def listed(names: Sequence[str]) -> str:
    """The first few, for a message."""
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


def _with_own_maps(folder: Path, photos: Sequence[Path], palette: str | None) -> DataSet:
    items = [Item(photo) for photo in photos]
    folders = [maps for name in (WHOLE_MAPS, PARTIAL_MAPS) if (maps := subfolder(folder, name)) and find_maps(maps)]
    for maps in folders:
        pairs = zip(items, with_labels(photos, maps, palette), strict=True)
        items = [item if item.labels else other for item, other in pairs]
    if not folders:
        return DataSet(items, [f"{folder} has no label maps in a folder named {WHOLE_MAPS}, so only photos were read."])
    return DataSet(items, _left_over(items, folders))


def _left_over(items: Sequence[Item], folders: Sequence[Path]) -> list[str]:
    used = {path.with_suffix("") for item in items for path in (item.labels, item.veins, item.photo) if path}
    # Beside a pair of masks, AutoMorph has further pictures of the same name.
    names = {item.labels.name for item in items if item.labels and item.veins}
    found = (path for folder in folders for path in find_maps(folder_of_maps(folder)))
    spare = [path.name for path in found if path.with_suffix("") not in used and path.name not in names]
    bare = [item.photo.name for item in items if item.labels is None]
    if len(bare) == len(items):
        if not spare:
            raise UserError(f"{folders[0]} holds no label maps.")
        raise UserError(
            f"No label map in {folders[0]} is named like a photo. The maps are {listed(spare)};"
            f" the photos are {listed(bare) or 'none'}. Give each map its photo's name."
        )
    notes = (
        [f"These label maps were left out, since none of the photos is named like them: {listed(spare)}."]
        if spare
        else []
    )
    return notes + ([f"No label map is named like these photos: {listed(bare)}."] if bare else [])


def _with_manifest(folder: Path, items: Sequence[Item]) -> list[Item]:
    entries = {same_name(entry.get("image", "")): entry for entry in manifest(folder)}
    found = []
    for item in items:
        entry = entries.get(same_name(item.photo.name), {})
        hashes = entry.get("sha256", ""), entry.get("original_sha256", "")
        unchanged = bool(entry and item.labels and hash_if_readable(item.labels) == entry.get("labels_sha256"))
        overruled = entry.get("overruled", "") if unchanged else ""
        found.append(replace(item, exported=hashes, in_manifest=unchanged, overruled=overruled))
    return found


def _table(folder: Path, stem: str) -> Path | None:
    tables = [path for path in folder.iterdir() if path.stem.casefold() == stem and path.suffix.lower() in SUFFIXES]
    if len(tables) > 1:
        raise UserError(f"{folder} has both {tables[0].name} and {tables[1].name}. Remove one.")
    return next(iter(tables), None)


def _with_masks(artery: Item, vein: Item) -> Item:
    problem = artery.problem or vein.problem
    if not problem and bool(artery.labels) != bool(vein.labels):
        problem = f"{artery.photo.name} has only one of its artery and vein masks."
    return Item(artery.photo, artery.labels or vein.labels, vein.labels, problem=problem)


def _match(photos: Sequence[Path], folder: Path, of_masks: bool = False) -> list[Item]:
    own = set(map(os.path.abspath, photos))
    maps = [path for path in _pictures(find_maps(folder)) if os.path.abspath(path) not in own]
    # LabelMe saves its shapes beside the photo. Any other picture of their name is the map that was made from them.
    shapes = {path.with_suffix(""): path for path in maps if is_shapes(path)}
    beside = {path: shapes[stem] for path in maps if (stem := path.with_suffix("")) in shapes and not is_shapes(path)}
    spare = {picture if picture.name == drawn_on(drawn) else drawn for picture, drawn in beside.items()}
    maps = [path for path in maps if path not in spare]
    pairs = listed_maps(photos, maps, folder)
    taken = {paths[0] for paths in pairs.values()}
    by_name = pair_by_name(
        [photo for photo in _pictures(photos) if photo not in pairs],
        {path: named_as(path, folder) for path in maps if path not in taken},
        folder,
    )
    # Copies of one photo share the map that a manifest lists for it. Photos that only share a name do not.
    pairs |= by_name
    sharing = sharing_photos(by_name if is_export(folder.resolve().parent) else pairs)
    items = []
    for photo in photos:
        paths, problem = pairs.get(photo, []), ""
        masks = {} if of_masks else {mask_class(named_as(path, folder), photo, folder): path for path in paths}
        if masks and "" not in masks and len(masks) == len(paths) and photo not in sharing:
            items.append(_with_masks(Item(photo, masks.get("artery")), Item(photo, masks.get("vein"))))
            continue
        if photo in sharing or len(paths) > 1:
            names = listed([path.relative_to(folder).as_posix() for path in paths])
            problem = f"Several photos or label maps are named like {photo.name} ({names})."
            problem += " Give each pair a name of its own, or folders of the same name."
        items.append(Item(photo, next(iter(paths), None), problem=problem))
    return items


def _pictures(paths: Sequence[Path]) -> list[Path]:
    return [path for path in paths if not advice_for_container(path)]


def unique_stems(photos: Sequence[Path]) -> list[str]:
    """Each photo's stem, fit to name a file. Those that share one, in any letter case, are all numbered."""
    plain = [_fit_for_a_file(photo.name if advice_for_container(photo) else photo.stem) for photo in photos]
    counts = Counter(map(same_name, plain))
    taken, numbers, stems = set(counts), Counter[str](), []
    for own in plain:
        key, stem = same_name(own), own
        while counts[key] > 1 and same_name(stem) in taken:
            numbers[key] += 1
            stem = f"{own}~{numbers[key]}"
        taken.add(same_name(stem))
        stems.append(stem)
    return stems


def _fit_for_a_file(stem: str) -> str:
    stem = re.sub(r"[\ud800-\udfff]", "_", stem)  # bytes that are no text
    if len(encoded := stem.encode()) <= _MOST_STEM_BYTES:
        return stem
    return f"{encoded[: _MOST_STEM_BYTES - 9].decode(errors='ignore')}-{hashlib.sha256(encoded).hexdigest()[:8]}"


def short_names(photos: Sequence[Path]) -> list[str]:
    """Each photo's absolute path, below the folder that holds them all."""
    if len({path.anchor for path in photos}) != 1:
        return [str(path) for path in photos]
    common = os.path.commonpath([path.parent for path in photos])
    return [path.relative_to(common).as_posix() for path in photos]
