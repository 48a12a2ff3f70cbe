"""What the first release stored wrongly is put right, or gives no number."""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from avviewer.jobs.progress import quietly
from avviewer.measure.calibers.avr import measure_calibers
from avviewer.measure.widths.walls import measure_walls
from avviewer.study.codec import encode_change, encode_map
from avviewer.study.facts import Fact
from avviewer.study.photos import Summary
from avviewer.study.readings import ReadingKey
from avviewer.study.study import Study
from avviewer.vessels.edits import Exclude, Relabel
from avviewer.vessels.label_image import flags_of
from avviewer.vessels.reading import State, ground_truth
from avviewer.vessels.segment import Provenance
from avviewer.workflows.exchange.export import export_study
from avviewer.workflows.migration.misread import why_unmeasurable
from avviewer.workflows.review.worklist import add_photo, entries, mend_summary
from avviewer.workflows.rules.truth import load_reading
from tests.command_line import table
from tests.conftest import FORMATS
from tests.drawn import zone_map
from tests.photo import forms


@pytest.fixture
def cohort(tmp_path):
    """A results folder's study in format 1, with one photo at 23 µm to a pixel."""
    path = shutil.copyfile(FORMATS / "version-1/results/cohort.avstudy", tmp_path / "cohort.avstudy")
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        yield path, connection


def test_a_scale_that_a_later_run_may_have_overwritten_is_dropped(cohort):
    path, connection = cohort
    places = [(2, "/site A/a.jpg"), (3, "/added in the window/ba.jpg")]
    for photo, place in places:
        connection.execute("INSERT INTO photos (id, hash, path, um_per_px) VALUES (?, ?, ?, 23)", (photo, photo, place))
    with Study(path) as study:
        assert [photo.um_per_px for photo in study.photos.all()] == [23, None, 23]


def test_so_is_that_of_an_earlier_run_s_photo_without_an_avr(cohort):
    path, connection = cohort
    rows = {2: {"status": "ungradable"}, 3: {"avr": 0.7, "crae_px": 10, "crae_um": 50}}
    for photo, cells in rows.items():
        connection.execute("INSERT INTO photos (id, hash, path, um_per_px) VALUES (?, ?, ?, 23)", (photo,) * 3)
        query = "INSERT INTO results (rowid, name, photo, inputs, cells, labels) VALUES (?, ?, ?, '', ?, '')"
        connection.execute(query, (-photo, b"%d" % photo, photo, json.dumps(cells)))
    with Study(path) as study:
        assert [photo.um_per_px for photo in study.photos.all()] == [23, None, 5]


@pytest.mark.parametrize("still_cached", [True, False])
def test_confirmations_that_were_inherited_from_a_given_map_are_taken_back(cohort, still_cached):
    path, connection = cohort
    given = replace(zone_map(), model="")
    given = given.with_segments(replace(each, provenance=Provenance.CONFIRMED) for each in given.segments.values())
    flip = Relabel({0: given.segments[0].label.opposite}).change(given)
    exclusion = Exclude({1: frozenset({3})}).change(given)
    steps = [encode_map(given), encode_change(flip), encode_change(exclusion)]
    if still_cached:
        connection.execute("UPDATE proposals SET facts = ?, geometry = ?", steps[0])
    # Checked in the window; accepted there; imported; and a reference, which took the first one's flip.
    stored = [(1, 3, "checked", steps), (1, 3, "accepted", steps), (1, 0, "in progress", steps[:1])]
    stored.append((0, 1, "checked", [encode_map(flip.applied_to(given))]))
    for number, (round_, revision, state, own) in enumerate(stored, 1):
        connection.execute("INSERT INTO graders VALUES (?, ?)", (10 + number, f"G{number}"))
        values = (number, 10 + number, round_, revision, state, len(own) - 1)
        connection.execute("INSERT INTO readings VALUES (?, 1, ?, ?, ?, ?, ?, 0.7, 0, 0, 0)", values)
        query = "INSERT INTO steps VALUES (?, ?, '2026-01-01 10:00:00', ?, ?)"
        connection.executemany(query, [(number, position, *step) for position, step in enumerate(own)])
    alone = shutil.copyfile(path, path.with_stem("alone"))
    with closing(sqlite3.connect(alone)) as other, other:
        other.execute("DELETE FROM readings WHERE id IN (2, 3)")

    def vouched(study, reading):
        return [key for key, each in study.readings.history(reading)[1].vessels.segments.items() if each.vouched]

    with Study(path) as study:
        state, history = study.readings.history(1)
        assert [each.id for each in ground_truth(history.vessels, state)] == [0]
        assert (history.position, history.vessels.segments[1].excluded) == (2, {3})
        labels = [[each.label for each in one.segments.values()] for one in (history.vessels, flip.applied_to(given))]
        assert labels[0] == labels[1]
        assert vouched(study, 2) == vouched(study, 3) == vouched(study, 4) == list(given.segments)
    with Study(alone) as study:
        assert vouched(study, 4) == [0]


