"""What our exports and results folders say of the maps and photos in them."""

import csv
import hashlib
import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path

from avviewer.formats.label_maps import label_map_png
from avviewer.formats.pairing import same_name
from avviewer.formats.sqlite_address import sqlite_address
from avviewer.photo.find import COHORT
from avviewer.photo.read import hash_if_readable
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.errors import UserError

MANIFEST = "manifest.csv"
UNFINISHED = "UNFINISHED.txt"  # the first file that an export writes, and the last that it removes
_WINDOWS_FILES = ("desktop.ini", "thumbs.db")  # hidden, so that their folder looks empty


def make_empty_folder(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise UserError(f"{out} is a file. Export into a new or empty folder.")
    if out.exists() and not looks_empty(out):
        # Maps left from an earlier export would pass for ground truth that may since have been withdrawn.
        raise UserError(f"{out} is not empty. Export into a new or empty folder.")
    out.mkdir(parents=True, exist_ok=True)


def looks_empty(folder: Path) -> bool:
    return all(path.name.startswith(".") or path.name.lower() in _WINDOWS_FILES for path in folder.iterdir())


def is_export(folder: Path) -> bool:
    return (folder / MANIFEST).exists() and (folder / "segments.csv").exists()


def refuse_unfinished(folder: Path) -> None:
    """Raises UserError for an export that was stopped, and for the folders in one."""
    folder = folder.resolve()
    for each in (folder, *folder.parents[:2]):
        # The first release left no note, but wrote its manifest last.
        unlisted = (
            not (each / MANIFEST).exists() and (each / "labels").is_dir() and any(each.glob("centerlines/*.geojson"))
        )
        if (each / "images").is_dir() and (unlisted or (each / UNFINISHED).exists()):
            raise UserError(f"{each} is an export that was stopped before its end. Export the study again.")


def refuse_as_truth(folder: Path) -> None:
    """Raises UserError for the folder of an export that holds proposals too."""
    if folder.resolve().name == "labels" and is_export(folder.resolve().parent):
        raise UserError(
            f"{folder} holds unreviewed proposals too, which are no ground truth. Import the folder above it."
        )


def manifest(folder: Path) -> list[dict[str, str]]:
    """Empty for any folder but an export."""
    return _rows(folder / MANIFEST) if is_export(folder) else []


def originals_of_copies(folder: Path) -> dict[str, str]:
    """For the folder of photos in an export or a packet: the hash of each one's original, by its own."""
    rows = _rows(folder.parent / MANIFEST, "original_sha256")
    return {row["sha256"]: row["original_sha256"] for row in rows if row.get("sha256")}


def exported_copies(photos: Sequence[Path], folder: Path) -> dict[Path, Path]:
    """The copy of each of these photos that the export in `folder` has. Empty for any other folder."""
    names = {row.get(key): row.get("image") for row in manifest(folder) for key in ("original_sha256", "sha256")}
    found = {photo: names.get(hash_if_readable(photo) or "unreadable") for photo in photos} if names else {}
    return {photo: folder / "images" / name for photo, name in found.items() if name}


def listed_maps(photos: Sequence[Path], maps: Sequence[Path], folder: Path) -> dict[Path, list[Path]]:
    """The pairs that our own tables beside `folder` state, where coded or numbered names would not tell."""
    above = folder.resolve().parent
    above = above.parent if above.name == "masks" else above
    by_stem = {same_name(path.stem): path for path in maps}
    if entries := manifest(above):
        stems = {row.get(key): Path(row["labels"]).stem for row in entries for key in ("original_sha256", "sha256")}
        found = {photo: stems.get(hash_if_readable(photo) or "unreadable", "") for photo in photos}
    elif folder.resolve().name == "labels":
        named = {same_name(row.get("photo", "")): row.get("labels", "") for row in _rows(above / "results.csv")}
        found = {}
        for photo in photos:
            parts = photo.absolute().parts
            tails = (same_name("/".join(parts[start:])) for start in range(len(parts)))
            found[photo] = Path(next((named[tail] for tail in tails if tail in named), "")).stem
    else:
        return {}
    return {photo: [by_stem[same_name(stem)]] for photo, stem in found.items() if same_name(stem) in by_stem}


def cohorts_near(labels: Path, photo: Path) -> set[Path]:
    """The studies of results folders that a map may have been copied from."""
    folders = (*labels.resolve().parents[1:3], *photo.resolve().parents[:2])
    return {labels.resolve().parent.parent / COHORT, *(cohort for folder in folders for cohort in _cohorts_in(folder))}


@lru_cache(maxsize=256)
def _cohorts_in(folder: Path) -> list[Path]:
    # To look into all of a home folder or a disk would be slow, and makes some systems ask for permission.
    with suppress(OSError):
        if not Path.home().is_relative_to(folder) and folder != folder.parent:
            return [*folder.glob(COHORT), *folder.glob(f"*/{COHORT}")]
    return []


def proposed_in(cohort: Path, labels: Path, flags: Bytes) -> bool:
    """Whether the study of a results folder knows this map as a model's. The first release did not stamp its maps."""
    if not cohort.is_file():
        return False
    # A copy that was only saved again has the hash of our own file once we write it anew.
    hashes = hash_if_readable(labels), hashlib.sha256(label_map_png(flags)).hexdigest()
    # Opened as a plain file, so that it is neither migrated nor kept from the window that has it open.
    with suppress(sqlite3.Error, ValueError):
        with closing(sqlite3.connect(sqlite_address(cohort, "immutable=1"), uri=True)) as connection:
            connection.execute("PRAGMA trusted_schema = OFF")
            rows = connection.execute("SELECT cells FROM results WHERE labels IN (?, ?)", hashes).fetchall()
        return any(json.loads(cells).get("model") for (cells,) in rows)
    return False


def _rows(table: Path, needed: str = "labels") -> list[dict[str, str]]:
    """As we wrote it. A table that is missing, or was saved again in another form, tells nothing."""
    with suppress(OSError, UnicodeError, csv.Error), table.open(encoding="utf-8-sig", newline="") as file:
        rows = [
            {key: cell.removeprefix("'") for key, cell in row.items() if key}
            for row in csv.DictReader(file, restval="")
        ]
        return [row for row in rows if needed in row]
    return []
