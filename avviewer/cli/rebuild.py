"""Rebuild the shipped models: `python -m avviewer.cli.rebuild --help`."""

import argparse
from pathlib import Path

import numpy as np

from avviewer.analysis.model import Model, write_model
from avviewer.assets import asset
from avviewer.cli.progress_bar import progress_bar
from avviewer.network.weights import Weights
from avviewer.segmenters.lbp_mlp import Recipe
from avviewer.workflows.learning.public_data import SETS_WITH_LABELS
from avviewer.workflows.learning.rebuild import build_ensemble, build_lbp_mlp, build_network

# The step at which each leg of a run ends. A second leg raises the learning rate a little and lowers it again.
_LEGS, _FOLD_LEGS = (9500, 11300), (1600,)


def main() -> None:
    parser = argparse.ArgumentParser(description="Rebuild a shipped model in place. A stopped run resumes.")
    parser.add_argument("model", choices=("network", "ensemble", "lbp-mlp"))
    parser.add_argument("data", type=Path, help="the folder that holds drive-training, hrf, stare and chase")
    parser.add_argument("--work", type=Path, default=Path("build"), help="for checkpoints and fold networks")
    parser.add_argument("--steps", type=int, help="train each network for so many steps instead")
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)

    def network(without: str | None, legs: tuple[int, ...]) -> Weights:
        path = given.work / (f"without-{without}.npz" if without else "network.npz")
        if not path.exists():
            with progress_bar(path.stem) as progress:
                build_network(given.data, without, [given.steps] if given.steps else legs, path, progress)
        return dict(np.load(path))

    if given.model == "network":
        from avviewer.network.training.graph import export_graph  # noqa: PLC0415 - torch is optional

        weights = network(None, _LEGS)
        np.savez(asset("network.npz"), allow_pickle=False, **weights)
        asset("network.onnx").write_bytes(export_graph(weights))
    elif given.model == "ensemble":
        folds = {name: network(name, _FOLD_LEGS) for name in SETS_WITH_LABELS}
        with progress_bar("ensemble") as progress:
            write_model(Model(build_ensemble(given.data, folds, progress)), asset("ensemble.npz"))
    else:
        for name, recipe in (("lbp-mlp", Recipe()), ("lbp-mlp-paper", Recipe(extended=False))):
            with progress_bar(name) as progress:
                asset(f"{name}.npz").write_bytes(build_lbp_mlp(given.data, recipe, progress).to_bytes())


if __name__ == "__main__":
    main()
