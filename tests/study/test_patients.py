"""Which DICOM photos belong to one patient."""

import hashlib
import itertools
import logging
import warnings

import numpy as np
import pytest

from avviewer.photo.details import Details
from avviewer.photo.read import read_photo
from avviewer.study.study import Study
from avviewer.workflows.review.worklist import add_photo
from tests.command_line import run, table
from tests.photo import forms

_shades = itertools.count()
ADA = {"PatientID": "0001", "PatientName": "Secretson^Ada", "PatientBirthDate": "19510203"}
STRIPPED = {"PatientName": "", "PatientBirthDate": ""}
BO = {"PatientName": "Other^Bo", "PatientBirthDate": "19700809"}


def write(folder, tags):
    shade = next(_shades)
    (path := folder / f"{shade:04}.dcm").write_bytes(
        forms.dicom(np.full((4, 4, 3), shade % 256, np.uint8), **ADA | tags)
    )
    return path


def codes(study, *people):
    photos = [add_photo(study, write(study.path.parent, tags)) for tags in people]
    return [study.photos.get(photo).patient for photo in photos]


@pytest.mark.parametrize("code", ["19510203", "03.02.1951", "510203-1234", "SECR-7", "A510203"])
@pytest.mark.parametrize("order", [1, -1])
def test_one_patient_in_any_letter_case_or_stripped_has_one_code_that_tells_nothing(study, code, order):
    copies = [{}, {"PatientName": "SECRETSON^ADA^^^"}, {"PatientName": ""}, STRIPPED][::order]
    (found,) = set(codes(study, *({"PatientID": code} | tags for tags in copies)))
    assert len(found) == 10
    assert found != code
    stored = str(study.database.rows("SELECT * FROM photo_facts")).lower()
    assert not any(secret in stored for secret in (code.lower(), "secretson", "19510203"))


def test_a_birth_date_as_id_has_one_code_without_a_study_too(tmp_path):
    copies = [{}, {"PatientName": "SECRETSON^ADA"}, STRIPPED]
    (found,) = {read_photo(write(tmp_path, {"PatientID": "19510203"} | tags)).details.patient for tags in copies}
    assert "1951" not in found


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, BO),
        ({}, {"PatientBirthDate": "19700809"}),
        ({"PatientBirthDate": ""}, BO),
        (STRIPPED | {"InstitutionName": "North"}, STRIPPED | {"InstitutionName": "South"}),
        (STRIPPED | {"IssuerOfPatientID": "North"}, STRIPPED | {"IssuerOfPatientID": "South"}),
        ({"PatientID": "19510203"}, {"PatientID": "19510203", "PatientName": "Secretson^Twin"}),
    ],
)
def test_two_people_with_one_id_stay_two(study, first, second):
    one, other, one_again, other_again = codes(study, first, second, first, second)
    assert one == one_again != other == other_again


@pytest.mark.parametrize(
    "later",
    [
        {"PatientName": "ADA SECRETSON"},
        {"PatientName": "Secretson^Ada^Marie"},
        {"PatientName": "Married^Ada"},
        {"InstitutionName": "South"},
        {"PatientName": "Anonymous", "PatientBirthDate": ""},
    ],
)
def test_one_person_stays_one(study, later):
    assert codes(study, {"InstitutionName": "North"}, later) == ["0001", "0001"]


def test_a_photo_that_could_be_either_persons_is_given_to_neither(study):
    assert codes(study, {}, BO, STRIPPED, STRIPPED, {}) == ["0001", "0001-2", "0001-3", "0001-3", "0001"]


def test_the_next_photo_follows_a_new_code_but_not_a_photo_that_was_moved_to_another_patient(study):
    codes(study, {}, {"PatientID": "0002"}, {"PatientID": "0003"})
    study.photos.describe([1], {"patient": "S01"})
    study.photos.describe([2], {"patient": "0003"})
    assert codes(study, {}, {"PatientID": "0002"}) == ["S01", "0002"]


