"""Give photos their details and their order. A table names files, but details belong to a photo's content."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from avviewer.formats.data_set import listed
from avviewer.formats.dates import day_of
from avviewer.formats.photo_tables import read_details
from avviewer.formats.tables import Table
from avviewer.jobs.progress import Progress, counted, quietly
from avviewer.photo.details import Details, is_day
from avviewer.photo.read import hash_if_readable
from avviewer.study.copies import Claim, are_contested
from avviewer.study.photos import PhotoId, PhotoRecord
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.workflows.rules.visits import is_before

CONTESTED = "The same photo is listed under two patients, so it counts for neither."
_COLUMNS = {"patient": "patient", "eye": "eye", "visit": "visit", "date": "date", "um_per_px": "scale"}


@dataclass(frozen=True)
class Attachment:
    """What a table would give. Each photo stands as the file that the table names."""

    details: list[tuple[PhotoRecord, Details]]
    gone: list[PhotoRecord]  # copies that no longer hold their photo
    sentence: str
    problems: list[str]

    @property
    def reassigned(self) -> list[tuple[PhotoRecord, Details]]:
        """Those that would get another patient than they have."""
        return [(file, new) for file, new in self.details if file.patient and new.patient not in ("", file.patient)]


def match_table(study: Study, table: Table, progress: Progress = quietly) -> Attachment:
    """It reads the photos' files, since a camera may have written another photo under a name."""
    photos, copied = study.photos.all(), study.photos.copies.all()
    by_path: dict[Path, list[PhotoRecord]] = defaultdict(list)
    gone: list[PhotoRecord] = []
    for photo in photos:
        for file in study.photos.files(photo) if photo.id in copied else [photo]:
            (gone if _is_gone(file, photo) else by_path[file.path]).append(file)
    matched = read_details(table, list(by_path), {path: files[-1].id for path, files in by_path.items()})
    details, problems = [], list(matched.problems)
    for path, said in counted(list(matched.values.items()), progress):
        files = by_path[path]
        present = _present(files)
        if present and not _is_left_over(said, present, files):
            details.append((present, said))
        else:
            problems.append(_why_not_given(path, files, present))
    given = [name for field, name in _COLUMNS.items() if any(getattr(each, field) for _, each in details)]
    what = " and ".join(filter(None, (", ".join(given[:-1]), *given[-1:]))) or "details"
    sentence = f"{table.name} gave the {what} of {len({file.id for file, _ in details})} of the {len(photos)} photos."
    return Attachment(details, gone, " ".join([sentence, *matched.notes]), problems)


def attach(study: Study, attachment: Attachment) -> tuple[str, list[str]]:
    """An empty cell leaves what the study has. Returns what happened, and the problems."""
    with study.database.transaction():
        for file in attachment.gone:
            study.photos.forget_file(file.id, file.path)
        for file, details in attachment.details:
            give_details(study, file.id, details, file.path)
    return attachment.sentence, attachment.problems + contested_photos(study)


def give_details(study: Study, photo: PhotoId, details: Details, file: Path) -> None:
    study.photos.describe([photo], {name: value for name, value in details._asdict().items() if value}, file)


def correct_details(study: Study, photos: Sequence[PhotoRecord], changed: Mapping[str, str]) -> None:
    """As a person typed them. A visit that is only a day follows a corrected date."""
    with study.database.transaction():
        for photo in photos:
            day = {"visit": day_of(changed["date"])} if changed.get("date") and is_day(photo.visit) else {}
            study.photos.describe([photo.id], {**day, **changed})


def contested_photos(study: Study) -> list[str]:
    """A message for each photo whose files are given to several patients."""
    contested = (
        study.photos.get(photo) for photo, claims in study.photos.copies.all().items() if are_contested(claims)
    )
    return [
        f"{CONTESTED} Its files are {listed([str(file.path) for file in study.photos.files(photo)])}."
        " Correct the table, or give the photo its patient with F2."
        for photo in filter(None, contested)
    ]


def check_order(photos: Sequence[PhotoRecord]) -> None:
    """Raises UserError if their dates say otherwise."""
    whens = [photo.when._replace(turn=turn) for turn, photo in enumerate(photos)]
    for (first, first_when), (second, second_when) in combinations(zip(photos, whens, strict=True), 2):
        if is_before(second_when, first_when):
            raise UserError(f"By their dates, {second.name} came before {first.name}. Correct a wrong date with F2.")


def set_order(study: Study, photos: Sequence[PhotoRecord], by_names: bool) -> None:
    """`photos` are one eye's, the first one first. `by_names` gives their visits' order to all other patients too."""
    turns = {photo.id: turn for turn, photo in enumerate(photos)}
    of_names = {photo.visit: turn for turn, photo in enumerate(photos) if photo.visit} if by_names else {}
    others = [each for each in study.photos.all() if each.id not in turns] if of_names else []
    # Turns from two occasions cannot be compared, so a patient whose order takes in other visits keeps it.
    ordered = {each.patient for each in others if each.turn is not None and each.visit not in of_names}
    named = (each for each in others if each.visit in of_names and each.patient not in ordered)
    study.photos.put_in_order(turns | {each.id: of_names[each.visit] for each in named})


def _is_gone(file: PhotoRecord, photo: PhotoRecord) -> bool:
    """Whether a copy was deleted or replaced. While the photo's own file is missing too, the folder may be away."""
    return (
        file.place != photo.place
        and hash_if_readable(file.path) != file.hash
        and hash_if_readable(photo.path) == photo.hash
    )


def _present(files: list[PhotoRecord]) -> PhotoRecord | None:
    """Of the photos that have had one name, the one that the file holds now."""
    now = hash_if_readable(files[0].path)
    return next((each for each in files if each.hash == now or each.problem or (len(files) == 1 and not now)), None)


def _is_left_over(said: Details, present: PhotoRecord, files: list[PhotoRecord]) -> bool:
    """Whether a row says just what an earlier photo of that name has, and so may be from that photo's table."""
    return bool(said.patient) and not _has_already(present, said) and any(_has_already(each, said) for each in files)


def _has_already(file: PhotoRecord, said: Details) -> bool:
    return all(getattr(said, name) in ("", getattr(file, name)) for name in Claim._fields)


def _why_not_given(path: Path, files: list[PhotoRecord], present: PhotoRecord | None) -> str:
    if present:
        return (
            f"The row for {path.name} describes an earlier photo of that name, so the present one did not get it."
            " Attach the table that goes with the present photo, or give it its patient with F2."
        )
    if len(files) > 1 and not path.exists():
        return f"The row for {path.name} was left out: several photos have had that name, and the file is missing."
    return (
        f"The row for {path.name} was left out: that file now holds another photo than the study's."
        " Open the new photo, and attach the table again."
    )
