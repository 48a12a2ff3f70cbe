import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from avviewer.editing.crossings import Crossed
from avviewer.editing.joining import joining
from avviewer.editing.mending import mend_at
from avviewer.editing.painting import MarkCrossing, Paint
from avviewer.editing.pen import Click, pen_stroke, penned
from avviewer.editing.reshaping import Erase, Merge, Split
from avviewer.editing.shaping import Shorten, moving, widening, without_handle
from avviewer.editing.zone.forks import MeasureFork, Part, fork_of
from avviewer.editing.zone.options import options_for
from avviewer.editing.zone.steering import Count, Dismiss, MeasureAt
from avviewer.graph.ties import Cut, Join
from avviewer.graph.trees import trees_of
from avviewer.measure.calibers.avr import measure_calibers
from avviewer.study.codec import encode_map
from avviewer.study.file.database import StudyError
from avviewer.study.photos import Summary
from avviewer.study.study import Study
from avviewer.vessels.change import Change
from avviewer.vessels.disc import Disc
from avviewer.vessels.edits import Exclude, MoveWall, PlaceDisc, PlaceFovea, Relabel, SetSide
from avviewer.vessels.errors import UserError
from avviewer.vessels.landmarks import Fovea, Side
from avviewer.vessels.reading import State, ground_truth
from avviewer.vessels.segment import Concern, Counting, Label, Provenance
from avviewer.vessels.strokes import Stroke
from avviewer.workflows.review.map_check import items_of
from avviewer.workflows.review.review import FinishedError, Review
from tests.conftest import start_review
from tests.drawn import SetEdges, facts, radial, zone_map

A = Label.ARTERY
keys = st.integers(0, 11)
spots = st.tuples(st.floats(-20, 620), st.floats(-20, 620))
strokes = st.builds(
    lambda path, radius: Stroke(np.array(path), np.full(len(path), radius)),
    st.lists(spots, min_size=2, max_size=4),
    st.floats(0.5, 30),
)


@dataclass
class Steer:
    """One of all that can be done to the vessel of a segment."""

    segment: int
    choice: int

    def change(self, vessels):
        found = measure_calibers(vessels).vessels
        for vessel in (each for each in found if vessels.segments[self.segment] in each.course.segments):
            spot = vessels.segments[self.segment].shape.centerline.mean(0)
            edits = [MeasureAt.spot(vessel, vessels, spot), Dismiss(vessel, Concern.FUSED)]
            edits += [Count(vessel, Counting.ALWAYS), *(each.edit for each in options_for(vessel))]
            edits += [MeasureFork(fork, part) for part in Part if (fork := fork_of(vessel, found))]
            return edits[self.choice % len(edits)].change(vessels)
        return Change("")