def old_reading(study, content, vessels, *changes):
    (path := study.path.with_name("photo.tif")).write_bytes(content)
    key = ReadingKey(add_photo(study, path), study.grader)
    study.readings.put(key, [encode_map(vessels), *map(encode_change, changes)], State.ACCEPTED, Summary(0.1))
    study.reading_facts.set(study.readings.find(key).id, Fact("made in format 1", False), True)
    return study.readings.find(key)


@pytest.fixture(scope="module")
def on_red(fundus, proposal):
    segments = proposal.segments.values()
    shapes, blur_px = measure_walls(fundus[..., [0, 0, 0]], [each.shape for each in segments])
    measured = (replace(each, shape=shape) for each, shape in zip(segments, shapes, strict=True))
    return replace(proposal, blur_px=blur_px).with_segments(measured)


def test_a_reading_of_the_red_channel_is_measured_again_and_keeps_its_map_and_steps(study, fundus, proposal, on_red):
    confirmation = Relabel({0: on_red.segments[0].label}).change(on_red)
    reading = old_reading(study, forms.composite(fundus), on_red, confirmation)
    assert entries(study, "maker")[0].summary is None
    vessels, _ = load_reading(study, reading)
    right = measure_calibers(proposal).ratio
    assert measure_calibers(vessels).ratio.crae_px == pytest.approx(right.crae_px, rel=0.01)
    assert entries(study, "maker")[0].avr == pytest.approx(right.avr, abs=0.01)
    assert np.array_equal(*(flags_of(each) for each in (vessels, proposal)))
    assert [each.title for each in study.readings.history(reading.id)[1].changes] == [confirmation.title]
    assert study.readings.find(reading.key).version == reading.version


@pytest.mark.parametrize("fault", ["wrong colors", "garbled"])
def test_a_map_that_the_misread_picture_has_misled_gives_no_measures(study, fundus, on_red, fault):
    swapped = (replace(each, label=each.label.opposite) for each in on_red.segments.values() if each.label.decided)
    rgb = fundus[::-1] if fault == "garbled" else fundus
    reading = old_reading(study, forms.composite(rgb), on_red.with_segments(swapped))
    steps = study.readings.steps(reading.id)
    assert mend_summary(study, reading.key).avr is None
    assert fault in why_unmeasurable(study, reading.key.photo)
    assert study.readings.steps(reading.id) == steps


def test_readings_of_a_preview_or_of_oblong_pixels_export_their_maps_without_measures(version_1, tmp_path):
    with Study(version_1 / "study.avstudy") as study:
        steps = study.database.rows("SELECT * FROM steps")
        export_study(study, tmp_path / "out", quietly, keep_names=True)
        assert study.database.rows("SELECT * FROM steps") == steps
    rows = {row["photo"]: row for row in table(tmp_path / "out/results.csv")}
    for name in ("preview.tif", "unequal-spacing.dcm"):
        assert [rows[name][column] for column in ("status", "avr", "crae_px")] == ["withheld", "", ""]
        assert "add it again" in rows[name]["reason"]
        assert (tmp_path / "out" / rows[name]["labels"]).exists()
    assert rows["patient.dcm"]["status"] == "ok"
