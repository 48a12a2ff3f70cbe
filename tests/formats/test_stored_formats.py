"""What earlier releases stored opens as they read it."""

import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass, field, fields, replace

import numpy as np
import pytest
from PIL import Image

from avviewer.analysis.model import read_model, shipped_model
from avviewer.analysis.propose import Proposer
from avviewer.analysis.row import measured_row
from avviewer.formats.label_maps import read_label_map
from avviewer.graph.ties import CUT, JOIN
from avviewer.graph.trees import trees_of
from avviewer.jobs.progress import quietly
from avviewer.measure.calibers.avr import measure_calibers
from avviewer.measure.scale import Scale
from avviewer.photo.read import read_photo
from avviewer.study import codec
from avviewer.study.codec import decode_steps, encode_change, encode_map
from avviewer.study.facts import Fact
from avviewer.study.file.backups import backups_of, restore
from avviewer.study.file.database import FORMAT_VERSION
from avviewer.study.photos import Summary
from avviewer.study.readings import FIRST, REPEAT, ReadingKey
from avviewer.study.study import Study
from avviewer.vessels.change import Change, after_changes
from avviewer.vessels.label_image import flags_of
from avviewer.vessels.reading import State
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.exchange.export import export_study
from avviewer.workflows.learning.trials import evidence, running_trial
from avviewer.workflows.review.earlier_maps import comparable
from avviewer.workflows.review.worklist import add_photo, load_photo, study_proposer
from avviewer.workflows.rules.models import model_in_use, stored_model
from avviewer.workflows.rules.round_models import proposer_for
from avviewer.workflows.rules.truth import load_reading
from avviewer.workflows.team.adjudication import Adjudication, disputes
from avviewer.workflows.team.packets import export_packet, merge_packet
from tests.analysis.test_mending import A, drawn, vessel
from tests.conftest import FORMATS
from tests.drawn import facts, zone_map
from tests.formats.described import described_readings

READ_BY_VERSION_1 = json.loads((FORMATS / "version-1/expected/read.json").read_text())
READ_BY_VERSION_2 = json.loads((FORMATS / "version-2/expected/read.json").read_text())
EXAMPLE = Fact("example", "")
ROUNDS_OF_VERSION_1 = {0: (0, 0), 1: (FIRST, 0), 2: (REPEAT, 0), 3: (FIRST, 1), 4: (REPEAT, 1)}


def readings_in_version_1(name):
    return [
        each | dict(zip(("round", "variant"), ROUNDS_OF_VERSION_1[each["round"]], strict=True))
        for each in READ_BY_VERSION_1[name]["readings"]
    ]


@pytest.mark.parametrize("name", ["study.avstudy", "packet/packet.avstudy", "results/cohort.avstudy"])
def test_format_1_opens_with_the_same_readings_histories_photos_and_models(version_1, name):
    expected = READ_BY_VERSION_1[name]
    with Study(version_1 / name) as study:
        assert study.database.version == FORMAT_VERSION
        assert described_readings(study) == readings_in_version_1(name)
        assert [record.name for record in study.models.all()] == expected["models"]
        for photo, then in zip(study.photos.all(), expected["photos"], strict=True):
            assert {key: getattr(photo, key) for key in then.keys() - {"size"}} | {"size": then["size"]} == then
            assert list(load_photo(photo).shape[:2]) == then["size"]


def test_a_backup_of_format_1_is_restored(version_1):
    (backup,) = backups_of(version_1 / "study.avstudy")
    with Study(restore(version_1 / "study.avstudy", backup)) as study:
        assert described_readings(study) == readings_in_version_1("study.avstudy")[:1]


def test_a_study_of_format_1_exports_the_same_maps(version_1, tmp_path):
    def maps(folder):
        return sorted(np.asarray(Image.open(path).convert("RGB")).tobytes() for path in folder.glob("*.png"))

    with Study(version_1 / "study.avstudy") as study:
        export_study(study, tmp_path / "export", quietly)
    for folder in ("av", "av_partial"):
        then = maps(version_1 / "expected/export" / folder)
        assert then
        assert maps(tmp_path / "export" / folder) == then


