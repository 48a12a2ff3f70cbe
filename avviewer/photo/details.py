"""What is known of a photo besides its pixels."""

from typing import NamedTuple

from avviewer.photo.identity import Identity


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
