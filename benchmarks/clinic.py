"""A clinic corrects its first photos in a study, and learns as the window would. What is left to mend in the others?"""

import json
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from avviewer.analysis.model import Model
from avviewer.formats.data_set import Item
from avviewer.jobs.progress import quietly
from avviewer.study.readings import ReadingKey
from avviewer.study.study import Study
from avviewer.vessels.change import Change
from avviewer.vessels.reading import State
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.learning.learn import Plan, learn_in_study, threads_beside_a_window
from avviewer.workflows.learning.trials import judge_next, weigh
from avviewer.workflows.review.review import Review
from avviewer.workflows.review.worklist import add_photo, load_photo, make_proposal, study_proposer
from avviewer.workflows.rules.models import adopt_model, model_in_use
from benchmarks.common import print_table
from benchmarks.learning import setting

_MOST_CORRECTED, _LEARN_EVERY = 20, 10  # photos


class _Made(NamedTuple):
    """An edit whose change the simulated grader has worked out already."""

    made: Change

    def change(self, _vessels: VesselMap) -> Change:
        return self.made


def play(study: Study, items: Sequence[Item], plan: Plan) -> dict[int, Model]:
    """The model in use after each time that it has learned, by the photos corrected until then."""
    models = {}
    for count, item in enumerate(items, 1):
        _correct(study, item, count)
        while finding := judge_next(study):
            print(f"{count} photos, the trial: {weigh(study, finding)}", file=sys.stderr)
        if count % _LEARN_EVERY == 0 or count == len(items):
            for outcome in learn_in_study(study, plan, quietly):
                print(f"{count} photos: {outcome.sentence}", file=sys.stderr)
            models[count] = model_in_use(study)
    return models


def _correct(study: Study, item: Item, seed: int) -> None:
    photo_id, proposer = add_photo(study, item.photo), study_proposer(study)
    if item.patient:
        study.photos.describe([photo_id], {"patient": item.patient})
    photo = study.photos.get(photo_id)
    make_proposal(study, photo, proposer)
    review = Review.open(study, ReadingKey(photo_id, study.grader), proposer.maker)
    work = setting.corrected(item, load_photo(photo), review.vessels, proposer.model, seed, setting.OVERLOOKED)
    for change in work.changes:
        review.apply(_Made(change))
    review.set_state(State.ACCEPTED)


def main() -> None:
    parser = setting.argument_parser(__doc__)
    parser.add_argument("--orders", type=int, default=1, help="of the photos; the first is the data set's own")
    given = parser.parse_args()
    base, items, rows, ends = setting.base_model(given), setting.camera_items(given), [], []
    for order in range(given.orders):
        taught, others = setting.split(items, _MOST_CORRECTED, order)
        with tempfile.TemporaryDirectory() as folder, Study(Path(folder) / "clinic.avstudy", create=True) as study:
            adopt_model(study, base, "The base")
            models = {0: base} | play(study, taught, Plan(minutes=given.minutes, threads=threads_beside_a_window()))
        distinct = {model.name: model for model in models.values()}
        scores = dict(zip(distinct, setting.scores(list(distinct.values()), others), strict=True))
        rows += [[order + 1, count, len(others), *scores[model.name].cells()] for count, model in models.items()]
        ends.append([scores[base.name], scores[models[len(taught)].name]])
    print_table(given.data_set.name, ["Order", "Photos corrected", "Photos scored", *setting.SCORES], rows)
    figures = {}
    for name, means in zip(("without", "with"), np.mean(ends, 0).tolist(), strict=True):
        mean = setting.Score(*means)
        figures |= {f"mends_{name}": round(mean.mends, 2), f"av_errors_{name}": round(mean.av_errors / 100, 4)}
    print(json.dumps({"corrected": len(taught), "orders": given.orders} | figures))


if __name__ == "__main__":
    main()