@pytest.mark.parametrize(
    "name", ["study.avstudy", "packet/packet.avstudy", "results/cohort.avstudy", "learning/study.avstudy"]
)
def test_format_2_opens_with_the_same_readings_histories_photos_verdicts_and_models(version_2, name):
    expected = READ_BY_VERSION_2[name]
    with Study(version_2 / name) as study:
        assert described_readings(study) == expected["readings"]
        found = {
            "photos": [{key: getattr(photo, key) for key in expected["photos"][0]} for photo in study.photos.all()],
            "zones": [reading.zone for reading in study.readings.all()],
            "verdicts": [study.notebook.verdict(photo) for photo in sorted(study.photos.ids())],
            "models": [record.name for record in study.models.all()],
            # A study that used the shipped model goes on with the one that is shipped now.
            "model": model_in_use(study).name.replace(shipped_model().name, "9fc99068"),
        }
        # Its evidence was in another measure, and so is gathered anew.
        assert (list(running_trial(study) or []), evidence(study).looks) == (expected["trial"][0] or [], {})
    assert json.loads(json.dumps(found)) == {key: expected[key] for key in found}


def test_the_joins_and_cuts_of_format_2_still_hold(version_2):
    done = []
    with Study(version_2 / "study.avstudy") as study:
        for history in (study.readings.history(each.id)[1] for each in study.readings.all()):
            vessels = history.vessels
            for change in reversed(history.changes[: history.position]):
                earlier = change.inverse().applied_to(vessels)
                if change.title in (CUT, JOIN):
                    before, after = (len(trees_of(each).tree(change.after[0].id)) for each in (earlier, vessels))
                    done.append((change.title, after > before, after < before))
                vessels = earlier
            assert vessels.ties == ()
    assert set(done) == {(CUT, False, True), (JOIN, True, False)}


def test_format_2_keeps_its_facts_and_its_backup(version_2):
    (backup,) = backups_of(version_2 / "study.avstudy")
    with Study(restore(version_2 / "study.avstudy", backup)) as study:
        assert described_readings(study) == READ_BY_VERSION_2["study.avstudy"]["readings"][:1]
        assert study.photo_facts.get(1, EXAMPLE) == "of a photo"
        assert study.reading_facts.get(1, EXAMPLE) == "of a reading"


def test_a_packet_of_format_2_merges_without_invented_conflicts_and_stays_as_it_is(version_2):
    sent = (packet := version_2 / "packet/packet.avstudy").read_bytes()
    with Study(version_2 / "study.avstudy") as study:
        merged = merge_packet(study, packet, quietly)
    assert (merged.added, merged.updated, merged.unchanged, merged.problems) == (0, 1, 2, [])
    assert packet.read_bytes() == sent


@pytest.mark.parametrize("stage", ["quick", "slow"])
def test_a_model_of_format_2_proposes_as_it_did(version_2, stage):
    with Study(version_2 / "learning/study.avstudy") as study:
        stored = stored_model(study, READ_BY_VERSION_2[stage])
    assert read_model(version_2 / "quick.avmodel").name == READ_BY_VERSION_2["quick"]
    vessels = Proposer(stored)(read_photo(version_2 / "photos/a.jpg").rgb)
    now = flags_of(vessels)
    then = read_label_map(version_2 / f"expected/a-by-{stage}.png", vessels.size)
    # Another processor rounds the network's sums otherwise.
    # The tracing may improve, which moves crossings and closes gaps. Hardly a pixel may change its class.
    assert np.count_nonzero(now != then) < 0.04 * np.count_nonzero(then)
    assert np.count_nonzero((now & then == 0) & (now > 0) & (then > 0)) < 0.01 * np.count_nonzero(then)


