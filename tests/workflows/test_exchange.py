"""Label maps into a study, and a study out as a data set."""

import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from avviewer.analysis.given_maps import UnchangedProposalError, given_truth, trace_given_map
from avviewer.analysis.map_fit import Fit
from avviewer.api import analyze
from avviewer.formats.data_set import Item, open_data_set, read_data_set, with_labels
from avviewer.formats.label_maps import Origin, RefusedMapError, write_label_map
from avviewer.formats.map_colors import colored
from avviewer.jobs.progress import quietly
from avviewer.measure.calibers.zone import Zone
from avviewer.photo.field import find_field
from avviewer.study.codec import encode_map
from avviewer.study.file.backups import back_up, backups_of, restore
from avviewer.study.photos import Summary
from avviewer.study.readings import ReadingKey
from avviewer.study.remarks import Remarks
from avviewer.study.study import Study
from avviewer.vessels.disc import Disc
from avviewer.vessels.errors import CancelledError, UserError
from avviewer.vessels.label_image import UNREVIEWED, flags_of, label_image
from avviewer.vessels.reading import State
from avviewer.workflows.exchange.export import export_study
from avviewer.workflows.exchange.importing import KnownPhotos, import_items
from avviewer.workflows.review.worklist import add_photo
from avviewer.workflows.rules.grading import Rules, set_rules
from tests.command_line import pixels, run, table
from tests.conftest import FORMATS
from tests.drawn import star

VERSION_1 = FORMATS / "version-1"
SECRETS = (b"secretson", b"1951-02", b"mrn4711")


@pytest.fixture(scope="module")
def flags(proposal):
    return flags_of(proposal)


@pytest.fixture(scope="module")
def photo(tmp_path_factory, fundus):
    Image.fromarray(fundus).save(path := tmp_path_factory.mktemp("given") / "a.png", compress_level=1)
    return path


@pytest.fixture(scope="module")
def named_set(tmp_path_factory):
    """One accepted photo, whose name, folder, patient and visit all give its patient away."""
    folder, stem = tmp_path_factory.mktemp("named") / "Secretson", "Secretson 1951-02-03"
    rgb, drawn, disc = star([6, 9, 7, 10, 6, 8, 5, 9], size=400, noise=1)
    (folder / "images").mkdir(parents=True)
    Image.fromarray(rgb).save(folder / f"images/{stem}.tif")
    write_label_map(folder / f"av/{stem}.png", drawn)
    (folder / "discs.csv").write_text(f"image,x,y,diameter\n{stem},{disc.x},{disc.y},{disc.diameter}")
    (folder / "patients.csv").write_text(f"image,patient,visit\n{stem},MRN4711,Secretson's first")
    with Study(folder / "named.avstudy", create=True) as study:
        assert import_items(study, read_data_set(folder), "Ada", quietly).readings == 1
    return folder


@pytest.fixture
def named(named_set, tmp_path):
    with Study(shutil.copytree(named_set, tmp_path / "Secretson") / "named.avstudy") as study:
        yield study


def import_map(study, photo, labels, **choices):
    return import_items(study, [Item(photo, labels, disc=Disc(200, 380, 110), **choices)], "Ada", quietly)


@pytest.mark.parametrize(
    ("change", "how"),
    [
        (lambda flags: np.roll(flags, 8, axis=1), "shifted by about 8 pixels"),
        (np.fliplr, "flipped left to right"),
        (np.flipud, "flipped top to bottom"),
        (np.zeros_like, "empty"),
        (np.rot90, "another eye's"),
        (lambda flags: cv2.resize(flags[30:-30, 30:-30], (800, 800), interpolation=cv2.INTER_NEAREST), "cropped"),
    ],
)
def test_a_map_that_lies_off_its_photo_s_vessels_is_refused_for_measuring_and_training(
    photo, fundus, flags, tmp_path, change, how
):
    write_label_map(tmp_path / "a.png", np.ascontiguousarray(change(flags)))
    for use in (trace_given_map, given_truth):
        with pytest.raises(RefusedMapError, match=how):
            use(Item(photo, tmp_path / "a.png"), fundus)


def test_any_part_of_a_true_map_fits(fundus, proposal):
    field, segments, chance = find_field(fundus), list(proposal.segments.values()), np.random.default_rng(0)
    for count in (1, 3, 10, 30, len(segments)):
        fit = Fit(fundus, field, label_image(proposal.size, chance.choice(segments, count, replace=False)))
        assert (fit.misplacement(), fit.arteries_are_darker()) == ("", False)


