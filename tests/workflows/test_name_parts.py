from pathlib import PurePath
from types import SimpleNamespace

import pytest

from avviewer.vessels.errors import UserError
from avviewer.workflows.review.name_parts import from_names, guessed_roles


def read(*names):
    photos = [SimpleNamespace(id=at, name=name, path=PurePath("/clinic/photos", name)) for at, name in enumerate(names)]
    found = from_names(photos, photos[0].path, guessed_roles(photos[0].path))
    return [(each.patient, each.eye, each.visit) for _, each in found.details], found.problems


@pytest.mark.parametrize(
    ("name", "details"),
    [
        ("28_left.jpg", ("28", "OS", "")),
        ("Image_01R.jpg", ("01", "OD", "")),
        ("P017 OD 2024-03-25.png", ("P017", "OD", "2024-03-25")),
        ("P017_20240325_OS.tif", ("P017", "OS", "2024-03-25")),
        ("A12/25.03.2024/right.jpg", ("A12", "OD", "2024-03-25")),
        ("A-007_OD.jpg", ("A-007", "OD", "")),
        ("01-023_OD.jpg", ("01-023", "OD", "")),
        ("P7-OD-2024-03-25.jpg", ("P7", "OD", "2024-03-25")),
        ("P7/2026_05_04/OD.jpg", ("P7", "OD", "2026-05-04")),
        ("P7/image001.jpg", ("P7", "", "")),
        ("P7/OD_1.jpg", ("", "OD", "")),
        ("A12/OS/IMG_0042.jpg", ("A12", "OS", "")),
    ],
)
def test_usual_names_are_read_without_a_mark(name, details):
    assert read(name) == ([details], [])


def test_a_name_of_another_form_is_left_alone_and_said_so():
    details, problems = read("1_OD.jpg", "2_OS.jpg", "3_scan.jpg", "copy of 4_OD.jpg", "IMG_OD.jpg")
    assert (details, len(problems)) == ([("1", "OD", ""), ("2", "OS", "")], 3)


def test_a_date_that_could_be_read_in_two_ways_is_refused_unless_another_settles_it():
    with pytest.raises(UserError, match="1_OD_03"):
        read("1_OD_03-04-2024.jpg")
    assert read("1_OD_03-04-2024.jpg", "1_OD_25-04-2025.jpg")[0][0][2] == "2024-04-03"
