"""What leaves the user's hands: coded exports and packets."""

from datetime import date

import cv2
import numpy as np
import pytest
from PIL import Image

from avviewer.jobs.progress import quietly
from avviewer.photo.field import field_alone, find_field
from avviewer.study.codec import encode_map
from avviewer.study.photos import Summary
from avviewer.study.readings import ReadingKey
from avviewer.study.settings import Assistance
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.vessels.reading import State
from avviewer.workflows.exchange.export import Contents, export_study
from avviewer.workflows.review.worklist import add_photo
from avviewer.workflows.rules.grading import Rules, set_rules
from avviewer.workflows.rules.masking import Masking, set_coordinating
from avviewer.workflows.team.packets import export_packet
from tests.command_line import pixels, run, table
from tests.photo.forms import dicom

CORNER = np.s_[:70, :110]


def with_name(rgb):
    return cv2.putText(rgb.copy(), "SMITH", (5, 45), cv2.FONT_HERSHEY_SIMPLEX, 1, (255, 255, 255), 2)


def accepted(study, path, vessels, grader="Ada Lovelace"):
    photo = add_photo(study, path)
    study.readings.start(ReadingKey(photo, grader), encode_map(vessels), State.ACCEPTED, Summary())
    return photo


def test_text_beside_the_field_reaches_neither_a_coded_export_nor_a_packet(study, fundus, proposal, tmp_path):
    Image.fromarray(marked := with_name(fundus)).save(tmp_path / "a.png")
    accepted(study, tmp_path / "a.png", proposal)
    export_study(study, tmp_path / "coded", quietly)
    export_study(study, tmp_path / "named", quietly, keep_names=True)
    export_packet(study, "Bo", tmp_path / "packet", quietly)
    inside = find_field(fundus).mask(fundus.shape)
    for (path,) in (tmp_path.glob("coded/images/*"), tmp_path.glob("packet/photos/*")):
        assert np.ptp(pixels(path)[CORNER], axis=(0, 1)).max() == 0
        assert (pixels(path)[inside] == marked[inside]).all()
    assert (pixels(tmp_path / "named/images/a.png") == marked).all()


@pytest.mark.parametrize("surround", [0, 128, 255])
def test_a_blanked_photo_has_the_field_that_it_had(fundus, surround):
    rgb = np.where(find_field(fundus).mask(fundus.shape)[..., None], fundus, np.uint8(surround))
    field = find_field(rgb := with_name(rgb))
    assert np.array_equal(find_field(field_alone(rgb, field)).outline, field.outline)


def test_a_dicom_file_that_says_it_names_the_patient_is_left_out_and_named(study, fundus, proposal, tmp_path):
    (tmp_path / "a.dcm").write_bytes(dicom(fundus, BurnedInAnnotation="YES"))
    accepted(study, tmp_path / "a.dcm", proposal)
    problems = export_study(study, tmp_path / "coded", quietly).problems
    problems += export_packet(study, "Bo", tmp_path / "packet", quietly)
    assert [each.startswith("a.dcm was left out: its DICOM file says") for each in problems] == [True, True]
    assert [*tmp_path.glob("coded/images/*"), *tmp_path.glob("packet/photos/*")] == []


