import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from avviewer.analysis.model import Model, write_model
from avviewer.analysis.propose import Proposer
from avviewer.formats.data_set import read_data_set
from avviewer.jobs.progress import quietly
from avviewer.jobs.workers import usable_cores
from avviewer.measure.calibers.avr import measure_calibers
from avviewer.photo.read import read_photo
from avviewer.workflows.learning.learn import Plan, learn
from avviewer.workflows.learning.sources import data_set_material
from benchmarks import learning
from benchmarks.common import print_table
from benchmarks.learning import setting

_MAPS = 10
_VOTERS = {"The network's labels alone": (1, 0, 0), "The forest's alone, from LBP, color and the network": (0, 1.5, 0)}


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


def main() -> None:
    parser = setting.argument_parser(learning.__doc__)
    parser.add_argument("--repeats", type=Path, metavar="DATA_SET", help="also compare the AVR's repeatability on it")
    given = parser.parse_args()
    base, (taught, others) = setting.base_model(given), setting.split(setting.camera_items(given), _MAPS, 0)
    models = {name: replace(base, ensemble=replace(base.ensemble, blend=np.array(v))) for name, v in _VOTERS.items()}
    models["The base model"], start = base, time.monotonic()
    plan = Plan(minutes=given.minutes, threads=usable_cores())
    stages = learn(data_set_material(taught), Proposer(base), plan, quietly)
    for name, outcome in zip(("The quick stage", "Both stages"), stages, strict=False):
        print(f"{name}, {time.monotonic() - start:.0f} s: {outcome.sentence}", flush=True)
        if new := outcome.candidate:
            if new.model.ensemble is not base.ensemble:
                models[f"{name}, without the refitted ensemble"] = replace(new.model, ensemble=base.ensemble)
            models[f"{name}: {'takes over' if outcome.passed else 'kept back'}"] = new.model
            write_model(new.model, given.work / "learned.avmodel")
    rows = zip(models, setting.scores(list(models.values()), others), strict=True)
    title = f"From {len(taught)} experts' maps, on {len(others)} photos of other patients"
    print_table(title, ["Model", *setting.SCORES], [[name, *score.cells()] for name, score in rows])
    if given.repeats:
        repeatability({"The base model": base, "The last candidate": list(models.values())[-1]}, given.repeats)


if __name__ == "__main__":
    main()
