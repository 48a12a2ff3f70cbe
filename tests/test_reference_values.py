"""The sample photo's labels and measures against stored ones, so that drift shows.

After a change that is meant to move them, `python -m tests.test_reference_values` stores them again.
"""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from avviewer.analysis.row import COLUMNS
from avviewer.api import analyze
from avviewer.assets import asset

STORED = Path(__file__).parent / "reference"
# Another CPU rounds the network's sums differently, which moves a few pixels at the vessels' edges.
LEAST_DICE = 0.99
RELATIVE_TOLERANCE = 0.01
# A count, or a measure of a small region, moves by more when a single twig comes or goes.
LOOSE_COLUMNS, LOOSE_TOLERANCE = COLUMNS[COLUMNS.index("um_per_px") :], 0.1
COLORS = {"artery": (255, 0, 0), "vein": (0, 0, 255)}


@pytest.fixture(scope="module")
def sample():
    return analyze(asset("sample.jpg"))


@pytest.mark.parametrize("label", COLORS)
def test_the_sample_keeps_its_labels(sample, label):
    with Image.open(STORED / "sample.png") as image:
        stored, found = ((each == COLORS[label]).all(2) for each in (np.array(image.convert("RGB")), sample.labels))
    assert 2 * (stored & found).sum() / (stored.sum() + found.sum()) >= LEAST_DICE


def test_the_sample_keeps_its_measures(sample):
    stored = json.loads((STORED / "sample.json").read_text())
    assert {name: sample.measures[name] for name in stored} == {name: near(name, stored[name]) for name in stored}


def near(name, value):
    if name in LOOSE_COLUMNS and isinstance(value, int | float):
        return pytest.approx(value, rel=LOOSE_TOLERANCE, abs=2 if isinstance(value, int) else 0.002)
    return pytest.approx(value, rel=RELATIVE_TOLERANCE) if isinstance(value, float) else value


def main():
    result = analyze(asset("sample.jpg"))
    STORED.mkdir(exist_ok=True)
    Image.fromarray(result.labels).save(STORED / "sample.png", optimize=True)
    measures = {name: value for name, value in result.measures.items() if name != "model"}
    (STORED / "sample.json").write_text(json.dumps(measures, indent=2) + "\n")


if __name__ == "__main__":
    main()