def test_a_swapped_map_is_refused_and_overruling_that_shows_in_every_later_export(study, photo, flags, tmp_path):
    write_label_map(tmp_path / "a.png", np.uint8([0, 2, 1, 3])[flags])
    ((_, refusal),) = import_map(study, photo, tmp_path / "a.png").failures
    assert "artery and vein swapped" in str(refusal)
    assert not study.readings.all()

    assert import_map(study, photo, tmp_path / "a.png", overrule=True).readings == 1
    export_study(study, tmp_path / "out", quietly)
    assert table(tmp_path / "out/results.csv")[0]["status"] == "overruled"
    assert "swapped" in table(tmp_path / "out/manifest.csv")[0]["overruled"]
    assert "swapped" in read_data_set(tmp_path / "out")[0].overruled


def test_our_proposal_is_known_anywhere_until_it_is_edited(study, photo, flags, tmp_path):
    path, edited = tmp_path / "elsewhere.png", flags.copy()
    edited[:400][flags[:400] == 3] = 1
    write_label_map(path, edited, origin=Origin.PROPOSAL)  # as from a model that is not at hand
    assert isinstance(import_map(study, photo, path).failures[0][1], UnchangedProposalError)
    stamped = path.read_bytes()
    Image.fromarray(colored(flags)).save(path)  # the shipped model's, saved again by another program
    assert isinstance(import_map(study, photo, path, overrule=True).failures[0][1], UnchangedProposalError)

    edited[400:][flags[400:] == 3] = 1
    write_label_map(path, edited)
    path.write_bytes(stamped[: stamped.index(b"IDAT") - 4] + path.read_bytes()[path.read_bytes().index(b"IDAT") - 4 :])
    assert import_map(study, photo, path).readings == 1  # although its editor kept our stamp


def test_a_proposal_in_a_results_folder_of_the_first_release_is_known(study, tmp_path):
    results = shutil.copytree(VERSION_1 / "results", tmp_path / "results")
    cohort = (results / "cohort.avstudy").read_bytes()
    (tmp_path / "copies").mkdir()
    Image.fromarray(pixels(results / "labels/a.png")).save(tmp_path / "copies/a.png")
    for labels in (results / "labels/a.png", tmp_path / "copies/a.png"):
        ((_, error),) = import_map(study, results / "photos/a.jpg", labels).failures
        assert isinstance(error, UnchangedProposalError)
    assert (results / "cohort.avstudy").read_bytes() == cohort


def test_a_corrected_disc_is_not_dropped_in_silence(named):
    (item,) = read_data_set(named.path.parent)
    ((_, error),) = import_items(named, [replace(item, disc=replace(item.disc, x=210))], "Ada", quietly).failures
    assert "another disc" in str(error)


def test_an_export_names_nobody_and_its_key_lies_beside_it(named, tmp_path):
    folder = named.path.parent
    named.notebook.set_remarks(ReadingKey(1, "Ada"), Remarks("Call Mrs Secretson"))
    for name in ("Secretson a", "Secretson b"):
        named.photos.add(name, folder / name / "OD.tif")  # missing
    named.readings.put(ReadingKey(3, "Ada"), named.readings.steps(1), State.UNGRADABLE, Summary())
    named.notebook.set_remarks(ReadingKey(3, "Ada"), Remarks(reason="Secretson blinked"))
    (folder / "Secretson.jpg").write_text("broken")
    add_photo(named, folder / "Secretson.jpg")
    (tmp_path / "out-key.csv").write_text("mine")

    first, second = (export_study(named, tmp_path / name, quietly) for name in ("out", "again"))
    for path in (tmp_path / "out").rglob("*"):
        content = path.read_bytes() if path.is_file() else b""
        content = content[: content.find(b"IDAT")] if path.suffix == ".png" else content
        assert not any(secret in bytes(path.name, "utf-8").lower() + content.lower() for secret in SECRETS), path
    assert (tmp_path / "out/results.csv").read_bytes() == (tmp_path / "again/results.csv").read_bytes()
    assert ((tmp_path / "out-key.csv").read_text(), first.key.parent) == ("mine", tmp_path)
    (row,) = (row for row in table(second.key) if row["original_patient"] == "MRN4711")
    assert (row["original_photo"], row["note"]) == ("Secretson 1951-02-03.tif", "Call Mrs Secretson")
    assert (tmp_path / "out/images" / row["photo"]).exists()
    assert sorted(each["patient"] for each in table(tmp_path / "out/patients.csv")) == ["", "", "", row["patient"]]
    with pytest.raises(UserError, match="earlier export"):
        export_study(named, tmp_path / "out/inner", quietly)