def layout(study):
    found = {}
    for kind, name in study.database.rows("SELECT type, name FROM sqlite_schema"):
        pragmas = ("table_info", "foreign_key_list") if kind == "table" else ("index_info",)
        found[name] = [study.database.rows(f"PRAGMA {pragma}({name})") for pragma in pragmas]
    return found


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION))
def test_each_earlier_format_has_a_fixture_that_migrates_to_the_tables_of_a_new_study(version, study, tmp_path):
    (path := tmp_path / "old.avstudy").write_bytes((FORMATS / f"version-{version}/study.avstudy").read_bytes())
    with Study(path) as old:
        assert layout(old) == layout(study)
        assert old.database.rows("PRAGMA foreign_key_check") == []
        old.photos.remove([1])
        assert old.database.rows("SELECT 1 FROM steps WHERE reading = 1") == []


def written_otherwise(path):
    """The same readings in other bytes, as another release would write them."""
    with closing(sqlite3.connect(path)) as connection, connection:
        for row, text in connection.execute("SELECT rowid, facts FROM steps").fetchall():
            other = json.dumps(json.loads(text), sort_keys=True, indent=0).replace("relabel", "label")
            connection.execute("UPDATE steps SET facts = ? WHERE rowid = ?", (other, row))


@pytest.mark.parametrize("change", [lambda _: None, written_otherwise])
def test_a_packet_of_format_1_merges_without_invented_conflicts_and_stays_as_it_is(version_1, change):
    change(packet := version_1 / "packet/packet.avstudy")
    sent = packet.read_bytes()
    with Study(version_1 / "study.avstudy") as study:
        merged = merge_packet(study, packet, quietly)
        assert (merged.added, merged.updated, merged.unchanged, merged.problems) == (0, 1, 3, [])
        assert len(study.readings.all()) == len(readings_in_version_1("study.avstudy"))
        assert described_readings(study)[-1]["maps"] == readings_in_version_1("packet/packet.avstudy")[-1]["maps"]
    assert packet.read_bytes() == sent


def test_a_damaged_reading_in_a_packet_is_left_out_until_it_comes_whole(version_1):
    whole = (packet := version_1 / "packet/packet.avstudy").read_bytes()
    with closing(sqlite3.connect(packet)) as connection, connection:
        connection.execute("UPDATE steps SET geometry = substr(geometry, 1, 999) WHERE reading = 4 AND position = 0")
    with Study(version_1 / "study.avstudy") as study:
        (problem,) = merge_packet(study, packet, quietly).problems
        assert "is damaged" in problem
        packet.write_bytes(whole)
        assert merge_packet(study, packet, quietly).updated == 1


def test_two_conflicts_with_one_reading_in_one_merge_are_both_kept(study, tmp_path):
    with Study(tmp_path / "other.avstudy", create=True) as other:
        for own, variant, width in ((study, 0, 5), (other, 0, 6), (other, 1, 7)):
            key = ReadingKey(own.photos.add("hash", tmp_path / "photo.png"), "Ada", variant=variant)
            own.readings.put(key, [codec.encode_map(zone_map((width,), ()))], State.ACCEPTED, Summary())
    merge_packet(study, other.path, quietly)
    maps = [study.readings.history(reading.id)[1].vessels for reading in study.readings.all()]
    assert [vessels.segments[0].shape.width for vessels in maps] == [5, 6, 7]


def test_facts_travel_in_packets_unless_they_are_local_and_go_with_their_photo(study, version_1, tmp_path):
    shared, local = Fact("shared", [0]), Fact("private", "", local=True)
    photo = add_photo(study, version_1 / "photos/a.jpg")
    study.photo_facts.set(photo, shared, [1, 2])
    study.photo_facts.set(photo, local, "secret")
    export_packet(study, "Bo", tmp_path / "sent", quietly)
    with Study(tmp_path / "sent/packet.avstudy") as packet:
        assert (packet.photo_facts.all(shared), packet.photo_facts.get(1, local)) == ({1: [1, 2]}, "")
        packet.photo_facts.set(1, shared, [9])
        packet.photo_facts.set(1, EXAMPLE, "noted there")
        vessels = replace(zone_map((), ()), size=(560, 560))
        reading = packet.readings.start(ReadingKey(1, "Bo"), codec.encode_map(vessels), State.CHECKED, Summary())
        packet.reading_facts.set(reading, shared, [3])
    merge_packet(study, packet.path, quietly)
    assert [study.photo_facts.get(photo, fact) for fact in (shared, EXAMPLE)] == [[1, 2], "noted there"]
    assert list(study.reading_facts.all(shared).values()) == [[3]]
    study.photos.remove([photo])
    assert study.photo_facts.all(local) == study.reading_facts.all(shared) == {}


