from dataclasses import replace
from itertools import repeat

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from avviewer.analysis.matching import match_photo
from avviewer.analysis.model import shipped_model, shipped_network
from avviewer.analysis.propose import Proposer
from avviewer.classify.gate import MOST_JUDGES, Decision, JudgedPhoto, Trial
from avviewer.classify.mistakes import Mistakes, Yardstick
from avviewer.editing.reshaping import Erase
from avviewer.editing.shaping import widening
from avviewer.network.training.examples import Layer, reading_example
from avviewer.photo.field import find_field
from avviewer.study.models import ModelRecord
from avviewer.vessels.change import after_changes
from avviewer.vessels.edits import Overrule, Relabel
from avviewer.vessels.label_image import ARTERY, UNDECIDED, VEIN, flags_of, label_image
from avviewer.vessels.reading import State
from avviewer.vessels.segment import Label
from avviewer.vessels.strokes import Stroke
from avviewer.vessels.truth import CORRECTED, Truth
from avviewer.workflows.learning.sources import study_material
from avviewer.workflows.review.orders import by_training_value
from avviewer.workflows.review.worklist import entries
from tests.clinic import weak_model
from tests.conftest import start_review
from tests.drawn import SetEdges, zone_map


def trial(gains, patients=range(99), swapped=0.1):
    """`gains` are shares of the wrong area."""
    after = map(Mistakes, 0.5 * (1 - np.array(gains)), np.broadcast_to(swapped, len(gains)))
    return Trial(dict(enumerate(map(JudgedPhoto, patients, repeat(Mistakes(0.5, 0.1)), after))))


def test_a_large_steady_gain_passes_on_two_patients_and_is_told_in_a_plain_sentence():
    steady = trial([0.16, 0.2], swapped=0.09)
    assert steady.decision is Decision.TAKES_OVER
    assert "the wrongly drawn area fell by 18%, and swapped labels went from 10.0% to 9.0%" in steady.sentence


@pytest.mark.parametrize(
    "doubtful",
    [trial([0.5, -0.05, -0.04]), trial([0.2, 0.2], patients="aa"), trial([0.05, 0.05]), trial([0.2] * 9, swapped=0.11)],
)
def test_luck_one_patient_a_small_gain_on_few_or_more_swaps_do_not_pass(doubtful):
    assert doubtful.decision is Decision.ON_TRIAL


@pytest.mark.parametrize("gains", [[-0.1, -0.12], [0.01] * 20, [0.029] * MOST_JUDGES])
def test_a_loss_or_a_gain_too_small_to_matter_is_turned_down(gains):
    assert trial(gains).decision is Decision.TURNED_DOWN


@given(st.lists(st.floats(-0.5, 0.5), min_size=1, max_size=8))
def test_a_model_that_is_no_better_on_average_never_passes(gains):
    assert trial(np.array(gains) - max(np.mean(gains), 0)).decision is not Decision.TAKES_OVER


@pytest.mark.parametrize(("gain", "patients", "least", "most"), [(-0.005, MOST_JUDGES, 0, 0.05), (0.1, 10, 0.9, 1)])
def test_with_a_look_after_every_patient_a_real_gain_gets_through_and_luck_seldom(gain, patients, least, most):
    random, passed = np.random.default_rng(0), []
    for _ in range(150):
        gains, swapped = random.normal(gain, 0.06, patients), random.normal(0.1 * (1 - gain), 0.02, patients)
        decisions = (trial(gains[:count], swapped=swapped[:count]).decision for count in range(1, patients + 1))
        passed.append(next((each for each in decisions if each is not Decision.ON_TRIAL), None) is Decision.TAKES_OVER)
    assert least <= np.mean(passed) <= most


def test_against_an_experts_map_the_wrong_area_is_two_minus_both_dices():
    drawn, proposed = np.zeros((2, 10, 10), np.uint8)
    drawn[:2], drawn[5:7], drawn[9] = ARTERY, VEIN, UNDECIDED
    proposed[:1], proposed[5], proposed[6], proposed[9] = ARTERY, VEIN, ARTERY, VEIN
    mistakes = Yardstick(Truth.of_label_map(drawn, False, None), 10).mistakes(proposed)
    assert mistakes == pytest.approx((2 - 1 / 2 - 2 / 3, 1 / 3))


def test_a_proposals_own_edges_count_against_no_other_model_but_a_dragged_width_does(proposal):
    def area(changes, vessels):
        truth = Truth.of_reading(after_changes(proposal, changes), State.ACCEPTED, changes)
        return Yardstick(truth, 800).mistakes(flags_of(vessels)).area

    longest = max(proposal.segments.values(), key=lambda segment: segment.shape.length)
    wider = widening(longest, [], None, longest.shape.width + 2).change(proposal)
    assert area([], wider.applied_to(proposal)) < area([wider], proposal) / 10
    assert area([wider], wider.applied_to(proposal)) == 0


@pytest.fixture(scope="module")
def evidence(fundus):
    return shipped_network()(fundus, find_field(fundus))


def corrected(proposal, labels):
    longest = sorted(proposal.segments.values(), key=lambda segment: -segment.shape.length)
    edit = Relabel(
        {segment.id: label or segment.label.opposite for segment, label in zip(longest, labels, strict=False)}
    )
    return edit.change(proposal).applied_to(proposal), longest


