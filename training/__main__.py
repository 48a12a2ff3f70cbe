"""Rebuild a shipped model in place."""

import argparse
from dataclasses import replace
from pathlib import Path

from avviewer.analysis.model import Model
from avviewer.assets import asset
from avviewer.cli.progress_bar import progress_bar
from avviewer.jobs.progress import Progress
from avviewer.network.weights import read_weights
from avviewer.segmenters.lbp_mlp import LbpMlpRecipe
from training.classifiers import build_ensemble, build_lbp_mlp
from training.public_data import BEFORE_LATE_SET
from training.vessels.recipes import RECIPES


def main() -> None:
    parser = argparse.ArgumentParser(description="Rebuild a shipped model in place. A stopped network resumes.")
    models = ("network", "examples", "quantized", "overview", "walls", "ensemble", "lbp-mlp")
    parser.add_argument("model", choices=models)
    parser.add_argument("data", type=Path, help="the folder of the public data sets")
    parser.add_argument("--recipe", choices=RECIPES, default="tuned", help="of the network")
    parser.add_argument("--work", type=Path, default=Path("build"), help="for the network's examples and checkpoints")
    parser.add_argument("--steps", type=int, help="train for so many steps")
    parser.add_argument("--resnet", type=Path, help="for the overview: model.safetensors of timm/resnet18.a1_in1k")
    given = parser.parse_args()
    if given.model == "overview" and given.resnet is None:
        parser.error("the overview needs --resnet")
    with progress_bar(given.model) as progress:
        if given.model == "ensemble":
            model = Model(build_ensemble(given.data, read_weights(BEFORE_LATE_SET), progress))
            asset("ensemble.npz").write_bytes(model.to_bytes(for_this_release=True))
        elif given.model == "lbp-mlp":
            for name, recipe in (("lbp-mlp", LbpMlpRecipe()), ("lbp-mlp-paper", LbpMlpRecipe(extended=False))):
                asset(f"{name}.npz").write_bytes(build_lbp_mlp(given.data, recipe, progress).to_bytes())
        else:
            _train(given, progress)


def _train(given: argparse.Namespace, progress: Progress) -> None:
    from safetensors.numpy import load_file  # noqa: PLC0415 - these need the extra `train`

    from training.overview.rebuild import rebuild_overview  # noqa: PLC0415
    from training.quantize import quantize_network  # noqa: PLC0415
    from training.vessels.examples import prepare_examples  # noqa: PLC0415
    from training.vessels.rebuild import ship_network, trained_network  # noqa: PLC0415
    from training.walls.rebuild import rebuild_walls  # noqa: PLC0415

    examples, work, recipe = given.work / "examples", given.work / given.recipe, RECIPES[given.recipe]
    if given.model in ("network", "examples"):
        prepare_examples(given.data, examples, progress)
    if given.model == "network":
        recipe = replace(recipe, steps=given.steps or recipe.steps)
        ship_network(trained_network(examples, recipe, work, progress), given.data, work)
    elif given.model == "quantized":
        quantize_network(given.data)
    elif given.model == "walls":
        rebuild_walls(given.data, given.steps, progress)
    elif given.model == "overview":
        rebuild_overview(given.data, load_file(given.resnet), progress)


if __name__ == "__main__":
    main()
