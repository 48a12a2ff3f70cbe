"""A round's model, the coordinator's table, third answers in adjudication, and agreement photo by photo."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from avviewer.analysis.model import Model, shipped_model
from avviewer.analysis.propose import Proposer
from avviewer.editing.merging.differences import NEITHER
from avviewer.editing.painting import Paint
from avviewer.jobs.progress import quietly
from avviewer.study.codec import encode_map
from avviewer.study.models import ModelRecord
from avviewer.study.photos import Summary
from avviewer.study.readings import ReadingKey
from avviewer.study.remarks import Remarks, Verdict
from avviewer.study.study import Study
from avviewer.vessels.edits import PlaceDisc, Relabel
from avviewer.vessels.errors import UserError
from avviewer.vessels.label_image import flags_of
from avviewer.vessels.reading import State
from avviewer.vessels.segment import Label, Provenance
from avviewer.workflows.exchange.export import Contents, export_study
from avviewer.workflows.review.review import Review
from avviewer.workflows.review.worklist import add_photo, make_proposal, proposal_of, study_proposer
from avviewer.workflows.rules import models, round_models
from avviewer.workflows.rules.grading import Rules, enroll, removable_graders, remove_grader, set_rules, study_rules
from avviewer.workflows.rules.masking import set_coordinating
from avviewer.workflows.rules.round_models import vouch_for_model
from avviewer.workflows.rules.truth import load_reading, standings
from avviewer.workflows.team.adjudication import Adjudication, disputes
from avviewer.workflows.team.agreement import measure_agreement
from avviewer.workflows.team.agreement_report import agreement_page, write_agreement, write_columns
from avviewer.workflows.team.packets import export_packet
from avviewer.workflows.team.progress_table import ProgressCell, Status, compared_status, progress_table
from tests.analysis.test_editing import TRUNK, A, V, stroke
from tests.command_line import table
from tests.drawn import zone_map
from tests.workflows.test_graders import read_as


@pytest.fixture(scope="module")
def own():
    """A model that is not the shipped one, and its file."""
    model = Model(replace(shipped_model().ensemble, blend=np.array([1, 0.25, 0])))
    return model.name, model.to_bytes()


@pytest.fixture
def drawn_proposals(monkeypatch):
    monkeypatch.setattr(Proposer, "__call__", lambda self, _: replace(TRUNK, model=self.name))


def add(study, *patients):
    for patient in patients:
        number = len(study.photos.ids()) + len(study.readings.all())
        rgb = np.random.default_rng(number).integers((130, 40, 0), (190, 80, 40), (*TRUNK.size, 3), np.uint8)
        Image.fromarray(rgb).save(path := study.path.with_name(f"{number}.png"))
        study.photos.describe([add_photo(study, path)], {"patient": patient})


def proposed_by(study):
    """Each photo's model, as the stored proposals have it."""
    proposer = study_proposer(study)
    for photo in study.photos.all():
        if not study.photos.proposal(photo.id, proposer.maker):
            make_proposal(study, photo, proposer)
    return [proposal_of(study, photo, proposer).model.split()[1] for photo in study.photos.all()]


def train(study, own, *learned):
    """Its parent has learned from these photos."""
    hashes = [study.photos.get(photo).hash for photo in learned]
    study.models.add(ModelRecord("parent", "", shipped_model().name, len(hashes)), b"", hashes)
    study.models.add(ModelRecord(own[0], "Secret origin", "parent", verdict="Secret"), own[1])
    set_rules(study, Rules(True, model=own[0]))


@pytest.mark.usefixtures("drawn_proposals")
def test_a_round_s_model_proposes_only_patients_that_are_new_to_it_and_to_its_parents(study, own):
    name, shipped = own[0], shipped_model().name
    add(study, "P1", "P1", "P2", "")
    train(study, own, 1)
    assert proposed_by(study) == [shipped, shipped, name, name]
    add(study, "P1", "P3")
    study.photos.describe([4], {"patient": "P1"})
    assert proposed_by(study) == [shipped, shipped, name, shipped, shipped, name]

    Review.open(study, ReadingKey(3, "Ada"), study_proposer(study).maker).set_state(State.ACCEPTED)
    set_rules(study, Rules(True))
    models.use_model(study, name)
    assert proposed_by(study) == [shipped, shipped, name, shipped, shipped, shipped]
    set_rules(study, Rules())
    assert proposed_by(study) == [name] * 6


