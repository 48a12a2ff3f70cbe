"""Find the photo files in folders."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".ppm", ".pgm", ".pnm", ".webp"),
    *(".jp2", ".j2k", ".j2c", ".jpx", ".dcm", ".dicom"),
)
# Pictures that cannot be read are listed all the same, so that none goes missing without a word.
_UNREADABLE_SUFFIXES = (".arw", ".avif", ".cr2", ".cr3", ".dng", ".gif", ".heic", ".heif", ".jxl", ".nef", ".raf")
# So are files that hold photos, each with what to do.
_CONTAINERS = {
    (".zip", ".7z", ".rar", ".tar", ".tgz"): "is an archive. Unpack it, and open the photos in it.",
    (".pdf", ".doc", ".docx", ".ppt", ".pptx"): "is a document. Export the photo itself from the camera's program.",
    (".mp4", ".mov", ".avi", ".mkv"): "is a video. Save its best frame as a photo.",
    (".e2e", ".sdb", ".fda", ".fds"): "is in a device's own format. Export the photo from that device's program.",
}
_OUR_PDF = "AV Viewer".encode("utf-16-be")  # its creator, near the start of the file
OVERLAYS = "overlays"  # in a results folder: pictures that we drew, and no photos
COHORT = "cohort.avstudy"  # the study of a results folder
_LITTER_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")


def find_photos(paths: Iterable[Path]) -> list[Path]:
    """Each file given, and the photos in and below each folder, in order of name, once each."""
    found = (photo for path in paths for photo in (find_files(path, is_photo) if path.is_dir() else [path]))
    return list({os.path.abspath(path): path for path in found}.values())


def advice_for_container(path: Path) -> str:
    """It goes on from the file's name. Empty for any other file."""
    return next((advice for suffixes, advice in _CONTAINERS.items() if path.suffix.lower() in suffixes), "")


def is_dicom(start: bytes) -> bool:
    return start[128:132] == b"DICM"


def is_tiff(start: bytes) -> bool:
    return start.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"))


def find_files(top: Path, wanted: Callable[[Path], bool]) -> Iterator[Path]:
    visited, closed = set(), list[OSError]()
    for folder, subfolders, names in os.walk(top, onerror=closed.append, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith(".") and name not in _LITTER_FOLDERS)
        if COHORT in names and OVERLAYS in subfolders:
            subfolders.remove(OVERLAYS)
        yield from filter(wanted, (Path(folder, name) for name in sorted(names) if not name.startswith(".")))
    # A folder that cannot be listed gets a row too, which says why.
    yield from (Path(error.filename) for error in closed)


def is_photo(path: Path) -> bool:
    if path.suffix.lower() in SUFFIXES + _UNREADABLE_SUFFIXES:
        return True
    if advice_for_container(path):
        with suppress(OSError), path.open("rb") as file:
            return _OUR_PDF not in file.read(1000)
        return True
    # DICOM files are often named like IM0001, 1.2.840.77 or 7.IMA. Reading an open study would release its lock.
    if (
        not path.suffix.lower().startswith((".av", ".db", ".sqlite"))
        and path.name.upper() != "DICOMDIR"
        and path.is_file()
    ):
        with suppress(OSError), path.open("rb") as file:
            start = file.read(132)
            return is_dicom(start) or (not path.suffix and start.startswith((b"\xff\xd8\xff", b"\x89PNG")))
    return False