def test_every_field_of_a_map_and_of_a_change_is_stored():
    assert {each.name for each in fields(VesselMap)} == {
        *("size", "field_outline"),
        *codec._MAP_FACTS,
        *codec._SEGMENT_SETS,
    }
    assert {each.name for each in fields(Change)} == {"title", "before", "after", *codec._CHANGED_FACTS.values()}


def test_a_map_gains_facts_and_sets_of_segments_without_a_new_format(monkeypatch):
    @dataclass(frozen=True, eq=False)
    class LaterMap(VesselMap):
        mark: tuple | None = None
        spare: dict = field(default_factory=dict)

    plain, spare = zone_map(), zone_map((3, 4), ())
    earlier = codec.encode_map(plain)
    with monkeypatch.context() as later_release:
        later_release.setattr(codec, "VesselMap", LaterMap)
        later_release.setitem(codec._MAP_FACTS, "mark", codec._Conversion(list, tuple))
        later_release.setitem(codec._SEGMENT_SETS, "spare", "spare.")
        own = {each.name: getattr(plain, each.name) for each in fields(plain)}
        later = codec.encode_map(LaterMap(**own, mark=(1.5, 2), spare=spare.segments))
        old, new = codec.decode_map(earlier), codec.decode_map(later)
        assert codec.meaning([earlier]) == codec.meaning([codec.encode_map(LaterMap(**own))]) != codec.meaning([later])
    assert (old.mark, old.spare, new.mark) == (None, {}, (1.5, 2))
    assert facts(replace(new, segments=new.spare)) == facts(spare)
    assert facts(new) == facts(codec.decode_map(later)) == facts(plain)


def test_an_adjudication_that_was_begun_in_format_2_goes_on(version_2):
    with Study(version_2 / "study.avstudy") as study:
        assert [Adjudication(study, pair).choices for pair in disputes(study).values()] == [[], [False]]


@pytest.mark.parametrize(("key", "former"), [(1, 0), (0, 1)])
def test_an_old_cut_parts_a_segment_from_its_stored_parent_whichever_way_the_tree_now_runs(key, former):
    vessels = drawn(*(vessel(at, A, (30 + 90 * at, 200), (120 + 90 * at, 200)) for at in range(3)))
    own, steps = (vessels.segments[key],), [encode_map(vessels)]
    steps.append(encode_change(Change(CUT, own, own)))
    for number, parent in enumerate((former, None)):
        facts = json.loads(steps[number].facts)
        next(each for each in facts["segments"] if each["id"] == key)["parent"] = parent
        steps[number] = steps[number]._replace(facts=json.dumps(facts))
    assert trees_of(after_changes(*decode_steps(steps))).parents == {0: None, 1: None, 2: 1}


def test_a_round_that_was_begun_in_format_2_goes_on_with_its_model(version_2):
    with Study(version_2 / "study.avstudy") as study:
        study.database.rows("DELETE FROM models")  # as in a study that has sent no packet
        proposer, begun = study_proposer(study), study.readings.photos()
        new = study.photos.add("new", version_2 / "new.png")
        names = {photo: proposer_for(study, photo, proposer).model.name for photo in (*begun, new)}
    assert names == dict.fromkeys(begun, "9fc99068") | {new: shipped_model().name}


def test_an_earlier_reading_says_that_its_widths_are_old_and_is_measured_anew_for_a_change(version_2):
    with Study(version_2 / "study.avstudy") as study:
        maps = ((load_reading(study, each)[0], study.photos.get(each.key.photo)) for each in study.readings.all())
        stored, photo = next((each, photo) for each, photo in maps if measure_calibers(each).ratio)
    anew = comparable(stored, photo)
    methods = [measured_row(each, measure_calibers(each), Scale())["avr_method"] for each in (stored, anew)]
    assert methods == [3, 4]
    assert measure_calibers(anew).ratio.crae_px != measure_calibers(stored).ratio.crae_px
