"""Keep a study in step with the world: photos that have moved, and erasing."""

from collections.abc import Sequence
from pathlib import Path

from avviewer.jobs.progress import Progress, counted
from avviewer.photo.details import Details
from avviewer.photo.find import find_photos
from avviewer.photo.read import hash_if_readable, stated_date
from avviewer.study.file.erasing import erase_photos
from avviewer.study.photos import PhotoId
from avviewer.study.study import Study


def relocate(study: Study, folder: Path, progress: Progress) -> str:
    """Find the study's photos in and below `folder`, whatever they are named now. Returns what happened."""
    photos = [photo for photo in study.photos.all() if not photo.problem]
    ids, found, moved = {photo.hash: photo.id for photo in photos}, set(), set()
    for path in counted(find_photos([folder]), progress):
        if photo := study.photos.get(ids.get(hash_if_readable(path), -1)):
            found.add(photo.id)
            if any(hash_if_readable(each.path) != photo.hash for each in study.photos.files(photo)):
                study.photos.add(photo.hash, path, details=Details(taken=stated_date(path)))
                moved.add(photo.id)
    missing = [each.name for each in photos if each.id not in found and hash_if_readable(each.path) != each.hash]
    names = f": {', '.join(missing[:4])}{', …' if len(missing) > 4 else ''}" if missing else ""
    return f"Photos found again: {len(moved)}. Still missing: {len(missing)}{names}."


def erase(study: Study, photos: Sequence[PhotoId]) -> None:
    """Erase all that the study and its backups hold of these photos. Their files stay."""
    erase_photos(study.database, photos)
