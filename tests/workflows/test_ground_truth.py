from dataclasses import replace
from itertools import product

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from avviewer.jobs.progress import quietly
from avviewer.measure.calibers.zone import Zone
from avviewer.study.photos import Summary
from avviewer.study.settings import Assistance
from avviewer.study.study import Study
from avviewer.vessels.edits import Exclude, Overrule, Relabel
from avviewer.vessels.reading import State, ground_truth
from avviewer.workflows.exchange.export import export_study
from avviewer.workflows.learning.sources import study_material
from avviewer.workflows.review.review import summarize
from avviewer.workflows.review.worklist import entries, mend_summary
from avviewer.workflows.rules.grading import Rules, set_rules, study_rules
from avviewer.workflows.rules.models import proposer_in_use
from avviewer.workflows.rules.truth import load_reading, standings
from avviewer.workflows.team.adjudication import Adjudication, disputes
from tests.analysis.test_editing import A, V
from tests.command_line import table
from tests.drawn import radial, zone_map
from tests.workflows.test_graders import read_as

OUTSIDE_THE_ZONE = 12
PROPOSAL = zone_map(extra=[radial(OUTSIDE_THE_ZONE, A, 5, 5.8, (200, 280), artery_probability=0.9)])
BLURRED = replace(PROPOSAL, flaw="The photo is too blurred.")
FLIP = Relabel({0: V})
GRADABLE = (State.UNSETTLED, State.CHECKED, State.ACCEPTED)


@pytest.fixture(autouse=True)
def photo(study):
    study.photos.add("hash", study.path.with_name("photo.png"))


def read(study, grader, state, *edits, vessels=PROPOSAL):
    return read_as(study, grader, *edits, state=state, vessels=vessels)


def adjudicate(study, second):
    case = Adjudication(study, disputes(study)[1])
    case.choose_all(second)
    case.conclude("Lead")
    return standings(study)[1]


@pytest.mark.parametrize(("flipping", "untouched"), list(product(GRADABLE, repeat=2)))
def test_a_flip_against_the_untouched_proposal_goes_to_adjudication(study, flipping, untouched):
    read(study, "Ada", flipping, FLIP)
    read(study, "Bo", untouched)
    standing = standings(study)[1]
    assert (standing.reading, standing.graders, standing.state_in("B")) == (None, [], "unsettled")
    settled = adjudicate(study, second=False)
    vessels, state = load_reading(study, settled.reading)
    assert (vessels.segments[0].label, state) == (V, max(flipping, untouched, key=GRADABLE.index))
    assert "Bo" not in settled.graders
    assert not disputes(study)


@pytest.mark.parametrize(("state", "ungradable_wins"), list(product(GRADABLE, (False, True))))
def test_ungradable_against_any_other_verdict_is_settled_either_way(study, state, ungradable_wins):
    read(study, "Ada", State.IN_PROGRESS, FLIP).mark_ungradable("Cataract")
    read(study, "Bo", state)
    case = Adjudication(study, disputes(study)[1])
    assert [case.opinion(side) for side in (False, True)] == ["ungradable (Cataract)", "gradable"]
    settled = adjudicate(study, second=not ungradable_wins)
    reason = study.notebook.remarks(settled.reading.key).reason
    if ungradable_wins:
        assert (settled.reading.state, reason, settled.graders) == (State.UNGRADABLE, "Cataract", ["Ada", "Lead"])
    else:
        assert (settled.reading.state, reason, settled.graders) == (state, "", ["Bo", "Lead"])
        assert load_reading(study, settled.reading)[0].segments[0].label is A


def test_a_later_ungradable_reopens_a_reference(study):
    read(study, "Ada", State.ACCEPTED, FLIP)
    read(study, "Bo", State.ACCEPTED)
    adjudicate(study, second=True)
    read(study, "Cy", State.UNGRADABLE)
    assert [each.key.grader for each in disputes(study)[1]] == ["Lead", "Cy"]


def test_readings_that_agree_stand_under_the_names_of_those_who_vouched_for_all_of_it(study):
    read(study, "Ada", State.CHECKED, Relabel({0: A}))
    read(study, "Bo", State.ACCEPTED)
    read(study, "Cy", State.ACCEPTED)
    read(study, "Dee", State.IN_PROGRESS, FLIP)
    assert (standings(study)[1].graders, disputes(study)) == (["Bo", "Cy"], {})


@pytest.mark.parametrize("confirmed", [False, True])
def test_outside_the_zone_a_checked_reading_contradicts_only_where_its_grader_had_a_hand(study, confirmed):
    read(study, "Ada", State.ACCEPTED, Relabel({OUTSIDE_THE_ZONE: V}))
    read(study, "Bo", State.CHECKED, Relabel({OUTSIDE_THE_ZONE if confirmed else 0: A}))
    assert standings(study)[1].graders == ([] if confirmed else ["Ada"])


def test_equal_labels_with_another_avr_are_a_contradiction(study):
    read(study, "Ada", State.ACCEPTED)
    excluding = read(study, "Bo", State.CHECKED, Exclude({0: frozenset(range(66)), 1: frozenset(range(66))}))
    assert adjudicate(study, second=True).reading.summary.avr == excluding.calibers.ratio.avr


# How a grader finishes, whether they flip a vessel, and whether they win their adjudication.
READING = st.tuples(st.sampled_from([*GRADABLE, State.UNGRADABLE]), st.booleans(), st.booleans())