def test_results_name_the_patients_as_the_study_does(tmp_path):
    for tags in ({}, BO, {"PatientID": "SECR-7"} | STRIPPED, {"PatientID": "SECR-7"}):
        write(tmp_path, tags)
    run("analyze", tmp_path, "--out", tmp_path / "out", "--jobs", 1)
    ada, bo, stripped, named = (row["patient"] for row in table(tmp_path / "out/results.csv"))
    assert (ada, bo) == ("0001", "0001-2")
    assert stripped == named != "SECR-7"


@pytest.mark.parametrize("files_are_there", [True, False])
def test_patients_of_format_1_are_joined_by_their_next_photos(version_1, files_are_there):
    if not files_are_there:
        (version_1 / "photos").rename(version_1 / "moved")
    with Study(version_1 / "study.avstudy") as study:
        stored = {photo.name: photo.patient for photo in study.photos.all()}
        assert codes(study, {"PatientID": "SECR19510203"}, {}) == [stored["patient.dcm"], stored["unequal-spacing.dcm"]]
        respelled = {"PatientID": "SECR19510203", "PatientName": "SECRETSON^ADA"}
        assert codes(study, respelled, BO) == [stored["patient.dcm"], "0001-2"]


def test_a_patient_of_format_1_is_known_by_their_file_before_any_next_photo(version_1):
    with Study(version_1 / "study.avstudy") as study:
        stored = {photo.name: photo.patient for photo in study.photos.all()}
        assert codes(study, {"PatientID": "SECR19510203"} | STRIPPED, BO) == [stored["patient.dcm"], "0001-2"]


def test_a_birth_date_that_format_1_kept_as_a_code_still_joins(study, tmp_path):
    path = write(tmp_path, {"PatientID": "19510203"} | STRIPPED)
    study.photos.add(hashlib.sha256(path.read_bytes()).hexdigest(), path, details=Details("19510203"))
    assert codes(study, {"PatientID": "19510203"}) == ["19510203"]


def test_odd_values_reach_no_warning_and_no_log_and_other_threads_keep_their_filters(tmp_path, caplog, monkeypatch):
    path = write(tmp_path, {"PatientID": "X" * 64})
    read_photo(path)
    content = path.read_bytes().replace(b"LO@\0" + b"X" * 64, b"LOH\0Secretso" + b"X" * 64)
    path.write_bytes(content)
    with (
        warnings.catch_warnings(record=True, action="always") as shown,
        caplog.at_level(logging.DEBUG),
        monkeypatch.context() as patch,
    ):
        patch.delattr(warnings, "catch_warnings")
        assert len(read_photo(path).details.patient) == 10
    assert not shown
    assert "Secretso" not in caplog.text


@pytest.mark.parametrize(
    "anonymized",
    [
        *({"PatientName": "", "PatientBirthDate": born} for born in ("19000101", "00010101", "00000000", "19510101")),
        *({"PatientName": name} for name in ("XXXX", "REMOVED", "De-identified", "NoName", "None", "No^Name")),
        {"PatientName": "Secretson^A", "PatientBirthDate": ""},
        {"PatientName": "", "InstitutionName": "North, Room 2"},
    ],
)
def test_an_anonymized_copy_stays_with_its_patient(study, anonymized):
    assert codes(study, {"InstitutionName": "North"}, anonymized) == ["0001", "0001"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {"PatientName": "", "PatientBirthDate": "19700101"}),
        ({"PatientName": "", "PatientBirthDate": "19510101"}, {"PatientName": "", "PatientBirthDate": "19520101"}),
        ({"PatientName": "A^S", "PatientBirthDate": ""}, {"PatientName": "B^O", "PatientBirthDate": ""}),
    ],
)
def test_what_an_anonymizer_leaves_still_tells_two_people_apart(study, first, second):
    assert codes(study, first, second) == ["0001", "0001-2"]


def test_the_very_header_of_a_missing_file_of_format_1_joins_its_patient_with_all_other_spellings(version_1):
    (version_1 / "photos").rename(version_1 / "moved")
    with Study(version_1 / "study.avstudy") as study:
        (stored,) = (photo.patient for photo in study.photos.all() if photo.name == "patient.dcm")
        same = {"PatientID": "SECR19510203"}
        assert codes(study, same | {"PatientName": "SECRETSON^ADA"}, same) == [stored, stored]