def test_an_export_counts_what_the_user_did(named, tmp_path):
    outcome = export_study(named, tmp_path / "out", quietly, keep_names=True)
    assert outcome.sentence == "Exported 1 photo: 1 accepted."
    outcome.photos, outcome.states["new"], outcome.states["checked"] = 17, 3, 13
    assert outcome.sentence == "Exported 17 photos: 13 checked, 1 accepted, 3 not reviewed."


def test_kept_names_may_be_as_long_as_a_file_s(named, tmp_path):
    record = named.photos.get(1)
    named.photos.add(record.hash, record.path.rename(record.path.with_stem("x" * 251)))
    outcome = export_study(named, tmp_path / "out", quietly, keep_names=True)
    assert (outcome.states["accepted"], outcome.key, outcome.problems) == (1, None, [])
    (item,) = read_data_set(tmp_path / "out")
    assert (item.labels.name[:200], item.details.patient) == ("x" * 200, "MRN4711")


def test_an_export_that_was_stopped_does_not_import(named, tmp_path):
    def stop(_share):
        if (tmp_path / "out/av").exists():
            raise CancelledError

    for name in "abc":
        named.photos.add(name, tmp_path / f"{name}.png")
    with pytest.raises(CancelledError):
        export_study(named, tmp_path / "out", stop, keep_names=True)
    with pytest.raises(UserError, match="stopped before its end"):
        with_labels([named.photos.get(1).path], tmp_path / "out/av")
    (tmp_path / "out/UNFINISHED.txt").unlink()  # as the first release left it
    with pytest.raises(UserError, match="stopped before its end"):
        open_data_set(tmp_path / "out")


@pytest.mark.parametrize("keep_names", [False, True])
def test_an_exported_photo_and_its_original_are_one_photo(named, study, tmp_path, keep_names):
    before = named.photos.all()
    export_study(named, tmp_path / "out", quietly, keep_names=keep_names)
    exported = open_data_set(tmp_path / "out")
    outcome = import_items(named, exported.items, "Ada", quietly)
    assert (outcome.known, outcome.failures, exported.notes, named.photos.all()) == (1, [], [], before)
    (item,) = with_labels([before[0].path], tmp_path / "out/av")
    assert np.array_equal(pixels(item.labels), pixels(next((named.path.parent / "av").iterdir())))

    import_items(study, [replace(exported.items[0], labels=None), Item(before[0].path)], "Ada", quietly)
    assert len(study.photos.all()) == 1


def test_an_export_vouches_for_no_more_than_the_graders_did(named, proposal, tmp_path):
    named.readings.start(ReadingKey(1, "Bo"), encode_map(proposal), State.IN_PROGRESS, Summary())
    named.readings.update(1, State.CHECKED, 0, Summary())
    named.settings.zone = Zone.C
    export_study(named, tmp_path / "one", quietly, keep_names=True)
    (entry,), (row,) = table(tmp_path / "one/manifest.csv"), table(tmp_path / "one/results.csv")
    assert (entry["graders"], row["state"]) == ("Ada", "checked in zone B")

    set_rules(named, Rules(True, readings_needed=2))
    export_study(named, tmp_path / "two", quietly)
    (row,) = table(tmp_path / "two/results.csv")
    assert (row["status"], row["state"], row["avr"]) == ("withheld", "awaiting readings", "")
    assert not list((tmp_path / "two").rglob("*.png"))


def test_a_partial_map_and_an_overruled_refusal_outlast_analyze(study, named_set, tmp_path):
    (item,) = read_data_set(named_set)
    flags = item.read_labels((400, 400))
    flags[:200][flags[:200] > 0] = UNREVIEWED
    (tmp_path / "given").mkdir()
    Image.fromarray(colored(flags)).save(tmp_path / f"given/{item.photo.stem}.jpg", quality=100, subsampling=0)
    run("analyze", item.photo, "--labels", tmp_path / "given", "--overrule", "--out", tmp_path / "results")
    assert import_items(study, read_data_set(named_set, tmp_path / "results/labels"), "Ada", quietly).readings == 1
    export_study(study, tmp_path / "out", quietly)
    (row,) = table(tmp_path / "out/results.csv")
    assert (row["state"], row["status"]) == ("in progress", "overruled")
    assert "JPEG" in row["overruled"]