def test_a_coded_export_shifts_each_patients_dates_alike_and_codes_the_graders(study, photos, proposal, tmp_path):
    first, second = (accepted(study, photos / name, proposal) for name in ("a.png", "b.png"))
    others = (("surgery", "31.03.2024"), ("weight", "45000"), ("remark", "may 2 or 3 times a day"))
    study.photos.describe([first], {"patient": "P1", "visit": "2024-03-25", "others": others})
    study.photos.describe([second], {"patient": "P1", "visit": "month 6", "date": "2024-09-25"})
    export_study(study, out := tmp_path / "coded", quietly, contents=Contents(columns=tuple(dict(others))))
    text = "".join(path.read_text("utf-8") for path in (*out.glob("*.csv"), out / "cohort.html"))
    assert [secret for secret in ("2024-03-25", "2024-09-25", "31.03", "Lovelace") if secret in text] == []

    early, _ = sorted(table(out / "results.csv"), key=lambda row: row["visit"])
    (later,) = filter(None, (row["photo_date"] for row in table(out / "patients.csv")))
    days = [(date.fromisoformat(each) - date.fromisoformat(early["visit"])).days for each in (early["surgery"], later)]
    assert (days, early["weight"], early["remark"]) == ([6, 184], "45000", "may 2 or 3 times a day")
    key = table(tmp_path / "coded-key.csv")[0]
    assert (key["graders"], key["original_graders"]) == (early["grader"], "Ada Lovelace")

    before = study.photos.all()
    study.close()
    run("import", out, "--into", study.path, "--grader", "Ada Lovelace")
    with Study(study.path) as again:
        assert [photo.when for photo in again.photos.all()] == [photo.when for photo in before]


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("exam date", "45376"),
        ("surgery", "Mon, 25 Mar 2024"),
        ("seen", "2024-03-25 09:30 UTC"),
        ("born", "March 1961"),
        ("born", "03/1961"),
        ("remark", "fell on 25.03.24 at home"),
    ],
)
def test_no_date_leaves_as_it_was_typed(study, tmp_path, heading, cell):
    study.photos.describe(
        [study.photos.add("a", tmp_path / "a.png")], {"others": ((heading, cell),), "date": "2024-03-25"}
    )
    export_study(study, tmp_path / "coded", quietly, contents=Contents(columns=(heading,)))
    assert table(tmp_path / "coded/results.csv")[0][heading] not in (cell, "2024-03-25", "")
    assert table(tmp_path / "coded-key.csv")[0]["original_date"] == "2024-03-25"


def test_dates_that_cannot_be_shifted_stop_a_coded_export_before_it_writes(study, tmp_path):
    study.photos.describe([study.photos.add("a", tmp_path / "a.png")], {"others": (("born", "01/02/1950"),)})
    with pytest.raises(UserError, match='column "born" cannot be shifted'):
        export_study(study, tmp_path / "coded", quietly, contents=Contents(columns=("born",)))
    assert not (tmp_path / "coded").exists()


@pytest.mark.parametrize("rules", [Rules(True, Assistance.NONE), Rules(True, repeat_share=0.5)])
def test_no_command_tells_what_a_masked_packet_hides(study, photos, clinic, tmp_path, capsys, rules):
    add_photo(study, photos / "a.png")
    set_rules(study, rules)
    export_packet(study, "Bo", tmp_path / "sent", quietly)
    packet, out = tmp_path / "sent/packet.avstudy", tmp_path / "out"
    for command in (
        ("export", packet, "--out", out),
        ("agreement", packet, "--out", out),
        ("train", packet, "--out", out / "new.avmodel"),
        ("import", clinic, "--into", packet),
    ):
        assert (run(*command), "This packet is masked" in capsys.readouterr().err) == (2, True), command
    assert list(out.rglob("*")) == []


def test_train_tells_a_masked_grader_neither_names_nor_conflicts(version_2, tmp_path, capsys):
    def told():
        run("train", version_2 / "study.avstudy", "--out", tmp_path / "new.avmodel")
        return "".join(capsys.readouterr())

    assert not any(secret in told() for secret in ("b.jpg", "adjudicate"))
    with Study(version_2 / "study.avstudy") as study:
        set_coordinating(study, True)
        for reading in study.readings.of_grader("Ada"):
            study.readings.update(reading.id, State.CHECKED, 0, reading.summary)
    assert "b.jpg was left out. Its readings are not settled" in told()


def test_only_whole_names_are_taken_out_of_a_message():
    masking = Masking(frozenset(), frozenset({"a.jpg", "Jo Smith.jpg"}), frozenset({"/x/Smith"}))
    told = masking.text("Jo Smith.jpg is missing from /x/Smith. See a.jpg, extra.jpg and /x/Smith/report.pdf")
    assert told == "A photo is missing from its folder. See a photo, extra.jpg and /x/Smith/report.pdf"