def test_a_correction_counts_fully_and_weighs_more_and_an_untouched_label_counts_less(fundus, proposal, evidence):
    vessels, longest = corrected(proposal, [None])
    field = find_field(fundus)
    matches = {
        state: match_photo(fundus, field, evidence, Truth.of_reading(vessels, state))
        for state in (State.ACCEPTED, State.CHECKED)
    }
    flags, truths = (
        flags_of(proposal),
        [Truth.of_reading(vessels, each) for each in matches],
    )
    own, other = (
        [Yardstick(each, 800).mistakes(drawn).swapped for each in truths]
        for drawn in (flags, np.uint8([0, 2, 1, 3])[flags])
    )
    assert own[0] == own[1] > 0
    assert other[0] == pytest.approx(1.5 * other[1])
    (only,) = matches[State.CHECKED].samples.is_artery
    assert only == (longest[0].label is Label.VEIN)
    weights = np.sort(matches[State.ACCEPTED].samples.weights)
    assert weights[-1] >= 4 * weights[-2]


def test_the_network_is_held_to_what_it_said_where_nobody_vouched(fundus, proposal, evidence):
    vessels, longest = corrected(proposal, [None, Label.NOT_VESSEL])
    example = reading_example(fundus, Truth.of_reading(vessels, State.CHECKED), evidence)
    flipped, rejected = (
        evidence.frame.cut(label_image(proposal.size, [each]).clip(0, 1) * 255, 2) > 200 for each in longest[:2]
    )
    classes, vessel = example.layers[Layer.ARTERY_ONLY :], example.layers[Layer.VESSEL]
    assert np.count_nonzero(classes.max(0) > 127) < 3 * flipped.sum() < np.count_nonzero(classes.any(0))
    assert (flipped | rejected)[tuple(np.rint(2 * example.spots).astype(int).T[::-1])].mean() > 0.6
    assert classes[int(longest[0].label is Label.ARTERY)][flipped].min() > 127
    assert np.median(vessel[rejected]) == 0
    unknown = example.layers[Layer.KNOWN] == 0
    assert unknown.mean() > 0.97
    assert np.array_equal(vessel[unknown], evidence.probability[unknown])


def test_what_was_erased_counts_as_corrected_and_moved_edges_as_the_graders_own(proposal):
    longest = max(proposal.segments.values(), key=lambda segment: segment.shape.length)
    changes = [Erase(Stroke(longest.shape.centerline, longest.shape.widths)).change(proposal)]
    erased = changes[0].applied_to(proposal)
    changes.append(SetEdges(80).change(erased))
    first = Truth.of_reading(erased, State.ACCEPTED, changes[:1])
    second = Truth.of_reading(changes[1].applied_to(erased), State.ACCEPTED, changes)
    assert (first.own_edges, second.own_edges) == (False, True)
    for truth in (first, second):
        assert np.mean(truth.marks.ravel()[longest.shape.pixels] == CORRECTED) > 0.8
        assert np.count_nonzero(truth.marks) < 0.2 * np.count_nonzero(truth.shown)


def test_vessels_that_a_map_of_the_trunks_leaves_out_are_not_background(fundus, proposal, evidence):
    segments = sorted(proposal.segments.values(), key=lambda segment: segment.shape.width)
    thin, wide = (label_image(proposal.size, half) for half in (segments[:120], segments[120:]))
    example = reading_example(fundus, Truth.of_label_map(wide, False, None), evidence)
    assert np.median(example.layers[Layer.VESSEL][evidence.frame.cut(thin.clip(0, 1) * 255, 2) > 200]) > 100


def test_the_other_eye_of_a_patient_whom_an_ancestor_learned_from_cannot_judge(study):
    for name, patient in (("left", "P1"), ("right", "P1"), ("other", "P2"), ("unfinished", "P3")):
        review = start_review(study, zone_map(), name)
        review.set_state(State.IN_PROGRESS if name == "unfinished" else State.ACCEPTED)
        study.photos.describe([review.key.photo], {"patient": patient})
    study.models.add(ModelRecord("first", ""), b"", ["left"])
    study.models.add(ModelRecord(weak_model().name, "", parent="first"), b"")
    assert [source.hash for source in study_material(study, Proposer(weak_model())).sources if source.can_judge] == [
        "other"
    ]


def test_a_photo_that_was_passed_over_as_ungradable_is_trained_on_only_once_that_is_overruled(study):
    review = start_review(study, replace(zone_map(), flaw="Too dark."))
    review.set_state(State.IN_PROGRESS)
    assert study_material(study, Proposer(shipped_model())).sources == []
    review.apply(Overrule())
    assert len(study_material(study, Proposer(shipped_model())).sources) == 1


def test_the_photo_to_label_next_is_the_most_doubtful_of_a_patient_not_yet_read(study):
    for name, patient, doubt in (
        ("read", "A", 0.5),
        ("a", "A", 0.4),
        ("b1", "B", 0.2),
        ("b2", "B", 0.3),
        ("c", "", 0.1),
    ):
        review = start_review(study, zone_map(), name)
        study.photos.describe([review.key.photo], {"patient": patient})
        study.database.rows("UPDATE proposals SET doubt = ? WHERE photo = ?", doubt, review.key.photo)
        if name == "read":
            review.set_state(State.ACCEPTED)
    assert [entry.photo.hash for entry in by_training_value(entries(study, "maker"))] == ["b2", "c", "a", "b1", "read"]
