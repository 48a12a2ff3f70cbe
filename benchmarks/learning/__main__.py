import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from avviewer.analysis.matching import match_photo
from avviewer.analysis.model import Model
from avviewer.analysis.propose import Proposer
from avviewer.classify.fitting import Samples, refit
from avviewer.classify.kinds import Kind
from avviewer.formats.data_set import Item, read_data_set
from avviewer.jobs.progress import quietly
from avviewer.jobs.workers import usable_cores
from avviewer.measure.calibers.avr import measure_calibers
from avviewer.photo.field import find_field
from avviewer.photo.read import read_photo
from avviewer.study.settings import LEARNING_MINUTES
from avviewer.workflows.learning.candidate import Plan, learn
from avviewer.workflows.learning.sources import data_set_material
from benchmarks import learning
from benchmarks.common import print_table
from benchmarks.learning import setting

_CURVE = (1, 2, 4, 8)  # maps


def repeatability(models: dict[str, Model], data_set: Path) -> None:
    """The first two photos of each eye."""
    eyes = {}
    for item in read_data_set(data_set):
        eyes.setdefault((item.patient, item.details.eye), []).append(item.photo)
    pairs, avrs = [photos[:2] for photos in eyes.values() if len(photos) > 1], []
    for model in models.values():
        ratios = [measure_calibers(Proposer(model)(read_photo(path).rgb)).ratio for pair in pairs for path in pair]
        avrs.append(np.reshape([ratio.avr if ratio else np.nan for ratio in ratios], (-1, 2)))
    both = np.isfinite(avrs).all((0, 2))
    rows = [
        [name, np.isfinite(own).sum(), f"{own[both].mean():.3f}", f"{np.sqrt(own[both].var(1, ddof=1).mean()):.3f}"]
        for name, own in zip(models, avrs, strict=True)
    ]
    print_table(f"{data_set.name}: {both.sum()} eyes", ["Model", "With an AVR", "Mean AVR", "SD within an eye"], rows)


def ensemble_alone(base: Model, taught: list[Item], others: list[Item]) -> None:
    """Under the papers' segmenters no network labels the vessels, and so the LBP ensemble decides."""
    for method in ("matched-filter", "lbp-mlp"):
        proposer, samples = Proposer(base, method), []
        for source in data_set_material(taught).sources:
            rgb, truth = source.load()
            samples.append(match_photo(rgb, field := find_field(rgb), proposer.segmenter(rgb, field), truth).samples)
        refitted = (
            refit(base.ensemble, Samples.joined(samples[:count]), Kind.RANDOM_FOREST, quietly) for count in _CURVE
        )
        found = setting.scores(
            [proposer, *(Proposer(replace(base, ensemble=each), method) for each in refitted)], others
        )
        rows = [[count, *score.cells(found[0])] for count, score in zip((0, *_CURVE), found, strict=True)]
        print_table(f"The LBP ensemble under {method}", ["Maps", *setting.SCORES], rows)


def main() -> None:
    parser = setting.argument_parser(learning.__doc__)
    parser.add_argument(
        "--minutes", type=float, nargs="*", default=[LEARNING_MINUTES], help="each goes on from the last"
    )
    parser.add_argument("--ensemble", action="store_true", help="also show the LBP ensemble where it decides alone")
    parser.add_argument("--repeats", type=Path, metavar="DATA_SET", help="also compare the AVR's repeatability on it")
    given = parser.parse_args()
    base, (taught, others) = setting.base_model(given.data_set), setting.split(given.data_set)
    models, start = {"The base model": base}, base
    for minutes in given.minutes:
        began, plan = time.monotonic(), Plan(minutes=minutes, threads=usable_cores())
        outcome = learn(data_set_material(taught), Proposer(base), plan, quietly, start)
        start = outcome.candidate.model
        print(
            f"{time.monotonic() - began:.0f} s, {start.field_px} px, {start.thresholds}: {outcome.sentence}", flush=True
        )
        models[f"{minutes:g} more minutes: {'takes over' if outcome.passed else 'kept back'}"] = start
    found = setting.scores([Proposer(each) for each in models.values()], others)
    title = f"From {len(taught)} experts' maps, on {len(others)} photos of other patients"
    print_table(
        title,
        ["Model", *setting.SCORES],
        [[name, *each.cells(found[0])] for name, each in zip(models, found, strict=True)],
    )
    if given.ensemble:
        ensemble_alone(base, taught, others)
    if given.repeats:
        repeatability({"The base model": base, "The last candidate": start}, given.repeats)


if __name__ == "__main__":
    main()
