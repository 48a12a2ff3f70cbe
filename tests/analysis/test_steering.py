from dataclasses import replace

import numpy as np
import pytest

from avviewer.editing.painting import Paint
from avviewer.editing.reshaping import Erase, Merge, Split
from avviewer.editing.zone.answers import Reply, answers_to, in_words
from avviewer.editing.zone.forks import MeasureFork, Part, fork_of
from avviewer.editing.zone.options import options_for
from avviewer.editing.zone.steering import Count, Dismiss, ExcludeVessel, LabelVessel, MeasureAt, distances_from
from avviewer.measure.calibers.avr import measure_calibers
from avviewer.measure.calibers.check_next import questions_for_avr
from avviewer.measure.calibers.profile import vessel_profile
from avviewer.vessels.edits import Relabel
from avviewer.vessels.segment import Concern, Counting, Label, Provenance
from avviewer.workflows.review.open_points import cannot_be_settled, left_out, misses_zone, vouched_by
from tests.analysis.test_editing import edited, stroke
from tests.analysis.test_measure import avr, changed, eye, forked, vessel_with, with_widths
from tests.drawn import ARTERIES, facts, radial, zone_map

A, V = Label.ARTERY, Label.VEIN
SURE = {"provenance": Provenance.CONFIRMED}


def along(radius, angle=5.5):
    return 300 + radius * np.array([np.cos(angle), np.sin(angle)])


def at_fork(vessels, part, key=20):
    def fork(vessels):
        found = measure_calibers(vessels).vessels
        return fork_of(next(each for each in found if each.course.segments[0].id == key), found)

    result = edited(vessels, MeasureFork(fork(vessels), part))
    assert fork(result).measured is part
    return result


def first_question(vessels):
    return questions_for_avr(vessels, measure_calibers(vessels))[0]


def answered(vessels, kind):
    (answer,) = (each for each in answers_to(first_question(vessels), vessels) if each.kind is kind)
    return edited(vessels, answer.edit)


@pytest.mark.parametrize("radius", [104, 124, 146])
def test_a_fork_is_measured_by_its_trunk_or_its_branches_and_back(radius):
    vessels = forked(radius)
    for key, near_fork in ((20, slice(-5, None)), (21, slice(5))):
        widths = vessels.segments[key].shape.widths.copy()
        widths[near_fork] = np.nan
        vessels = vessels.updated([with_widths(vessels.segments[key], widths)])
    trunk = at_fork(vessels, Part.TRUNK)
    assert avr(trunk) == pytest.approx(avr(eye(arteries=(120, *ARTERIES))))
    branches = at_fork(trunk, Part.BRANCHES, key=22)
    assert avr(branches) == pytest.approx(avr(eye(arteries=(90, 72, *ARTERIES))))
    assert facts(at_fork(branches, Part.BOTH)) == facts(vessels)


def test_the_trunk_leaves_out_the_branches_of_its_branches_whatever_their_links():
    twigs = [radial(23, A, 8, 5.55, (136, 190)), radial(24, A, 7.9, 5.59, (136, 190))]
    vessels = forked(112).updated([radial(22, A, 8, 5.55, (112, 136)), *twigs])
    assert avr(at_fork(vessels, Part.TRUNK)) == pytest.approx(avr(eye(arteries=(120, *ARTERIES))))


@pytest.mark.parametrize(
    "vessels",
    [
        eye(radial(20, A, 3, 5.5)),
        eye(radial(20, A, 12, 5.5, (50, 90))),
        eye(radial(20, Label.NOT_VESSEL, 12, 5.5)),
        eye(radial(20, Label.UNDECIDED, 12, 5.5)),
        eye(with_widths(radial(20, A, 13, 5.5, (110, 120)), np.nan)),
        eye(radial(20, A, 12, 5.5, excluded=frozenset(range(66)))),
    ],
)
def test_one_action_overrules_each_omission(vessels):
    assert not (vessel := vessel_with(vessels, 20)).counted
    assert vessel_with(edited(vessels, options_for(vessel)[0].edit), 20).counted


def test_measuring_at_a_spot_and_counting_always_each_have_a_way_back():
    vessels = eye(with_widths(radial(20, A, 4, 5.5), np.linspace(5, 2.4, 66)))
    steered = edited(vessels, MeasureAt.spot(vessel_with(vessels, 20), vessels, along(110)))
    steered = edited(steered, Count(vessel_with(steered, 20), Counting.ALWAYS))
    assert (vessel_with(steered, 20).width, vessel_with(steered, 20).counted) == (pytest.approx(4), True)
    assert not vessel_with(edited(steered, ExcludeVessel(vessel_with(steered, 20))), 20).counted
    _, *back = options_for(vessel_with(steered, 20))
    assert facts(edited(steered, *(each.edit for each in back))) == facts(vessels)


