"""What is known of a photo besides its pixels."""

import re
from typing import NamedTuple

from avviewer.photo.decoding.identity import Identity


class Details(NamedTuple):
    """Empty where it is not known."""

    patient: str = ""
    eye: str = ""  # OD or OS
    visit: str = ""  # an ISO date, or any other name
    um_per_px: float | None = None  # as a person gave it
    spacing_um: float | None = None  # as the file states it, which may be the camera sensor's
    identity: Identity | None = None  # from a DICOM file, by which a study finds the patient's other photos
    axial_length_mm: float | None = None
    others: tuple[tuple[str, str], ...] = ()  # the headings and cells of the other columns of a user's table
    date: str = ""  # as a person gave it, such as 2024-03-25 or 2024-03-25 09:30:00
    taken: str = ""  # likewise, as the file states it. It may be the year alone
    burned_in: bool = False  # the file says that text in the picture tells whose it is


class When(NamedTuple):
    """All that tells when a photo was taken."""

    visit: str = ""
    date: str = ""
    taken: str = ""
    turn: int | None = None  # its place among the photos of its eye, if a person has put them in order

    @property
    def given(self) -> str:
        """The date that a person gave, as the visit or beside it."""
        return self.visit if is_day(self.visit) and not self.date.startswith(self.visit) else self.date

    @property
    def title(self) -> str:
        """The visit's name, or else its day."""
        return self.visit or (self.date or self.taken).partition(" ")[0]


def is_day(text: str) -> bool:
    return re.fullmatch(r"\d{4}-\d\d-\d\d", text) is not None
