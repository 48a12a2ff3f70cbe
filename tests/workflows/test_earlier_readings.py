from dataclasses import replace

import pytest

from avviewer.jobs.progress import quietly
from avviewer.study.readings import REPEAT
from avviewer.study.settings import Assistance
from avviewer.vessels.edits import PlaceDisc, Relabel
from avviewer.vessels.label_image import UNREVIEWED
from avviewer.vessels.reading import State, ground_truth, truth_image
from avviewer.vessels.segment import Label
from avviewer.workflows.exchange.export import Contents, export_study
from avviewer.workflows.review.disputes import disputes, origin, questions, why_asked
from avviewer.workflows.review.review import Review
from avviewer.workflows.review.worklist import entries, study_proposer, summarize_proposal
from avviewer.workflows.rules.earlier import EarlierReadings, align_ahead
from avviewer.workflows.rules.grading import Rules, enroll, set_rules
from tests.visits import SHIFT, moved, propose


def add(study, vessels, visit, **details):
    return propose(study, study.photos.add(visit, study.path.with_name(f"{visit}.png")), vessels, visit, **details)


def opened(study, key):
    return Review.open(study, key, study_proposer(study).maker)


@pytest.fixture
def corrected(study, proposal):
    """A finished first visit, and the segments of its widest artery, now a vein, and of a vein, now rejected."""
    review = opened(study, add(study, proposal, "visit 9"))
    artery, vein = (review.calibers.of(label)[0] for label in (Label.ARTERY, Label.VEIN))
    swapped, rejected = [each.id for each in artery.segments], max(vein.segments, key=lambda s: s.shape.length).id
    review.apply(Relabel(dict.fromkeys(swapped, Label.VEIN) | {rejected: Label.NOT_VESSEL}))
    review.apply(PlaceDisc(replace(proposal.disc, diameter=1.1 * proposal.disc.diameter, vouched=True)))
    review.set_state(State.CHECKED)
    return review, max(swapped, key=lambda key: proposal.segments[key].shape.length), rejected


def test_a_later_photo_is_proposed_with_the_corrections_and_none_is_ground_truth(study, proposal, corrected):
    first, swapped, rejected = corrected
    later = opened(study, add(study, moved(proposal), "visit 10"))
    segments, disc, before = later.vessels.segments, later.vessels.disc, first.vessels.disc
    assert (segments[swapped].label, segments[rejected].label) == (Label.VEIN, Label.NOT_VESSEL)
    assert (disc.x - before.x, disc.y - before.y, disc.diameter) == pytest.approx((*SHIFT, before.diameter), abs=0.5)
    assert not disc.vouched
    assert origin(later).startswith("Labels and disc are proposed from the reading of visit 9.")
    asked = {key: why_asked(later, each) for each in questions(later)[: len(disputes(later))] for key in each.shown}
    assert asked[swapped] == "The earlier reading has a vein here, and the model now sees an artery. "
    assert "rejected" in asked[rejected]

    later.set_state(State.CHECKED)
    assert ground_truth(later.vessels, later.state) == []
    assert (truth_image(later.vessels, later.state).flat[segments[rejected].shape.pixels] == UNREVIEWED).all()
    assert study.reading_facts.shared(study.readings.find(later.key).id).keys() == {"finished at"}
    assert study.photo_facts.shared(later.key.photo) == {}
    third = opened(study, add(study, proposal, "visit 11"))
    assert (third.earlier_name, third.vessels.segments[swapped].label) == ("visit 10", Label.VEIN)
    export_study(study, out := study.path.with_name("export"), quietly, contents=Contents(tables_only=True))
    assert "For 2 photos, labels and the disc were proposed from" in (out / "cohort.html").read_text("utf-8")


def test_the_worklist_has_the_panels_avr_for_as_long_as_the_earlier_reading_stands(
    study, proposal, corrected, monkeypatch
):
    key, proposer = add(study, moved(proposal), "visit 10"), study_proposer(study)
    align_ahead(study, proposer.maker, study.photos.get(corrected[0].key.photo), key.photo)
    monkeypatch.setattr("avviewer.analysis.carried.align", lambda *_: pytest.fail("they were aligned again"))
    own = study.photos.proposal_summaries(proposer.maker)[key.photo].avr
    assert entries(study, proposer.maker)[1].summary is None
    summarize_proposal(study, study.photos.get(key.photo), proposer)
    assert entries(study, proposer.maker)[1].avr == pytest.approx(opened(study, key).calibers.ratio.avr)
    assert abs(entries(study, proposer.maker)[1].avr - own) > 0.01
    corrected[0].set_state(State.IN_PROGRESS)
    assert (entries(study, proposer.maker)[1].avr, opened(study, key).earlier) == (own, None)


def test_labels_reach_no_other_eye_grader_or_masked_round(study, proposal, corrected):
    later, maker = moved(proposal), study_proposer(study).maker
    others = [add(study, later, "visit 8"), add(study, later, "a", patient="P2"), add(study, later, "b", eye="OD")]
    assert [EarlierReadings(study, maker).version(each.photo) for each in others] == [""] * 3
    assert opened(study, add(study, moved(proposal, mirrored=True), "visit 12")).earlier is None
    key = add(study, later, "visit 10")
    assert opened(study, key).earlier
    assert opened(study, key._replace(round=REPEAT)).earlier is None
    for rules in (Rules(True, repeat_share=0.1), Rules(True, Assistance.VESSELS), Rules(True, Assistance.NONE)):
        set_rules(study, rules)
        assert EarlierReadings(study, maker).proposal(key.photo, later) is later
    set_rules(study, Rules(True))
    study.settings.grader = enroll(study, "Second")
    assert EarlierReadings(study, maker).proposal(key.photo, later) is later