@pytest.mark.usefixtures("drawn_proposals")
@pytest.mark.parametrize("imported", [True, False])
def test_a_model_without_a_full_record_proposes_only_the_photos_that_a_user_vouched_for(study, own, imported):
    name, shipped = own[0], shipped_model().name
    add(study, "P1", "P2")
    if imported:
        study.models.add(ModelRecord(name, "Imported"), own[1])
        set_rules(study, Rules(True, model=name))
    else:
        train(study, own, 2)
    study.photos.remove([2])
    assert proposed_by(study) == [shipped]
    vouch_for_model(study, name)
    add(study, "P2")
    assert proposed_by(study) == [name, shipped]


@pytest.mark.usefixtures("drawn_proposals")
def test_a_packet_has_the_next_batch_and_its_models_whatever_the_grader_s_app_ships(study, own, tmp_path, monkeypatch):
    name, shipped = own[0], shipped_model()
    add(study, "Secret1", "Secret1", "Secret2")
    read_as(study, "Bo", vessels=TRUNK)
    train(study, own, 1)
    export_packet(study, "Bo", tmp_path / "sent", quietly)
    assert b"Secret" not in (tmp_path / "sent/packet.avstudy").read_bytes()
    assert [record.name for record in models.history(study)] == [name, "parent", shipped.name]

    newer = Model(replace(shipped.ensemble, blend=np.array([1, 0.75, 0])))
    for module in (models, round_models):
        monkeypatch.setattr(module, "shipped_model", lambda: newer)
    expected = {study.photos.get(2).hash: shipped.name, study.photos.get(3).hash: name}
    with Study(tmp_path / "sent/packet.avstudy") as packet:
        assert dict(zip((each.origin for each in packet.photos.all()), proposed_by(packet), strict=True)) == expected
    assert proposed_by(study)[1:] == [shipped.name, name]


def test_the_table_shows_a_grader_nothing_of_the_others_on_a_photo_until_they_have_finished_it(study):
    add(study, "P1")
    read_as(study, "Ada", Relabel({0: V}), vessels=TRUNK).remark(Remarks("a vein", seconds=90))
    read_as(study, "Bo", vessels=TRUNK)
    study.settings.grader = enroll(study, "Cy")

    def seen():
        (row,) = progress_table(study).rows
        return row.status, row.cells[0]

    hidden, shown = (
        (Status.MASKED, ProgressCell("finished", True)),
        (Status.COMPARING, ProgressCell("accepted", True, 90, 1, "a vein")),
    )
    assert seen() == hidden
    set_coordinating(study, True)
    assert (seen(), compared_status(standings(study)[1])) == (shown, Status.CONFLICT)
    assert progress_table(study).totals == [("Ada", 1, 0, 0, 90, 1), ("Bo", 1, 0, 0, 0, 0)]
    own = read_as(study, "Cy", state=State.IN_PROGRESS, vessels=TRUNK)
    assert seen() == hidden
    own.set_state(State.CHECKED)
    assert seen() == shown
    set_rules(study, Rules(True, repeat_share=0.5))
    assert progress_table(study).rows == []


def test_only_a_grader_without_readings_is_deleted(study):
    add(study, "")
    read_as(study, "Ada", vessels=TRUNK)
    study.notebook.set_remarks(ReadingKey(1, enroll(study, "Typo")), Remarks(seconds=3))
    assert removable_graders(study) == ["Typo"]
    with pytest.raises(UserError, match="has readings"):
        remove_grader(study, "Ada")
    remove_grader(study, "Typo")
    assert (study.readings.graders(), study_rules(study).in_round) == (["Ada"], True)


@pytest.mark.parametrize(
    ("answers", "expected"), [((Label.NOT_VESSEL, A), [0, 1]), ((Label.UNDECIDED,) * 2, [4, 4]), ((V, V), [2, 2])]
)
def test_a_difference_can_be_settled_against_both_or_left_undecided(study, answers, expected):
    add(study, "")
    read_as(study, "Ada", vessels=TRUNK)
    read_as(study, "Bo", Relabel({0: V}), Paint(stroke((60, 20), (60, 70)), V), vessels=TRUNK)
    assert flags_of(Adjudication(study, disputes(study)[1]).merged([]))[[100, 40], [190, 60]].tolist() == [4, 4]
    for answer in answers:
        Adjudication(study, disputes(study)[1]).answer(answer)
    Adjudication(study, disputes(study)[1]).conclude("Lead")
    reference, state = load_reading(study, standings(study)[1].reading)
    assert (flags_of(reference)[[100, 40], [190, 60]].tolist(), state) == (expected, State.ACCEPTED)


