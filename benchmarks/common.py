"""What the benchmarks share: the data, the photos that each network never saw, and honest intervals."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from avviewer.analysis.model import Model, shipped_model
from avviewer.analysis.propose import Proposer
from avviewer.formats.data_set import Item, read_data_set
from avviewer.jobs.workers import use_one_thread
from avviewer.network.weights import read_weights
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.vessel_map import VesselMap
from training.public_data import BEFORE_LATE_SET, LATE_SET, validation_items


@dataclass(frozen=True)
class Group:
    """Photos, each of another patient, with a network and an ensemble that saw none of them."""

    title: str
    items: list[Item]
    model: Model

    def propose(self, rgb: Bytes) -> VesselMap:
        return Proposer(self.model)(rgb)


def arguments(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--work", type=Path, default=Path("build"), help="for plots")
    use_one_thread()
    return parser.parse_args()


def given_data_set(description: str | None) -> tuple[str, list[Item]]:
    """The name and the photos of the one data set that the command line names."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data_set", type=Path, help="a folder with images/ and av/")
    parser.add_argument("--last", type=int, default=0, metavar="N", help="only its last N photos")
    given = parser.parse_args()
    use_one_thread()
    return given.data_set.name, read_data_set(given.data_set)[-given.last :]


def validation_group(data: Path, name: str) -> Group:
    return Group(f"{name}, validation photos", validation_items(data, name), shipped_model())


def report_group(data: Path) -> Group:
    return Group("drive-test", read_data_set(data / "drive-test"), shipped_model())


def before_late_set() -> Model:
    """The network has never seen the late set's camera. The ensemble knows that set's training photos."""
    return Model(shipped_model().ensemble, read_weights(BEFORE_LATE_SET))


def unseen_camera_group(data: Path) -> Group:
    title = f"{LATE_SET}, validation photos, by the network from before that set"
    return Group(title, validation_items(data, LATE_SET), before_late_set())


def interval(values: Sequence[float], digits: int = 3, statistic: Callable[..., float] = np.mean) -> str:
    """The mean, with a 95% interval from resampling photos."""
    if not len(values):
        return "–"
    draws = np.random.default_rng(0).choice(values, (2000, len(values)))
    low, high = np.percentile(statistic(draws, axis=1), (2.5, 97.5))
    return f"{statistic(values):.{digits}f} ({low:.{digits}f}–{high:.{digits}f})"


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, row))} |", flush=True)
