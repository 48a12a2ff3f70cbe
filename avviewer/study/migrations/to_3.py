"""What format 2 knew and did not use, or stored wrongly."""

from collections import defaultdict
from contextlib import suppress

from avviewer.formats.dates import Typed, read_dates
from avviewer.formats.photo_tables import DATE_HEADINGS
from avviewer.formats.tables import find_heading
from avviewer.measure.scale import usual_axial_length
from avviewer.photo.details import is_day
from avviewer.photo.read import hash_if_readable, stated_date
from avviewer.study.file.database import Database
from avviewer.study.photos import Photos
from avviewer.study.results import Results
from avviewer.study.settings import Settings
from avviewer.vessels.errors import UserError

_SAME_LENGTH_MM = 1.0  # the means of two groups of ten eyes from one cohort seldom lie farther apart


def find_dates(database: Database) -> None:
    """In a column that was only copied, in visits that format 1 stored as they were typed, and in DICOM files."""
    photos = Photos(database)
    records, heading = photos.all(), find_heading(photos.other_headings(), DATE_HEADINGS)
    typed = ["" if is_day(each.visit) else each.visit for each in records]
    for column in (typed, [photos.other_cells(each.id).get(heading, "") for each in records]):
        for record, date in zip(records, _dates(column), strict=True):
            if date:
                photos.describe([record.id], {"date": date})
    for record in records:
        if (taken := stated_date(record.path)) and hash_if_readable(record.path) == record.hash:
            photos.describe([record.id], {"taken": taken})


def _dates(column: list[str]) -> list[str]:
    """Where the cells do not settle each other, only those that leave no doubt by themselves."""
    with suppress(UserError):
        return read_dates([Typed("", text) for text in column])
    return [_dates([text])[0] for text in column] if len(column) > 1 else [""]


def find_copies(database: Database) -> None:
    """The rows of `analyze` tell which files hold one photo, and what its table said of each."""
    photos, files = Photos(database), defaultdict(list)
    for result, photo in Results(database).all().items():
        files[photo].append(result)
    for photo, results in files.items():
        for result in results if len({each.details.patient for each in results} - {""}) > 1 else ():
            photos.copies.add(photo, photos.place(result.file))
            said = {name: getattr(result.details, name) for name in ("patient", "eye", "visit")}
            photos.describe([photo], said, result.file)


def mend_cameras(database: Database) -> None:
    """A camera took even a single axial length for that of its mean eye, and kept it."""
    settings = Settings(database)
    usual_mm = usual_axial_length([each.axial_length_mm for each in Photos(database).all()])
    settings.cameras = tuple(
        each
        if each.axial_length_mm is None or abs(each.axial_length_mm - (usual_mm or 0)) < _SAME_LENGTH_MM
        else each._replace(axial_length_mm=usual_mm)
        for each in settings.cameras
    )