def test_neither_disc_leaves_the_reference_to_be_finished(study):
    add(study, "")
    vessels = zone_map()
    read_as(study, "Ada", vessels=vessels)
    read_as(study, "Bo", PlaceDisc(replace(vessels.disc, x=vessels.disc.x + 30)), vessels=vessels)
    case = Adjudication(study, disputes(study)[1])
    case.answer(NEITHER)
    case.conclude("Lead")
    reference, state = load_reading(study, standings(study)[1].reading)
    assert (reference.disc, state) == (None, State.IN_PROGRESS)


def test_the_sides_are_drawn_by_lot_and_a_stored_verdict_keeps_its_meaning(study):
    add(study, "")
    read_as(study, "Ada", vessels=TRUNK)
    read_as(study, "Bo", Relabel({0: V}), vessels=TRUNK)
    pair, lefts = disputes(study)[1], set()
    study.notebook.set_verdict(1, Verdict([], [pair[0].version, pair[1].version, "1"], [True]))
    for identity in "abcdef":
        study.settings.identity = identity
        case = Adjudication(study, pair)
        lefts.add(case.sides[0])
        assert case.merged(case.choices).segments[0].label is V
    assert lefts == {False, True}


def test_photos_in_conflict_or_unsettled_are_not_exported_as_ungradable(study, tmp_path):
    def exported(folder):
        export_study(study, tmp_path / folder, quietly, contents=Contents(tables_only=True))
        (row,) = table(tmp_path / folder / "results.csv")
        return row["state"], row["status"]

    add(study, "")
    read_as(study, "Ada", state=State.UNSETTLED, vessels=zone_map())
    assert exported("one") == ("unsettled", "ok")
    read_as(study, "Bo", state=State.UNGRADABLE, vessels=zone_map())
    assert exported("two") == ("unsettled", "withheld")


@pytest.mark.usefixtures("drawn_proposals")
@pytest.mark.parametrize("model", ["network 1", ""], ids=["ours", "imported"])
def test_the_report_has_each_photo_and_tells_a_shared_proposal_from_agreement(study, tmp_path, model):
    add(study, "P1", "P2")
    unreviewed = [replace(each, provenance=Provenance.PROPOSED) for each in TRUNK.segments.values()]
    proposal = replace(TRUNK.updated(unreviewed), model=model)
    for grader, label in (("Ada", A), ("Bo", V)):
        read_as(study, grader, Paint(stroke((60, 20), (60, 40)), label), vessels=proposal)
    study.readings.put(ReadingKey(2, "Bo"), [encode_map(proposal)], State.UNGRADABLE, Summary())
    agreement = measure_agreement(study, quietly)
    write_agreement(agreement, page := agreement_page(agreement), tmp_path)
    write_columns(tmp_path)
    both, one = (row for row in table(tmp_path / "agreement_photos.csv") if row["kind"] == "Between graders")
    assert (float(both["vessel_dice"]), float(both["agreement_on_changes"])) == (1, 0)
    assert 0 < float(both["changed"]) < 0.2
    assert (one["vessel_dice"], one["reason"]) == ("", "Not finished by Ada. Found ungradable by Bo.")
    assert set(both) <= {row["column"] for row in table(tmp_path / "columns.csv")}
    assert "mostly reflect a shared proposal" in page
    assert "need three photos for which both have an AVR, and there are 0" in page
    masked = measure_agreement(study, quietly, {1}).pairings[0]
    assert ([each.photo.id for each in masked.photos], masked.figures) == ([2], [])

    read_as(study, "Cy", Paint(stroke((60, 20), (60, 40)), A), vessels=proposal)
    ada_and_cy = measure_agreement(study, quietly).pairings[1]
    assert ada_and_cy.photos[0].values["agreement_on_changes"] == 1
