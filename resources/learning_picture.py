"""Remake the picture of learning, from turned copies of the sample photo and a grader who wants no fine twigs."""

import tempfile
from pathlib import Path

import cv2
from PIL import Image
from PySide6.QtTest import QTest

from avviewer.assets import asset
from avviewer.graph.trees import trees_of
from avviewer.gui.learning.history import HistoryWindow
from avviewer.gui.state.learner import Learner
from avviewer.jobs.progress import quietly
from avviewer.photo.read import read_photo
from avviewer.study.readings import ReadingKey
from avviewer.study.study import Study
from avviewer.vessels.edits import Relabel
from avviewer.vessels.reading import State
from avviewer.vessels.segment import Label
from avviewer.workflows.learning.candidate import Plan
from avviewer.workflows.learning.learn import learn_in_study
from avviewer.workflows.review.review import Review
from avviewer.workflows.review.worklist import add_photo, make_proposal, study_proposer
from benchmarks.accuracy import rotated
from benchmarks.window import gaps_until
from resources.screenshots import sample_window

_COPIES, _BEFORE, _AFTER = 10, 5, 2  # photos in all, and those finished before and after learning
_FINEST_PX, _QUALITY = 4.6, 85


def _finish(study: Study, photo: int) -> None:
    make_proposal(study, study.photos.get(photo), proposer := study_proposer(study))
    review = Review.open(study, ReadingKey(photo, study.grader), proposer.maker)
    segments = review.vessels.segments
    fine = {key for key, each in segments.items() if each.shape.width < _FINEST_PX}
    twigs = {key for key in fine if fine.issuperset(trees_of(review.vessels).downstream(key))}
    for key in (key for key in twigs if trees_of(review.vessels).parents[key] not in twigs):
        review.apply(Relabel(dict.fromkeys(trees_of(review.vessels).downstream(key), Label.NOT_VESSEL)))
    review.set_state(State.ACCEPTED)


def main() -> None:
    rgb = read_photo(asset("sample.jpg")).rgb
    with tempfile.TemporaryDirectory() as home:
        with Study(Path(home, "clinic.avstudy"), create=True) as study:
            for index in range(_COPIES):
                path = Path(home, f"sample-{index + 1}.jpg")
                Image.fromarray(rotated(rgb, 3 * index, cv2.INTER_CUBIC)).save(path, quality=95)
                study.photos.describe([photo := add_photo(study, path)], {"patient": f"P{index + 1}"})
                if index == _BEFORE:
                    learn_in_study(study, Plan(), quietly)
                if index < _BEFORE + _AFTER:
                    _finish(study, photo)
        with sample_window() as window:
            window.open([study.path])
            catalog = window.session.catalog
            gaps_until(lambda: all(each.summary for each in catalog.entries.values()))
            history = HistoryWindow(window, catalog, Learner(window, window.session))
            history.show()
            gaps_until(lambda: history.prospects.found)
            QTest.qWait(300)
            history.grab().save(str(Path(__file__).with_name("learning.jpg")), quality=_QUALITY)
            history.reject()


if __name__ == "__main__":
    main()
