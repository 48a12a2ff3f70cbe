import pytest

from avviewer.editing.marking import SetSought, ToggleMark
from avviewer.jobs.progress import quietly
from avviewer.vessels.disc import Disc
from avviewer.vessels.edits import PlaceDisc, Relabel
from avviewer.vessels.segment import Label
from avviewer.vessels.signs import Mark, Sign
from avviewer.workflows.exchange.export import Contents, export_study
from avviewer.workflows.review.review import summarize
from avviewer.workflows.team.adjudication import Adjudication, disputes
from tests.drawn import zone_map
from tests.workflows.test_avr_at_review import rows
from tests.workflows.test_graders import read_as

HERE, THERE = (ToggleMark(Mark(Sign.NICKING, x, 300)) for x in (380, 460))


def exported(study, tmp_path):
    export_study(study, tmp_path / "export", quietly, contents=Contents(tables_only=True))
    return rows(tmp_path / "export")[0]


@pytest.mark.parametrize(
    ("first", "second", "count"),
    [([], [HERE, THERE], "2"), ([HERE, THERE], [HERE], "1"), ([HERE], [SetSought(Sign.NICKING)], "0"), ([], [], "")],
)
def test_signs_do_not_hang_on_who_finished_first(study, tmp_path, first, second, count):
    study.photos.add("photo", tmp_path / "photo.png")
    for grader, edits in (("Ada", first), ("Bo", second)):
        read_as(study, grader, *edits, vessels=zone_map())
    assert exported(study, tmp_path)["nicking"] == count


def test_a_reference_is_held_against_the_proposal_that_its_graders_began_with(study, tmp_path):
    study.photos.add("photo", tmp_path / "photo.png")
    read_as(study, "Ada", Relabel({0: Label.VEIN}), PlaceDisc(Disc(305, 300, 110)), vessels=zone_map())
    read_as(study, "Bo", Relabel({1: Label.VEIN}), vessels=zone_map())
    case = Adjudication(study, disputes(study)[1])
    case.choose_all(second=False)
    case.conclude("Cy")
    row = exported(study, tmp_path)
    assert (row["grader"].split()[1], row["edits"], row["disc_moved"]) == ("(reference)", "3", "yes")
    assert float(row["avr_automatic"]) == round(summarize(zone_map()).avr, 4) != float(row["avr"])
