import shutil
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from avviewer.analysis.model import shipped_model
from avviewer.editing.merging.differences import compare
from avviewer.editing.painting import Paint
from avviewer.editing.reshaping import Erase, Split
from avviewer.jobs.progress import quietly
from avviewer.photo.field import find_field
from avviewer.photo.read import hash_file, read_photo
from avviewer.study.codec import encode_map
from avviewer.study.models import ModelRecord
from avviewer.study.photos import PhotoRecord, Summary
from avviewer.study.readings import FIRST, REPEAT, ReadingKey
from avviewer.study.remarks import Remarks
from avviewer.study.settings import Assistance
from avviewer.study.study import Study
from avviewer.vessels.edits import Relabel
from avviewer.vessels.errors import UserError
from avviewer.vessels.label_image import flags_of
from avviewer.vessels.reading import State, ground_truth
from avviewer.vessels.segment import Label
from avviewer.workflows.review.review import Review
from avviewer.workflows.review.worklist import add_photo, entries, load_photo, study_proposer
from avviewer.workflows.rules.grading import Rules, enroll, rename_grader, set_rules, turns
from avviewer.workflows.rules.models import use_model
from avviewer.workflows.rules.truth import load_reading, standings
from avviewer.workflows.team.adjudication import Adjudication, disputes
from avviewer.workflows.team.packets import export_packet, merge_packet
from tests.analysis.test_editing import BUSY, TRUNK, A, V, edited, stroke
from tests.clinic import weak_model
from tests.conftest import start_review
from tests.drawn import SetEdges, facts, zone_map


def read_as(study, grader, *edits, state=State.ACCEPTED, vessels=BUSY):
    study.photos.store_proposal(1, "maker", encode_map(vessels), Summary())
    review = Review.open(study, ReadingKey(1, enroll(study, grader)), "maker")
    review.set_state(State.IN_PROGRESS)
    for edit in edits:
        review.apply(edit)
    review.set_state(state)
    return review


def test_a_second_grader_sees_nothing_of_the_first_not_even_through_a_retrained_model(study):
    review = start_review(study, zone_map())
    review.remark(review.remarks._replace(note="mine"))
    review.set_state(State.ACCEPTED)
    model = shipped_model()
    study.models.add(ModelRecord("weak", ""), weak_model().to_bytes())
    use_model(study, "weak")
    assert study_proposer(study).model.name != model.name

    study.settings.grader = enroll(study, "Bo")
    (entry,) = entries(study, "maker")
    assert (entry.state, entry.summary.avr, study_proposer(study).model.name) == (State.NEW, None, model.name)
    assert Review.open(study, entry.key, "maker").remarks.note == ""


def test_a_name_is_one_grader_however_it_is_typed(study):
    assert [enroll(study, name) for name in ("Ada  Lo", " ada lo", "Bo")] == ["Ada Lo", "Ada Lo", "Bo"]
    with pytest.raises(UserError, match="no other grader"):
        rename_grader(study, "bo")


@pytest.mark.parametrize(("assistance", "count"), [(Assistance.VESSELS, 12), (Assistance.NONE, 0)])
def test_an_unassisted_round_shows_no_label_and_no_avr(study, assistance, count):
    set_rules(study, Rules(True, assistance))
    review = start_review(study, zone_map())
    study.photos.store_proposal(1, "maker", encode_map(zone_map()), Summary(0.6, 0.3))
    assert [(each.label, each.artery_probability) for each in review.vessels.segments.values()] == [
        (Label.UNDECIDED, None)
    ] * count
    assert entries(study, "maker")[0].summary == Summary()
    review.apply(Relabel({key: (A, V)[key % 2] for key in range(count)}))
    review.set_state(State.ACCEPTED)
    assert review.calibers.ratio is None
    assert facts(Review.open(study, review.key, "maker").vessels) == facts(review.vessels)


@given(st.integers(3, 40), st.sampled_from([0.1, 0.25, 0.5]), st.text(max_size=3))
def test_the_chosen_share_comes_up_again_and_never_right_away(count, share, grader):
    photos = [PhotoRecord(key, f"hash {key}", *[None] * 12) for key in range(count)]
    order = [(photo.id, round_) for photo, round_ in turns(photos, Rules(True, repeat_share=share), grader, ())]
    assert Counter(round_ for _, round_ in order) == {FIRST: count, REPEAT: np.ceil(round(share * count, 6))}
    assert all(order.index((key, REPEAT)) > order.index((key, FIRST)) + 1 for key, round_ in order if round_ == REPEAT)


