"""A clinic whose camera the base model never saw: what each kind of retraining gains, by the photos reviewed."""

import random
import runpy
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import spearmanr

from avviewer.analysis.matching import match_photo
from avviewer.analysis.model import Model
from avviewer.analysis.propose import Proposer
from avviewer.classify.kinds import Kind
from avviewer.formats.data_set import Item
from avviewer.jobs.progress import quietly
from avviewer.jobs.workers import usable_cores
from avviewer.photo.field import find_field
from avviewer.photo.read import read_photo
from avviewer.vessels.edits import Relabel
from avviewer.vessels.label_image import ARTERY, VEIN
from avviewer.vessels.reading import State
from avviewer.vessels.segment import Label
from avviewer.vessels.truth import Truth
from avviewer.workflows.cohort import batch
from avviewer.workflows.learning.adapt import adapt
from avviewer.workflows.learning.public_data import LATE_SET, training_items
from avviewer.workflows.learning.retrain import retrain
from avviewer.workflows.learning.sources import Material, data_set_material
from avviewer.workflows.review.review import summarize
from benchmarks import common
from benchmarks.accuracy import FIGURES, flags_of, score

COUNTS = (2, 5, 10, 20)


def figures(model: Model, items: Sequence[Item], scorer, scratch: Path) -> list[dict[str, float]]:
    rows = []
    for item, source in zip(items, data_set_material(items).sources, strict=True):
        rgb, truth = source.load()
        matched, evidence = match_photo(rgb, truth, model.network)
        vessels = Proposer(model).from_evidence(rgb, find_field(rgb), evidence)
        row = {"wrong segments": matched.mistakes(model.ensemble).segments, "doubt": summarize(vessels).doubt}
        rows.append(row | score(scorer, item, flags_of(vessels), scratch))
    return rows


def as_corrected(item: Item, base: Model) -> tuple[np.ndarray, Truth]:
    """The base model's proposal, accepted after flipping what the experts' map contradicts. Nothing is drawn."""
    rgb = read_photo(item.photo).rgb
    vessels, flags = Proposer(base)(rgb), item.read_labels(rgb.shape).ravel()
    labels = {}
    for key, segment in vessels.segments.items():
        counts = np.bincount(flags[segment.shape.pixels], minlength=8)
        if counts[VEIN if segment.label is Label.ARTERY else ARTERY] > counts.sum() / 2:
            labels[key] = segment.label.opposite
    return rgb, Truth.of_reading(Relabel(labels).change(vessels).applied_to(vessels), State.ACCEPTED)


def draw_curves(curves: dict[tuple[str, int], list[dict[str, float]]], path: Path) -> None:
    figure = Figure((12, 3), layout="constrained")
    for axes, name in zip(figure.subplots(1, 4), ("wrong segments", *FIGURES[1:4]), strict=True):
        for kind in ("quick", "adapt"):
            points = [curves["base", 0], *(curves[kind, count] for count in COUNTS)]
            axes.plot((0, *COUNTS), [np.mean([row[name] for row in rows]) for rows in points], "o-", label=kind)
        axes.set(title=name, xlabel="reviewed photos", xticks=(0, *COUNTS))
    axes.legend()
    figure.savefig(path)


def main() -> None:
    given = common.arguments(__doc__)
    scorer, cores = runpy.run_path(str(given.data.parent / "score.py"))["score_photo"], usable_cores()
    judges, reviewed = common.unseen_camera_group(given.data), training_items(given.data, LATE_SET)
    items, base = random.Random(0).sample(reviewed, len(reviewed)), judges.model
    trainers = {
        "quick": lambda material: retrain(material, Proposer(base), Kind.RANDOM_FOREST, quietly, cores),
        "adapt": lambda material: adapt(material, base, Kind.RANDOM_FOREST, 5, quietly, cores),
    }
    runs = [
        (kind, count, train, data_set_material(items[:count])) for kind, train in trainers.items() for count in COUNTS
    ]
    ten = data_set_material(items[:10])
    corrected = [
        replace(each, load=partial(as_corrected, item, base))
        for each, item in zip(ten.sources, items[:10], strict=True)
    ]
    runs += [
        (f"{kind}, on corrected proposals", 10, train, Material(corrected, [])) for kind, train in trainers.items()
    ]
    known = {}
    for kind in list(Kind)[1:]:
        runs.append(
            (
                f"quick, {kind.words}",
                10,
                partial(retrain, proposer=Proposer(base), kind=kind, progress=quietly, known=known),
                ten,
            )
        )
    with tempfile.TemporaryDirectory() as folder:
        judge = partial(figures, items=judges.items, scorer=scorer, scratch=Path(folder))
        curves, seconds = {("base", 0): judge(base)}, {}
        for kind, count, train, material in runs:
            start = time.monotonic()
            outcome = train(material)
            seconds[kind, count] = time.monotonic() - start
            print(f"{kind}, {count} photos, {seconds[kind, count]:.0f} s: {outcome.sentence}", flush=True)
            curves[kind, count] = judge(outcome.model) if outcome.passed else curves["base", 0]
        start = time.monotonic()
        batch.analyze([item.photo for item in items[:10]], batch.Options(Path(folder), Proposer(base)), cores, quietly)
        print(f"\nA quick retrain on 10 photos takes {seconds['quick', 10] / (time.monotonic() - start):.2f} analyses.")
    table = [
        [
            kind,
            count,
            "no" if rows is curves["base", 0] else "yes",
            common.interval([row["wrong segments"] for row in rows], 0),
        ]
        + [f"{np.mean([row[name] for row in rows]):.3f}" for name in FIGURES]
        for (kind, count), rows in curves.items()
    ]
    common.print_table(
        f"On {len(judges.items)} other patients", ["Training", "Photos", "Took over", "Wrong segments", *FIGURES], table
    )
    doubt, right = ([row[name] for row in curves["base", 0]] for name in ("doubt", "av_accuracy"))
    print(f"\nRank correlation of a photo's doubt with its A/V errors: {-spearmanr(doubt, right)[0]:.2f}")
    given.work.mkdir(exist_ok=True)
    draw_curves(curves, given.work / "learning-curve.png")


if __name__ == "__main__":
    main()
