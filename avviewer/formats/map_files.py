"""Where other tools put their label maps, what they call them, and how their pixels and legends are stored."""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

from avviewer.formats.labelme import is_labelme
from avviewer.formats.map_colors import Color
from avviewer.formats.map_values import value_name
from avviewer.photo.decoding.refusals import MAX_PIXELS
from avviewer.photo.find import SUFFIXES, find_files, is_photo
from avviewer.vessels.errors import UserError

_NIFTI = (".nii", ".nii.gz")
_LABELME_NAMES, _LABELME_MAP, _CVAT_NAMES = "label_names.txt", "label.png", "labelmap.txt"
# From the top of their output down to the arteries and veins: AutoMorph, both it and VascX, and CVAT.
_WAYS_DOWN = ("Results/M2/artery_vein", "M2/artery_vein", "artery_vein", "SegmentationClass")


def folder_of_maps(folder: Path) -> Path:
    below = (folder / way for way in _WAYS_DOWN if (folder / way).is_dir() and find_maps(folder / way))
    has_its_own = any(path.suffix.lower() in SUFFIXES for path in folder.glob("[!.]*"))
    return folder if has_its_own else next(below, folder)


def find_maps(folder: Path) -> list[Path]:
    """Of the files that LabelMe exports for a photo, only its map, and none if its shapes are here too."""
    found = list(find_files(folder, lambda path: _is_nifti(path) or is_shapes(path) or is_photo(path)))
    found = [path for path in found if not is_shapes(path) or is_labelme(path)]
    shapes = {path.with_suffix(".png") for path in found if is_shapes(path)}
    return [
        path
        for path in found
        if not _is_labelme_export(path) or (path.name == _LABELME_MAP and named_as(path, folder) not in shapes)
    ]


def named_as(path: Path, folder: Path) -> Path:
    """The path below `folder` that a map would have if its stem named its photo."""
    if _is_labelme_export(path):
        return (
            folder if path.parent == folder else path.parent.parent
        ) / f"{path.parent.name.removesuffix('_json')}.png"
    return path.with_suffix("") if path.name.lower().endswith(".nii.gz") else path


def is_shapes(path: Path) -> bool:
    return path.suffix.lower() == ".json"


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    try:
        with _from_nifti(path) if _is_nifti(path) else Image.open(path) as image:
            yield image
    except (OSError, EOFError, ValueError, SyntaxError, zlib.error, Image.DecompressionBombError) as error:
        raise UserError(f"The label map {path.name} is damaged or is not a picture.") from error


def legend_of(path: Path) -> dict[Color, list[str]]:
    """What else its colors are called: by LabelMe's or CVAT's list of labels, and by their numbers in its palette."""
    with opened(path) as image:
        table = (image.getpalette() or []) if image.mode == "P" else []
    labels, legend = _lines(path.parent / _LABELME_NAMES), dict[Color, list[str]]()
    for number, color in enumerate(zip(table[::3], table[1::3], table[2::3], strict=True)):
        legend.setdefault(color, []).extend([*map(value_name, labels[number : number + 1]), str(number)])
    for line in (line for above in path.absolute().parents[:3] for line in _lines(above / _CVAT_NAMES)):
        if found := re.match(r"([^:]+):(\d+),(\d+),(\d+):", line):
            legend.setdefault((int(found[2]), int(found[3]), int(found[4])), []).insert(0, value_name(found[1]))
    return legend


def _lines(path: Path) -> list[str]:
    return path.read_text("utf-8", "replace").splitlines() if path.is_file() else []


def _is_labelme_export(path: Path) -> bool:
    has_map = not is_shapes(path) and (path.parent / _LABELME_MAP).exists()
    return has_map and (path.parent.name.endswith("_json") or (path.parent / _LABELME_NAMES).exists())


def _is_nifti(path: Path) -> bool:
    return path.name.lower().endswith(_NIFTI)


def _from_nifti(path: Path) -> Image.Image:
    """ITK-SNAP and 3D Slicer keep the photo's own grid of pixels, whatever the header says of its place in space."""
    from nibabel import filebasedimages, nifti1, spatialimages  # noqa: PLC0415 - slow to import
    from nibabel.wrapstruct import WrapStructError  # noqa: PLC0415

    try:
        volume = nifti1.Nifti1Image.from_filename(path, mmap=False)
    except (filebasedimages.ImageFileError, spatialimages.HeaderDataError, WrapStructError) as error:
        raise ValueError from error
    sides = [side for side in volume.shape if side > 1]
    if len(sides) != 2 or sides[0] * sides[1] > MAX_PIXELS:
        raise UserError(
            f"{path.name} has {'×'.join(map(str, volume.shape))} voxels, so it is not the map of one photo."
        )
    numbers = np.asarray(volume.dataobj).reshape(sides).T
    if numbers.dtype.kind not in "iuf" or not np.isin(numbers, range(256)).all():
        raise UserError(f"{path.name} holds other values than the labels 0 to 255.")
    return Image.fromarray(numbers.astype(np.uint8))