@settings(max_examples=8, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(READING, min_size=2, max_size=3))
def test_any_finished_readings_can_be_settled_and_none_is_overridden_unasked(tmp_path_factory, readings):
    with Study(tmp_path_factory.mktemp("study") / "study.avstudy", create=True) as study:
        study.photos.add("hash", study.path.with_name("photo.png"))
        for number, (state, flips, _) in enumerate(readings):
            read(study, f"Grader {number}", state, *([FLIP] if flips else []))
        opinions = {None if state is State.UNGRADABLE else flips for state, flips, _ in readings}
        assert bool(disputes(study)) == (len(opinions) > 1)
        for *_, second in readings[1:]:
            if disputes(study):
                adjudicate(study, second)
        assert standings(study)[1].reading is not None


def test_a_photo_is_no_ground_truth_before_it_has_the_readings_that_the_round_asks_for(study):
    assert study_rules(study).readings_needed == 1
    set_rules(study, Rules(True, readings_needed=2))
    read(study, "Ada", State.ACCEPTED)
    read(study, "Bo", State.IN_PROGRESS)
    set_rules(study, replace(study_rules(study), in_round=False))
    waiting = standings(study)[1]
    assert (waiting.reading, waiting.gradable, waiting.state_in("B")) == (None, False, "awaiting readings")
    assert waiting.problem == "It needs finished readings by 2 graders, and has 1."
    assert study_material(study, proposer_in_use(study)).sources == []
    read(study, "Bo", State.ACCEPTED)
    assert standings(study)[1].graders == ["Ada", "Bo"]
    assert len(study_material(study, proposer_in_use(study)).sources) == 1


@pytest.mark.parametrize(("state", "in_zone_c"), [(State.CHECKED, "checked in zone B"), (State.ACCEPTED, "accepted")])
def test_the_values_of_a_zone_that_nobody_saw_are_not_checked(study, state, in_zone_c):
    review = read(study, "Ada", state)
    review.measure_in(Zone.C)
    assert [standings(study)[1].state_in(zone) for zone in Zone] == [state, in_zone_c]
    assert review.state_as_shown == in_zone_c
    review.set_state(State.IN_PROGRESS)
    review.set_state(state)
    assert standings(study)[1].state_in(Zone.C) == state


@pytest.mark.parametrize(("state", "edits"), [(State.ACCEPTED, []), (State.CHECKED, [Overrule(), Relabel({0: A})])])
def test_an_overruled_refusal_is_measured_trained_on_and_recorded_also_in_a_reference(study, state, edits):
    read(study, "Ada", state, *edits, vessels=BLURRED)
    alone = standings(study)[1]
    assert entries(study, "maker")[0].avr == summarize(PROPOSAL).avr
    assert len(study_material(study, proposer_in_use(study)).sources) == 1
    read(study, "Bo", State.CHECKED, vessels=BLURRED)
    for standing in (alone, adjudicate(study, second=False)):
        vessels, _ = load_reading(study, standing.reading)
        assert (standing.gradable, vessels.flaw, vessels.overruled) == (True, "", BLURRED.flaw)
        assert ground_truth(vessels, state)


def test_a_refusal_that_stands_leaves_no_ground_truth(study):
    review = read(study, "Ada", State.IN_PROGRESS, Overrule(), vessels=BLURRED)
    review.undo()
    review.apply(FLIP)
    review.set_state(State.CHECKED)
    assert (review.vessels.overruled, standings(study)[1].gradable) == ("", False)
    assert ground_truth(review.vessels, review.state) == []


def test_an_unassisted_reading_has_its_avr_once_the_round_is_over(study):
    set_rules(study, Rules(True, Assistance.VESSELS))
    review = read(study, "Ada", State.ACCEPTED, Relabel({key: each.label for key, each in PROPOSAL.segments.items()}))
    assert (review.calibers.ratio, entries(study, "maker")[0].summary) == (None, Summary())
    set_rules(study, Rules())
    assert entries(study, "maker")[0].avr == summarize(PROPOSAL).avr


@pytest.mark.parametrize(("vessels", "stored"), [(PROPOSAL, Summary()), (BLURRED, Summary(flawed=True))])
def test_a_summary_that_format_1_left_without_its_avr_is_mended_and_the_reading_stays(study, vessels, stored):
    key = read(study, "Ada", State.ACCEPTED, vessels=vessels).key
    study.readings.set_summary(before := study.readings.find(key), stored)
    assert entries(study, "maker")[0].summary is None
    mend_summary(study, key)
    assert (entries(study, "maker")[0].avr, study.readings.find(key)) == (summarize(PROPOSAL).avr, before)


def test_the_export_says_what_was_overruled_and_which_zone_was_checked(study, tmp_path):
    read(study, "Ada", State.CHECKED, Overrule(), vessels=BLURRED)
    study.settings.zone = Zone.C
    export_study(study, tmp_path / "out", quietly)
    (row,) = table(tmp_path / "out/results.csv")
    assert (row["state"], row["status"], row["overruled"]) == ("checked in zone B", "overruled", BLURRED.flaw)


def test_of_three_graders_adjudication_opens_on_two_who_disagree(study):
    read(study, "Ada", State.CHECKED)
    read(study, "Bo", State.ACCEPTED)
    read(study, "Cy", State.ACCEPTED, FLIP)
    assert [each.key.grader for each in disputes(study)[1]] == ["Ada", "Cy"]
