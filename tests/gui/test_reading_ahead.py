"""The next photo is read ahead, and is shown as it would be without that."""

import pytest
from PIL import Image

from avviewer.gui.state import loading
from avviewer.measure.calibers.zone import Zone
from avviewer.study.codec import encode_map
from avviewer.study.settings import Assistance
from avviewer.study.study import Study
from avviewer.vessels.edits import Relabel
from avviewer.vessels.reading import State
from avviewer.vessels.segment import Label
from avviewer.workflows.review.review import Review, summarize
from avviewer.workflows.review.worklist import add_photo, study_proposer
from avviewer.workflows.rules.grading import Rules, set_rules
from tests.visits import moved, propose


@pytest.fixture
def row(app, tmp_path, doubtful_star):
    rgb, vessels = doubtful_star
    with Study(tmp_path / "row.avstudy", create=True) as study:
        for number in range(7):
            Image.fromarray(rgb | number).save(path := tmp_path / f"{number}.bmp")
            path.write_bytes(path.read_bytes() + bytes([number]))
            maker = study_proposer(study).maker
            study.photos.store_proposal(add_photo(study, path), maker, encode_map(vessels), summarize(vessels))
    app.drop(study.path)
    app.wait_for_review()
    return app


def read_ahead(app):
    key = app.session.catalog.next_unfinished(app.session.key)
    app.wait(lambda: app.session.loader.ready == key)
    return key


def go_on(app):
    app.session.finish(State.ACCEPTED)
    app.wait(lambda: app.session.review or app.session.problem)
    return app.session.review


def test_whatever_changes_after_a_photo_was_read_ahead_is_shown(row, monkeypatch):
    session, study = row.session, row.session.catalog.study
    maker, first = session.catalog.proposer.maker, row.longest(1)[0]

    key = read_ahead(row)
    with monkeypatch.context() as patched:
        for name in ("load_photo", "Overlay"):
            patched.delattr(loading, name)
        patched.delattr("avviewer.workflows.review.review.decode_map")
        session.set_zone(Zone.C)
        review = go_on(row)
    assert (review.key, review.calibers.zone) == (key, Zone.C)

    Review.open(study, read_ahead(row), maker).apply(Relabel({first.id: Label.NOT_VESSEL}))
    review = go_on(row)
    assert (review.state, review.vessels.segments[first.id].label) == (State.IN_PROGRESS, Label.NOT_VESSEL)

    other = row.vessels.updated([], removed=[first.id])
    study.photos.store_proposal(read_ahead(row).photo, maker, encode_map(other), summarize(other))
    assert first.id not in go_on(row).vessels.segments
    assert session.overlay.segment_near(first.shape.centerline[len(first.shape.widths) // 2], 1) is None

    read_ahead(row)
    set_rules(study, Rules(True, Assistance.VESSELS))
    assert {each.label for each in go_on(row).vessels.segments.values()} == {Label.UNDECIDED}
    set_rules(study, Rules())

    path = session.catalog.entries[read_ahead(row)].photo.path
    path.write_bytes(path.read_bytes() + b"changed")
    session.step(1)
    row.wait(lambda: session.problem)
    assert "has been changed" in session.problem
    assert session.picture is session.review is None


def test_a_later_visit_that_was_read_ahead_takes_the_labels_just_finished(app, tmp_path, fundus, proposal):
    with Study(tmp_path / "visits.avstudy", create=True) as study:
        for visit, vessels in {"1": proposal, "2": moved(proposal)}.items():
            Image.fromarray(fundus | int(visit)).save(path := tmp_path / f"{visit}.bmp")
            propose(study, add_photo(study, path), vessels, visit)
    app.drop(study.path)
    app.wait_for_review()
    read_ahead(app)
    (segment,) = app.longest(1)
    app.click(segment)
    assert go_on(app).vessels.segments[segment.id].label is segment.label.opposite
