"""Train the vessel network on the public data, and put it in the package."""

import json
from pathlib import Path

import numpy as np

from avviewer.analysis.model import Model
from avviewer.assets import asset
from avviewer.classify.ensemble import Ensemble
from avviewer.jobs.progress import Progress
from avviewer.network.inference import OUTPUTS
from avviewer.network.training.model import VesselNet, loaded
from avviewer.network.weights import Weights, read_weights, shipped_design, values_hash, write_weights
from training.export import export_graph
from training.quantize import quantize_network
from training.vessels.examples import TRAINING, VALIDATION, read_examples
from training.vessels.recipes import Recipe
from training.vessels.train import RECORD, train_network

SHIPPED_RECORD = Path(__file__).with_name(RECORD)


def trained_network(examples: Path, recipe: Recipe, work: Path, progress: Progress) -> Weights:
    training = [example for own in read_examples(examples / TRAINING).values() for example in own]
    validation = read_examples(examples / VALIDATION)
    work.mkdir(parents=True, exist_ok=True)
    return train_network(training, validation, recipe, work, lambda step: progress(step / recipe.steps))


def ship_network(weights: Weights, data: Path, work: Path) -> None:
    """The ensemble stays as it is, since it learned from another network's evidence. Only its file names this one."""
    with np.load(asset("ensemble.npz")) as stored:
        design, ensemble = shipped_design(), Ensemble.from_arrays(dict(stored))
    assert design.weights is not None
    write_weights(weights, path := asset(design.weights))
    if not asset(design.graph).exists():
        asset(design.graph).write_bytes(export_graph(loaded(VesselNet(), weights), OUTPUTS, any_size=True))
    quantize_network(data)
    asset("ensemble.npz").write_bytes(Model(ensemble).to_bytes(for_this_release=True))
    record = json.loads((work / RECORD).read_text()) | {"weights": values_hash(read_weights(path))}
    SHIPPED_RECORD.write_text(json.dumps(record) + "\n")