def test_the_refusal_of_a_photo_stands_for_our_own_map_of_it_until_that_is_overruled(named_set, tmp_path):
    (item,) = read_data_set(named_set)
    write_label_map(path := tmp_path / "a.png", item.read_labels((400, 400)), origin=Origin.PROPOSAL, flaw="Blurred.")
    refused = analyze(item.photo, labels=path)
    assert [refused.measures[name] for name in ("status", "reason", "avr")] == ["ungradable", "Blurred.", None]
    refused.save_labels(path)
    overruled = analyze(item.photo, labels=path, overrule=True).measures
    assert (overruled["status"], overruled["overruled"]) == ("overruled", "Blurred.")


def test_the_proposal_of_another_method_is_known_with_or_without_its_stamp(named_set, tmp_path):
    (item,) = read_data_set(named_set)
    result = analyze(item.photo, method="matched-filter")
    result.save_labels(tmp_path / "stamped.png")
    Image.fromarray(result.labels).save(tmp_path / "bare.png")
    for name in ("stamped.png", "bare.png"):
        with pytest.raises(UnchangedProposalError):
            given_truth(Item(item.photo, tmp_path / name, palette="rite"), pixels(item.photo))


def test_a_backup_from_before_the_first_export_gives_the_same_codes(named, tmp_path):
    back_up(named.database, quietly)
    export_study(named, tmp_path / "first", quietly)
    with Study(restore(named.path, *backups_of(named.path))) as restored:
        export_study(restored, tmp_path / "second", quietly)
    assert table(tmp_path / "first/patients.csv") == table(tmp_path / "second/patients.csv")


def test_an_export_s_photos_and_discs_lead_back_to_their_originals(named, tmp_path):
    export_study(named, out := tmp_path / "out", quietly)
    (original,) = named.photos.all()
    assert KnownPhotos(named).open(*(out / "images").iterdir()) == original.id
    assert named.photos.all() == [original]
    run("analyze", original.path, "--labels", out / "av", "--discs", out / "discs.csv", "--out", tmp_path / "results")
    assert table(tmp_path / "results/results.csv")[0]["avr"] == table(out / "results.csv")[0]["avr"] != ""


def test_a_damaged_reading_does_not_count_among_the_poor_photos(named, tmp_path):
    named.database.rows("UPDATE steps SET geometry = substr(geometry, 1, 99)")
    export_study(named, tmp_path / "out", quietly)
    assert table(tmp_path / "out/results.csv")[0]["status"] == "unreadable"


@pytest.mark.parametrize("names", [("b_artery.png", "b_vein.png"), ("Arteries-b.png", "b_veins_mask.png")])
def test_masks_named_for_their_class_are_read_as_a_pair_and_never_alone(tmp_path, names):
    artery, vein = (tmp_path / name for name in names)
    Image.fromarray(np.uint8([[255, 0]])).save(artery)
    with pytest.raises(UserError, match="only one of its artery and vein masks"):
        with_labels([Path("b.tif")], tmp_path)[0].read_labels((1, 2))
    Image.fromarray(np.uint8([[0, 255]])).save(vein)
    assert with_labels([Path("b.tif")], tmp_path)[0].read_labels((1, 2)).tolist() == [[1, 2]]


@pytest.mark.parametrize(("photo", "name"), [("b.tif", "b_artery_vein.png"), ("vein_1.tif", "vein_1_av.png")])
def test_other_names_with_those_words_are_whole_maps(tmp_path, photo, name):
    Image.fromarray(np.uint8([[0]])).save(tmp_path / name)
    assert with_labels([Path(photo)], tmp_path) == [Item(Path(photo), tmp_path / name)]


def test_train_takes_the_palette_and_the_overruling_that_it_asks_for(named_set, tmp_path, capsys):
    (item,) = read_data_set(named_set)
    shutil.copytree(named_set / "images", tmp_path / "images")
    write_label_map(tmp_path / "av" / item.labels.name, np.roll(item.read_labels((400, 400)), 9, 0), "red-green")
    run("train", tmp_path, "--out", tmp_path / "a.avmodel", "--palette", "red-green", "--overrule")
    said = capsys.readouterr()
    assert "patients" in said.out + said.err
    assert item.labels.name not in said.out + said.err
