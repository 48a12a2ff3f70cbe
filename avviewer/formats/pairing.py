"""Which label map is which photo's, by the names that people give them. Never by their order."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from unicodedata import normalize

from avviewer.photo.find import SUFFIXES

# Words that say what a file is and not whose, as in DRIVE, HRF, STARE, CHASE_DB1 and labeling tools.
_OF_MAPS = (
    r"(?:av|artery_?vein|manual\d?|label(?:s|ed)?|masks?|maps?|gt|(?:ground_?)?truth|simple|seg(?:mentation)?(?:class)?"
)
_OF_MAPS += r"|annotations?|annotated|arter(?:y|ies)|veins?|vessels?|1stho|2ndho|ah|vk|corrected|edited)+"
_OF_PHOTOS = r"(?:training|test|images?|img|photos?|fundus|orig(?:inal)?)"
_OF_EITHER = f"(?:{_OF_MAPS}|{_OF_PHOTOS})"
_CLASSES = {"artery": "arter(y|ies)(_?masks?)?", "vein": "veins?(_?masks?)?"}

Key = Callable[[Path], str]


def same_name(text: str) -> str:
    """Equal for names that differ only in letter case or in Unicode form."""
    return normalize("NFC", normalize("NFD", text).casefold())


def pair_by_name(photos: Sequence[Path], maps: Mapping[Path, Path], folder: Path) -> dict[Path, list[Path]]:
    """Each photo's map among the `maps` in and below `folder`. In doubt, it gets several or shares one.

    Each map comes with the path that it is named as.
    A closer likeness of names comes first, and the folders decide among namesakes.
    """
    found: dict[Path, list[Path]] = {}
    files = defaultdict(list)
    for path, name in maps.items():
        files[name].append(path)
    left = dict.fromkeys(files)
    top = _common_folder(photos)
    likenesses: list[tuple[Key, Key]] = [
        (lambda photo: same_name(photo.name), lambda path: same_name(path.stem)),  # a.jpg.png
        (lambda photo: same_name(photo.stem), lambda path: same_name(path.stem)),
        (lambda photo: _words(photo.stem), lambda path: _without(_OF_MAPS, _stem(path))),
        (lambda photo: _without(_OF_PHOTOS, photo.stem), lambda path: _without(_OF_EITHER, _stem(path))),
        # p1/OD.tif and p1_OD.png, either way round
        (lambda photo: _whole(photo, top), lambda path: _whole(path, folder)),
    ]
    for of_photo, of_map in likenesses:
        named = _grouped(left, of_map)
        for key, namesakes in _grouped((photo for photo in photos if photo not in found), of_photo).items():
            if key and key in named:
                found |= _by_folders(namesakes, named[key], folder)
        for path in (path for paths in found.values() for path in paths):
            left.pop(path, None)
    return {photo: [path for name in names for path in files[name]] for photo, names in found.items()}


def _by_folders(photos: list[Path], maps: list[Path], folder: Path) -> dict[Path, list[Path]]:
    """Where nothing decides, a photo keeps all the maps that could be its own, and a map all its photos."""
    if len(photos) == len(maps) == 1:
        return {photos[0]: maps}
    by_place = _grouped(maps, lambda path: "/".join(_places(path.relative_to(folder))))
    found = {}
    for photo in photos:
        places = _places(Path(os.path.abspath(photo)))
        tails = ("/".join(places[start:]) for start in range(len(places) + 1))
        if own := next((by_place[tail] for tail in tails if tail in by_place), None):
            found[photo] = own
    return found


def mask_class(path: Path, photo: Path, folder: Path) -> str:
    """Whether a file below `folder` holds only the "artery" or the "vein" of `photo`, by its name. Else empty."""
    words = Counter(_words(_stem(path)).split("_")) - Counter(_words(photo.stem).split("_"))
    places = map(_words, (folder.name, *path.relative_to(folder).parent.parts))
    named = {*words, *places}
    found = [name for name, spellings in _CLASSES.items() if any(re.fullmatch(spellings, each) for each in named)]
    return found[0] if len(found) == 1 else ""


def sharing_photos(pairs: dict[Path, list[Path]]) -> set[Path]:
    """Those that share a map."""
    uses = Counter(path for paths in pairs.values() for path in paths)
    return {photo for photo, paths in pairs.items() if any(uses[path] > 1 for path in paths)}


def _grouped(paths: Iterable[Path], key: Key) -> dict[str, list[Path]]:
    groups = defaultdict(list)
    for path in paths:
        groups[key(path)].append(path)
    return groups


def _common_folder(photos: Sequence[Path]) -> Path | None:
    try:
        return Path(os.path.commonpath([photo.parent for photo in photos]))
    except ValueError:  # no photos, or two drives
        return None


def _stem(path: Path) -> str:
    """Without the photo's own extension, too."""
    inner = Path(path.stem)
    return inner.stem if inner.suffix.lower() in SUFFIXES else path.stem


def _words(name: str) -> str:
    return "_".join(re.findall(r"[^\s_.\-()\[\]]+", same_name(name)))


def _without(words: str, name: str) -> str:
    return re.sub(f"^(?:{words}_)+|(?:_{words})+$", "", _words(name))


def _places(path: Path) -> list[str]:
    """The folders that may name a patient or a visit."""
    places = (_without(_OF_EITHER, part) for part in path.parent.parts)
    return [place for place in places if not re.fullmatch(_OF_EITHER, place)]


def _whole(path: Path, top: Path | None) -> str:
    return "_".join([*_places(path.relative_to(top)), _without(_OF_EITHER, _stem(path))]) if top else ""