def test_a_repeat_bears_no_trace_of_the_first_reading(study):
    first = start_review(study, zone_map(), "telling-name")
    study.photos.describe([1], {"patient": "P1"})
    set_rules(study, Rules(True, repeat_share=0.5))
    first.apply(Relabel({0: V}))
    listed = entries(study, "maker")
    assert [(each.name, each.patient, each.state) for each in listed] == [
        ("Photo 1", "", State.IN_PROGRESS),
        ("Photo 2", "", State.NEW),
    ]
    assert facts(Review.open(study, listed[1].key, "maker").vessels) == facts(zone_map())


@pytest.fixture
def packet(study, tmp_path, fundus):
    exif = Image.Exif()
    exif[0x010E], exif[0x0112] = "Secret Patient", 6
    Image.fromarray(fundus[:300]).save(tmp_path / "secret.jpg", exif=exif)
    study.photos.describe([add_photo(study, tmp_path / "secret.jpg")], {"patient": "secret code"})
    read_as(study, "Secret Grader")
    assert export_packet(study, "Bo", tmp_path / "sent", quietly) == []
    return shutil.move(tmp_path / "sent", tmp_path / "elsewhere") / "packet.avstudy"


def test_a_packet_holds_the_pixels_and_nothing_that_names_anyone(study, packet, tmp_path):
    files = [path for path in packet.parent.rglob("*") if path.is_file()]
    assert not any(b"secret" in (path.name.encode() + path.read_bytes()).lower() for path in files)
    assert hash_file(tmp_path / "secret.jpg") in (packet.parent / "manifest.csv").read_text()
    with Study(packet) as theirs:
        assert (theirs.grader, theirs.readings.all(), study.grader) == ("Bo", [], "Secret Grader")
        inside = find_field(original := read_photo(tmp_path / "secret.jpg").rgb).mask(original.shape)
        assert np.array_equal(load_photo(theirs.photos.get(1))[inside], original[inside])


def test_merging_continues_unfinished_work_keeps_both_sides_of_a_conflict_and_repeats_harmlessly(study, packet):
    def work_and_merge(label, state):
        with Study(packet) as theirs:
            expected = facts(read_as(theirs, "Bo", Relabel({0: label}), state=state).vessels)
        merged, stored = merge_packet(study, packet, quietly), study.path.stat().st_size
        before = study.readings.all()
        assert merge_packet(study, packet, quietly).unchanged == 1
        assert (study.readings.all(), study.path.stat().st_size) == (before, stored)
        assert facts(load_reading(study, before[-1])[0]) == expected
        return merged.added, merged.updated, len(merged.problems), len(before)

    assert work_and_merge(V, State.IN_PROGRESS) == (1, 0, 0, 2)
    assert work_and_merge(Label.UNDECIDED, State.ACCEPTED) == (0, 1, 0, 2)
    assert work_and_merge(A, State.CHECKED) == (0, 0, 1, 3)
    assert len(standings(study)[1].ready) == 3


def test_merging_again_undoes_no_local_change_and_loses_no_note(study, packet):
    def note_and_merge(note):
        with Study(packet) as theirs:
            theirs.notebook.set_remarks(ReadingKey(1, "Bo"), Remarks(note))
        merge_packet(study, packet, quietly)
        return study.notebook.remarks(ReadingKey(1, "Bo")).note

    with Study(packet) as theirs:
        read_as(theirs, "Bo", Relabel({0: V}))
    note_and_merge("left eye")
    assert note_and_merge("right eye") == "left eye | right eye"
    Review.open(study, ReadingKey(1, "Bo"), "").set_state(State.IN_PROGRESS)
    merge_packet(study, packet, quietly)
    assert study.readings.find(ReadingKey(1, "Bo")).state is State.IN_PROGRESS


