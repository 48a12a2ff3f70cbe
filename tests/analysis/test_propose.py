import subprocess
import sys

import numpy as np
import pytest

from avviewer.analysis.model import shipped_model
from avviewer.analysis.propose import Proposer
from avviewer.network.disc import fit_disc
from avviewer.vessels.label_image import ARTERY, VEIN, flags_of


def test_the_sample_photo_gets_arteries_veins_and_its_disc(proposal):
    flags = flags_of(proposal)
    assert all(0.015 < np.mean(flags == flag) < 0.08 for flag in (ARTERY, VEIN))
    assert np.hypot(proposal.disc.x - 130, proposal.disc.y - 365) < proposal.disc.diameter / 4


@pytest.mark.parametrize("method", ["matched-filter", "lbp-mlp"])
def test_the_papers_segmenters_find_much_the_same_vessels_as_the_network(fundus, proposal, method):
    theirs, ours = flags_of(Proposer(shipped_model(), method)(fundus)) > 0, flags_of(proposal) > 0
    assert 2 * (theirs & ours).sum() / (theirs.sum() + ours.sum()) > 0.5


def test_no_disc_is_invented_where_none_is_in_view(fundus):
    vessels = Proposer(shipped_model())(np.ascontiguousarray(fundus[200:600, 280:720]))
    assert vessels.segments
    assert vessels.disc is None


def test_a_disc_that_the_field_cuts_off_keeps_its_size():
    y, x = np.mgrid[:400, :400]
    logit = (50 - np.hypot(x - 20, y - 200)).astype(np.float32)[4::8, 4::8]
    assert fit_disc(logit, np.ones((400, 400), bool)) == pytest.approx([20, 200, 100], abs=2)


def test_analysis_imports_neither_qt_nor_torch_nor_scikit_learn(photos, tmp_path):
    script = (
        "import sys; from avviewer.cli.main import main; main(sys.argv[1:]);"
        "print([name for name in ('PySide6', 'torch', 'sklearn') if name in sys.modules])"
    )
    arguments = ["analyze", photos / "a.png", "--out", tmp_path / "out"]
    assert subprocess.check_output([sys.executable, "-c", script, *arguments], text=True).endswith("[]\n")