@pytest.mark.parametrize(
    "vessels",
    [
        eye(radial(20, V, 15, 5.5, (50, 104), artery_probability=0.001)),
        eye(radial(20, V, 15, 5.5, (104, 190), artery_probability=0.001)),
        eye(with_widths(radial(20, V, 16, 5.5, artery_probability=0.001), np.nan)),
        eye(with_widths(radial(20, V, 15, 5.5, artery_probability=0.001), np.where(np.arange(66) < 32, 19, 11))),
        eye(radial(20, A, 17, 5.5, **SURE)),
        zone_map(),
    ],
)
def test_each_answer_ends_its_question_and_vouches_for_no_label(vessels):
    question = first_question(vessels)
    assert (question.concern is not Concern.LABEL, in_words(question)[-1]) == (True, "?")
    for answer in (each for each in answers_to(question, vessels) if each.edit):
        after = edited(vessels, answer.edit)
        assert question.concern not in [each.concern for each in questions_for_avr(after, measure_calibers(after))]
        if answer.kind is not Reply.NOT_A_VESSEL:
            assert [each.vouched for each in after.segments.values()] == [
                each.vouched for each in vessels.segments.values()
            ]


def test_not_a_vessel_spares_the_stem_and_the_branches():
    stem, sibling = radial(20, V, 13, 5.5, (50, 90), **SURE), radial(22, V, 8, 5.56, (90, 190), **SURE)
    asked, branch = (
        radial(21, V, 13, 5.5, (90, 204), artery_probability=0.45),
        radial(23, V, 5, 5.5, (204, 250)),
    )
    after = answered(eye(stem, asked, sibling, branch), Reply.NOT_A_VESSEL)
    assert [after.segments[key].label for key in (20, 21, 22, 23)] == [V, Label.NOT_VESSEL, V, V]


def test_asking_stops_when_only_what_cannot_be_told_is_left():
    vessels = changed(eye(), 6, artery_probability=0.4)
    assert not cannot_be_settled(measure_calibers(vessels))
    assert cannot_be_settled(measure_calibers(after := answered(vessels, Reply.CANNOT_TELL)))
    assert not cannot_be_settled(measure_calibers(changed(after, 7, artery_probability=0.45)))


def test_a_graders_own_vessel_that_does_not_count_is_pointed_out():
    def remarks(vessels, edit):
        change = edit.change(vessels)
        calibers = measure_calibers(vessels := change.applied_to(vessels))
        vessel = left_out(calibers, vouched_by(change))
        return vessel and vessel.name, misses_zone(vessels, calibers, vouched_by(change))

    assert remarks(eye(radial(20, A, 3, 5.5)), Relabel({20: A})) == ("A7", False)
    assert remarks(eye(), Paint(stroke(along(40), along(70)), V)) == (None, True)
    assert remarks(eye(), Relabel({0: A})) == (None, False)


def test_steering_follows_a_split_and_a_merge_and_never_counts_a_broken_vessel_twice():
    steered = {"pinned": frozenset({5, 50}), "counting": Counting.ALWAYS, "dismissed": frozenset({Concern.FUSED})}
    vessels = eye(radial(20, A, 12, 5.5, **steered))
    halves = edited(vessels, Split(20, along(100)))
    assert [halves.segments[key].pinned for key in (20, 21)] == [{5}, {30}]
    merged = edited(halves, Merge(20, 21)).segments[20]
    assert replace(merged, shape=vessels.segments[20].shape, pinned=steered["pinned"]) == vessels.segments[20]
    assert np.array_equal(
        merged.shape.centerline[sorted(merged.pinned)], vessels.segments[20].shape.centerline[[5, 50]]
    )
    broken = edited(vessels, Erase(stroke(along(110), along(112))))
    assert [each.counting for each in broken.segments.values()].count(Counting.ALWAYS) == 1


@pytest.mark.parametrize(
    "edit", [Erase(stroke(along(50), along(52))), Paint(stroke(along(104), along(116), radius=7), V)]
)
def test_redrawing_a_vessel_brings_its_question_back(edit):
    vessels = eye(radial(20, V, 15, 5.5, (50, 104), **SURE))
    dismissed = edited(vessels, Dismiss(vessel_with(vessels, 20), Concern.BREAKS_OFF))
    assert measure_calibers(dismissed).settled
    assert first_question(edited(dismissed, edit)).concern is Concern.BREAKS_OFF


@pytest.mark.parametrize("rank", [0, 1])
@pytest.mark.parametrize("choice", range(6))
def test_steering_one_of_two_vessels_that_share_a_segment_leaves_the_other_alone(rank, choice):
    def state(vessels, angle):
        (found,) = (
            each
            for each in measure_calibers(vessels).vessels
            if distances_from(each, vessels, along(120, angle)).min() < 1
        )
        dismissed = [each.dismissed for each in found.segments]
        return found, (round(found.width, 1), found.label, found.counting, found.counted, dismissed)

    angles = (5.5, 5.8)
    halves = eye(radial(20, A, 12, angles[0], (10, 190)), radial(21, A, 11, angles[1], (12, 190)))
    vessels = edited(halves, Merge(20, 21))
    vessel, before = state(vessels, angles[rank])
    edit = [
        ExcludeVessel(vessel),
        Count(vessel, Counting.ALWAYS),
        Dismiss(vessel, Concern.FUSED),
        LabelVessel(vessel, (20,), V),
        LabelVessel(vessel, (20,), Label.NOT_VESSEL),
        vessel_profile(np.zeros((600, 600, 3), np.uint8), vessels, vessel).moving(1, 9),
    ][choice]
    after = edited(vessels, edit)
    assert state(after, angles[rank])[1] != before
    assert state(after, angles[1 - rank])[1] == state(vessels, angles[1 - rank])[1]
