"""Patient, eye and date from the names of files and folders, by what a user has marked in one example."""

import re
from collections.abc import Mapping, Sequence
from enum import StrEnum
from pathlib import PurePath
from typing import NamedTuple

from avviewer.formats.cells import eye_named
from avviewer.formats.dates import Typed, day_of, looks_like_a_date, read_dates
from avviewer.photo.details import Details
from avviewer.study.photos import PhotoRecord
from avviewer.vessels.errors import UserError
from avviewer.workflows.review.details import Attachment

_FOLDERS = 2  # above the file, whose names are offered too
_PART = re.compile(
    r"""(?: \d{1,4}[-.]\d{1,2}[-.]\d{2,4} | (?:19|20)\d\d_\d\d_\d\d  # a date
          | (?!(?:O[DS]|[LR]|IMG|DSC)-) (?:[A-Z]{1,3}|\d{1,3})-\d{2,5}(?![-.]\d)  # a code such as 01-023
        ) (?![^\W_])
        | [^\W_]*?\d(?=(?:[LR]|O[DS])(?![^\W_]))  # the number in 01L
        | [^\W_]+""",
    re.VERBOSE,
)
_CAMERA_COUNT = re.compile(r"(?:(?:img|dsc)\w?[\W_]*\d.*|(?:image|photo)[\W_]*\d+)", re.IGNORECASE)


class Role(StrEnum):
    PATIENT = "Patient"
    EYE = "Eye"
    DATE = "Date"
    VISIT = "Visit"


class Place(NamedTuple):
    level: int  # 0 for the file's name, 1 for its folder's, and so on
    position: int


def parts_of(path: PurePath) -> dict[Place, str]:
    """In the order in which they are read."""
    names = [path.stem, *(each.name for each in path.parents[:_FOLDERS])]
    levels = reversed(list(enumerate(names)))
    return {Place(level, at): part for level, name in levels for at, part in enumerate(_PART.findall(name))}


def guessed_roles(path: PurePath) -> dict[Place, Role]:
    """The patient is the first part with a digit in the nearest name that has one left, but not a camera's count.

    The 1 of P7/OD_1 may be a patient or a shot, so there the user has to say.
    """
    parts, roles = parts_of(path), dict[Place, Role]()
    for role, fits in ((Role.EYE, eye_named), (Role.DATE, _is_date)):
        roles |= dict.fromkeys([place for place, part in parts.items() if fits(part)][-1:], role)
    counted = _CAMERA_COUNT.fullmatch(path.stem)
    numbered = [place for place in sorted(parts) if place not in roles and re.search(r"\d", parts[place])]
    numbered = [place for place in numbered if place.level or not counted]
    if roles.get(Place(0, 0)) is Role.EYE and len({bool(place.level) for place in numbered}) > 1:
        return roles
    return roles | dict.fromkeys(numbered[:1], Role.PATIENT)


def from_names(photos: Sequence[PhotoRecord], example: PurePath, roles: Mapping[Place, Role]) -> Attachment:
    """Of the photos whose marked names have as many parts as the example's. Raises UserError for an unclear date."""
    if not roles:
        raise UserError("Choose what at least one part of the name is.")

    def shape(path: PurePath) -> list[tuple[Place, bool]]:
        marked = ((place, part) for place, part in parts_of(path).items() if place.level in levels)
        return [(place, roles.get(place) is Role.PATIENT and part.isalpha()) for place, part in marked]

    def said(photo: PhotoRecord, role: Role) -> str:
        text = " ".join(part for place, part in parts_of(photo.path).items() if roles.get(place) is role)
        return re.sub("[ _]", "-", text) if role is Role.DATE else text

    levels = {place.level for place in roles}
    alike = [each for each in photos if shape(each.path) == shape(example)]
    dates, details = read_dates([Typed(each.name, said(each, Role.DATE)) for each in alike]), []
    for photo, date in zip(alike, dates, strict=True):
        eye = eye_named(said(photo, Role.EYE))
        if (eye or Role.EYE not in roles.values()) and (date or Role.DATE not in roles.values()):
            details.append(
                (photo, Details(said(photo, Role.PATIENT), eye, said(photo, Role.VISIT) or day_of(date), date=date))
            )
    given = {photo.id for photo, _ in details}
    problems = [f"{each.name} is named in another way, and stays as it is." for each in photos if each.id not in given]
    return Attachment(
        details, [], f"The names gave the details of {len(details)} of the {len(photos)} photos.", problems
    )


def _is_date(part: str) -> bool:
    return (
        looks_like_a_date(part.replace("_", "-")) or re.fullmatch(r"(19|20)\d\d(0\d|1[0-2])[0-3]\d", part) is not None
    )
