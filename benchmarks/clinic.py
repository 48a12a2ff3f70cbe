"""A clinic corrects its first photos in a study, and learns as the window would. How wrong are the others then?"""

import json
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from avviewer.analysis.model import Model
from avviewer.analysis.propose import Proposer
from avviewer.formats.data_set import Item
from avviewer.jobs.progress import quietly
from avviewer.study.readings import ReadingKey
from avviewer.study.settings import LEARNING_MINUTES
from avviewer.study.study import Study
from avviewer.vessels.change import Change
from avviewer.vessels.reading import State
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.learning.candidate import Plan
from avviewer.workflows.learning.learn import learn_in_study, threads_beside_a_window
from avviewer.workflows.review.review import Review
from avviewer.workflows.review.worklist import add_photo, load_photo, make_proposal, study_proposer
from avviewer.workflows.rules.models import adopt_model, model_in_use
from benchmarks.common import print_table
from benchmarks.learning import setting


class _Made(NamedTuple):
    """An edit whose change the simulated grader has worked out already."""

    made: Change

    def change(self, _vessels: VesselMap) -> Change:
        return self.made


def play(study: Study, items: Sequence[Item], plan: Plan) -> tuple[Model, Model]:
    """The model that is in use afterward, and the candidate, whether or not it has taken over."""
    for seed, item in enumerate(items):
        _correct(study, item, seed)
    outcome = learn_in_study(study, plan, quietly)
    print(outcome.sentence, file=sys.stderr)
    return model_in_use(study), outcome.candidate.model


def _correct(study: Study, item: Item, seed: int) -> None:
    photo_id, proposer = add_photo(study, item.photo), study_proposer(study)
    if item.patient:
        study.photos.describe([photo_id], {"patient": item.patient})
    photo = study.photos.get(photo_id)
    make_proposal(study, photo, proposer)
    review = Review.open(study, ReadingKey(photo_id, study.grader), proposer.maker)
    if review.state.finished:  # RAVIR has one photo under two names
        return
    for change in setting.corrected(item, load_photo(photo), review.vessels, proposer.model, seed):
        review.apply(_Made(change))
    review.set_state(State.ACCEPTED)


def main() -> None:
    parser = setting.argument_parser(__doc__)
    parser.add_argument("--orders", type=int, default=1, help="of the photos; the first deals the patients in turn")
    parser.add_argument("--minutes", type=float, default=LEARNING_MINUTES)
    given = parser.parse_args()
    base, rows, ends = setting.base_model(given.data_set), [], []
    for order in range(given.orders):
        taught, others = setting.split(given.data_set, order=order)
        with tempfile.TemporaryDirectory() as folder, Study(Path(folder) / "clinic.avstudy", create=True) as study:
            adopt_model(study, base, "The base")
            in_use, candidate = play(study, taught, Plan(minutes=given.minutes, threads=threads_beside_a_window()))
        before, after = setting.scores([Proposer(base), Proposer(candidate)], others)
        took_over = in_use.name == candidate.name
        rows += [[order + 1, "The base", *before.cells(before)]]
        rows += [[order + 1, "It took over" if took_over else "It was kept back", *after.cells(before)]]
        ends.append([before, after if took_over else before])
    print_table(given.data_set.name, ["Order", "Model", *setting.SCORES], rows)
    figures = {}
    for name, means in zip(("without", "with"), np.mean(ends, 0).tolist(), strict=True):
        mean = setting.Score(*means)
        figures |= {f"wrong_area_{name}": round(mean.wrong_area, 4), f"av_errors_{name}": round(mean.av_errors, 4)}
    print(json.dumps({"corrected": len(taught), "orders": given.orders} | figures))


if __name__ == "__main__":
    main()