@dataclass
class Draw:
    """One of all that the Pen and the handles do, from a segment to a spot."""

    segment: int
    spot: np.ndarray
    choice: int

    def change(self, vessels):
        own, rgb = vessels.segments[self.segment], np.full((*vessels.size, 3), 128, np.uint8)
        line, other = own.shape.centerline, vessels.segments[max(vessels.segments)]
        if len(line) < 3 or other is own:
            return Change("")
        handles = [0, len(line) // 2, len(line) - 1]
        branch, along = [Click(line[-1], own), Click(self.spot)], [Click(line[0] + 1), Click(line[-1] + 1)]
        edit = (
            lambda: mend_at(vessels, line[-1], 20),
            lambda: penned(pen_stroke(vessels, None, branch, own.label), own.label, rgb),
            lambda: penned(pen_stroke(vessels, None, along, own.label.opposite), own.label.opposite, rgb),
            lambda: Crossed(moving(own, handles, handles[1], self.spot)),
            lambda: Crossed(widening(own, handles, None, self.spot[0] / 20)),
            lambda: Crossed(without_handle(own, handles, handles[1])),
            lambda: Crossed(Shorten(own.id, 0, handles[1])),
            lambda: joining(vessels, own, handles[2], other, other.shape.centerline[0], rgb),
        )[self.choice]()
        return edit.change(vessels) if edit else Change("")


@dataclass
class Check:
    """One of the answers in the map's check."""

    choice: int

    def change(self, vessels):
        answers = [answer for item in items_of(vessels) for answer in item.answers if answer.edit]
        return answers[self.choice % len(answers)].edit.change(vessels) if answers else Change("")


@dataclass
class Swap:
    segment: int

    def change(self, vessels):
        return Crossed(Relabel({self.segment: vessels.segments[self.segment].label.opposite})).change(vessels)


edits = st.one_of(
    st.builds(Draw, keys, spots.map(np.array), st.integers(0, 7)),
    st.builds(Draw, keys, spots.map(np.array), st.integers(0, 7)),
    st.builds(Check, st.integers(0, 20)),
    st.builds(Swap, keys),
    st.builds(Steer, keys, st.integers(0, 9)),
    st.builds(Steer, st.just(0), st.integers(0, 9)),
    st.builds(Relabel, st.dictionaries(keys, st.sampled_from(Label), max_size=3)),
    st.builds(Cut, keys),
    st.builds(Paint, strokes, st.sampled_from([Label.ARTERY, Label.VEIN, Label.UNDECIDED]), over=st.booleans()),
    st.builds(Erase, strokes, only=st.sampled_from([None, Label.ARTERY, Label.VEIN])),
    st.builds(MarkCrossing, strokes),
    st.builds(Split, keys, spots.map(np.array)),
    st.builds(Merge, keys, st.integers(12, 16)),
    st.builds(SetEdges, st.sampled_from([70, 130]), st.frozensets(keys, max_size=2), st.booleans()),
    st.builds(Join, keys, keys),
    st.builds(PlaceDisc, st.none() | st.builds(Disc, st.floats(250, 350), st.floats(250, 350), st.floats(50, 150))),
    st.builds(PlaceFovea, st.none() | spots.map(lambda spot: Fovea(*spot, vouched=True))),
    st.builds(SetSide, st.none() | st.sampled_from(Side)),
    st.builds(Exclude, st.dictionaries(keys, st.frozensets(st.integers(0, 60)), max_size=2), st.booleans()),
    st.builds(MoveWall, st.dictionaries(keys, st.integers(0, 1), max_size=2), st.floats(-200, 9)),
)


def named(edit):
    """The segments that an edit refers to, which an earlier one may have removed."""
    values = vars(edit).items()
    found = [value for name, value in values if name in ("segment", "parent", "first", "second")]
    return {*found, *(key for _, value in values if isinstance(value, dict) for key in value)}


@given(st.lists(edits | st.sampled_from(["undo", "undo", "redo", "restart"]), min_size=5, max_size=25))
def test_undo_and_redo_retrace_any_edits_also_across_restarts(steps):
    with tempfile.TemporaryDirectory() as folder:
        study = Study(Path(folder, "study"), create=True)
        fork = [radial(0, A, 9, 0, (60, 124)), radial(12, A, 7, 0, (124, 190)), radial(13, A, 6, 0.05, (124, 190))]
        broken = [radial(14, A, 6, 5.6, (60, 120)), radial(15, A, 6, 5.6, (132, 190))]
        vessels = zone_map(range(5, 11), range(7, 13), [*fork, *broken])
        review = start_review(study, replace(vessels, suggestions={0: radial(0, A, 3, 0.45, (196, 270))}))
        history, position = [facts(review.vessels)], 0
        for step in [*steps, "restart", *["undo"] * len(steps)]:
            if step == "restart":
                study.close()
                study = Study(study.path)
                review = Review.open(study, review.key, "maker")
            elif step in ("undo", "redo"):
                getattr(review, step)()
                position = max(position - 1, 0) if step == "undo" else min(position + 1, len(history) - 1)
            elif named(step) <= review.vessels.segments.keys():
                with suppress(UserError):
                    if review.apply(step):
                        history[position + 1 :] = [facts(review.vessels)]
                        position += 1
            assert facts(review.vessels) == history[position]
            in_trees = [
                key for root in trees_of(review.vessels).roots for key in trees_of(review.vessels).downstream(root)
            ]
            assert sorted(in_trees) == sorted(review.vessels.segments)
        study.close()
    assert position == 0


EDITOR = """
import sys
from pathlib import Path
from avviewer.study.readings import ReadingKey
from avviewer.study.study import Study
from avviewer.vessels.disc import Disc
from avviewer.vessels.edits import PlaceDisc
from avviewer.workflows.review.review import Review

study = Study(Path(sys.argv[1]))
review = Review.open(study, ReadingKey(1, study.grader), "maker")
while True:
    review.apply(PlaceDisc(Disc(review.vessels.disc.x + 1, 300, 100)))
    print(review.vessels.disc.x, flush=True)
"""


def test_every_edit_reported_as_saved_survives_a_kill(study):
    key = start_review(study, zone_map((), ())).key
    study.close()
    delays = random.Random(0)
    for _ in range(5):
        with subprocess.Popen([sys.executable, "-c", EDITOR, study.path], stdout=subprocess.PIPE) as editor:
            reported = editor.stdout.readline()
            time.sleep(delays.uniform(0, 0.05))
            editor.kill()
            saved = float((reported + editor.stdout.read()).split()[-1])
        with Study(study.path) as reopened:
            review = Review.open(reopened, key, "maker")
        assert review.vessels.disc.x in (saved, saved + 1)
        assert review.next_undo.discs[0].x == review.vessels.disc.x - 1


def test_a_vessel_keeps_its_name_across_edits_until_the_reading_is_finished(study):
    def names():
        return {each.first: each.name for each in review.calibers.vessels}

    review = start_review(study, zone_map(range(15, 9, -1), range(20, 14, -1)))
    at_first = names()
    review.apply(Relabel({6: A}))
    assert names() == at_first | {6: "A7"}
    review.undo()
    assert names() == at_first
    review.redo()
    review.set_state(State.CHECKED)
    assert names() == {each.first: each.name for each in measure_calibers(review.vessels).vessels}
    assert names()[6] == "A1"


def test_provenance_decides_what_is_ground_truth(study):
    review = start_review(study, zone_map())
    review.apply(Relabel({0: Label.ARTERY, 1: Label.VEIN}))
    provenances = [review.vessels.segments[key].provenance for key in range(3)]
    assert provenances == [Provenance.CONFIRMED, Provenance.CORRECTED, Provenance.PROPOSED]
    assert [segment.id for segment in ground_truth(review.vessels, State.CHECKED)] == [0, 1]
    assert len(ground_truth(review.vessels, State.ACCEPTED)) == 12


def test_a_reading_no_longer_depends_on_its_proposal(study):
    review = start_review(study, zone_map())
    study.photos.store_proposal(review.key.photo, "maker", encode_map(zone_map((5,), ())), Summary())
    review.apply(Relabel({0: Label.VEIN}))
    assert facts(Review.open(study, review.key, "maker").vessels) == facts(review.vessels)


def test_a_finished_reading_changes_only_once_reopened(study):
    review = start_review(study, zone_map())
    review.set_state(State.ACCEPTED)
    with pytest.raises(FinishedError):
        review.apply(Relabel({0: Label.VEIN}))
    review.set_state(State.IN_PROGRESS)
    assert review.apply(Relabel({0: Label.VEIN})).title == "label as vein"


def test_a_join_and_a_cut_are_kept_and_undone(study):
    review = start_review(study, zone_map(extra=[radial(20, Label.ARTERY, 9, 0.2, (230, 280))]))
    for edit, trunk in ((Join(20, 0), 0), (Cut(20), None)):
        review.apply(edit)
        review = Review.open(study, review.key, "maker")
        assert trees_of(review.vessels).parents[20] == trunk
    review.undo()
    assert trees_of(review.vessels).parents[20] == 0


def test_an_edit_that_a_full_disk_refuses_has_not_happened(study):
    review = start_review(study, zone_map())
    study.database.rows(f"PRAGMA max_page_count = {study.database.value('PRAGMA page_count')}")
    with pytest.raises(StudyError, match="full"):
        review.apply(Relabel({0: Label.VEIN}))
    assert (facts(review.vessels), review.state, study.readings.all()) == (facts(zone_map()), State.NEW, [])

    study.database.rows("PRAGMA max_page_count = 100000")
    review.apply(Relabel({0: Label.VEIN}))
    assert Review.open(study, review.key, "maker").vessels.segments[0].label is Label.VEIN