def test_a_review_whose_reading_was_replaced_does_not_pass_for_saved(study):
    review = start_review(study, zone_map())
    review.apply(Relabel({0: V}))
    study.readings.put(review.key, [encode_map(zone_map())], State.IN_PROGRESS, Summary())
    with pytest.raises(UserError, match="replaced"):
        review.set_state(State.ACCEPTED)


def test_a_repeat_alone_is_no_ground_truth(study):
    first = start_review(study, zone_map())
    Review.open(study, first.key._replace(round=REPEAT), "maker").set_state(State.ACCEPTED)
    assert standings(study) == {}


def test_the_reference_keeps_what_either_grader_vouched_for(study):
    study.photos.add("hash", study.path.with_name("photo.png"))
    for grader, key in (("Ada", 0), ("Bo", 1)):
        read_as(study, grader, Relabel({key: A}), state=State.CHECKED, vessels=zone_map())
    Adjudication(study, disputes(study)[1]).conclude("Lead")
    assert [each.id for each in ground_truth(*load_reading(study, standings(study)[1].reading))] == [0, 1]


def test_differences_are_labels_and_missing_vessels_but_not_edges():
    second = edited(
        TRUNK,
        SetEdges(125, frozenset({0})),
        Paint(stroke((60, 20), (60, 70)), V),
        Split(0, np.array([200, 100])),
        Relabel({2: V}),
    )
    comparison = compare(TRUNK, second)
    assert [each.labels for each in comparison.differences] == [(A, V), (Label.NOT_VESSEL, V)]
    assert np.array_equal(flags_of(comparison.resolved([False, False])), flags_of(TRUNK))
    assert flags_of(comparison.resolved([True, True]))[[100, 100, 40], [190, 210, 60]].tolist() == [1, 2, 2]
    assert compare(BUSY, BUSY).differences == []


def test_a_stretch_that_one_grader_erased_is_one_difference():
    comparison = compare(TRUNK, edited(TRUNK, Erase(stroke((200, 100), (299, 100), radius=9))))
    assert [each.labels for each in comparison.differences] == [(A, Label.NOT_VESSEL)]
    assert flags_of(comparison.resolved([True]))[100, [180, 210]].tolist() == [1, 0]


@pytest.mark.parametrize("drawn_by_second", [False, True])
def test_a_vessel_across_another_is_one_difference_and_its_crossing_follows_the_answer(drawn_by_second):
    thick = edited(TRUNK, Paint(stroke((100, 100), (200, 100), radius=10), A))
    crossed = edited(thick, Paint(stroke((150, 30), (150, 170)), V))
    comparison = compare(thick, crossed) if drawn_by_second else compare(crossed, thick)
    assert [set(each.labels) for each in comparison.differences] == [{V, Label.NOT_VESSEL}]
    assert np.array_equal(flags_of(comparison.resolved([drawn_by_second])), flags_of(crossed))
    assert np.array_equal(flags_of(comparison.resolved([not drawn_by_second])), flags_of(thick))


def test_a_stretch_that_is_taken_from_the_second_reading_leaves_no_gap():
    broken = edited(TRUNK, Erase(stroke((140, 100), (160, 100), radius=9)))
    assert flags_of(compare(broken, TRUNK).resolved([True]))[100, 120:180].all()


def test_the_reference_stands_until_a_reading_changes_or_a_third_arrives(study):
    study.photos.add("hash", study.path.with_name("photo.png"))
    first = read_as(study, "Ada", vessels=TRUNK)
    read_as(study, "Bo", Relabel({0: V}), state=State.IN_PROGRESS)
    assert standings(study)[1].reading.key == first.key
    read_as(study, "Cy", Relabel({0: V}), vessels=TRUNK)
    assert standings(study)[1].reading is None

    Adjudication(study, disputes(study)[1]).choose(second=True)
    resumed = Adjudication(study, disputes(study)[1])
    assert resumed.current is None
    resumed.conclude("Lead")
    assert load_reading(study, standings(study)[1].reading)[0].segments[0].label is V
    assert facts(Review.open(study, first.key, "maker").vessels) == facts(TRUNK)

    read_as(study, "Ada", Relabel({0: Label.UNDECIDED}))
    assert [each.key.grader for each in disputes(study)[1]] == ["Lead", "Ada"]
