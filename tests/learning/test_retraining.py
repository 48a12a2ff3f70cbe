import importlib.util
import multiprocessing
import signal
import subprocess
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from avviewer.analysis.model import read_model, shipped_model
from avviewer.classify.kinds import Kind
from avviewer.jobs.progress import quietly
from avviewer.network.weights import shipped_design, shipped_weights
from avviewer.study.study import Study
from avviewer.vessels.errors import CancelledError, UserError
from avviewer.vessels.label_image import label_image
from avviewer.workflows.learning import adapt, retrain
from avviewer.workflows.learning.sources import study_material
from avviewer.workflows.rules.models import model_in_use
from tests.clinic import weak_model, write_clinic
from tests.command_line import run, table

needs_torch = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="adapting needs the extra 'train'")


def tuners():
    return [child for child in multiprocessing.active_children() if child.name == "tuner"]


def contents(path):
    with Study(path) as study:
        rows = [study.database.rows(f"SELECT * FROM {name}") for name in ("readings", "steps", "models", "training")]
        return model_in_use(study).name, *rows


def test_a_better_model_takes_over_and_is_not_judged_again_on_what_it_learned(clinic_study, tmp_path, capsys):
    before, out = contents(clinic_study), tmp_path / "m.avmodel"
    with Study(clinic_study) as study:
        study.photos.describe([1, 2], {"patient": "secret-patient"})
        hashes = [photo.hash for photo in study.photos.all()]
    assert run("train", clinic_study, "--out", out) == 0
    assert "takes over. On 5 photos that it had not seen, wrong segments fell" in capsys.readouterr().out
    name, *after = contents(clinic_study)
    assert (name, after[:2]) == (read_model(out).name, list(before[1:3]))
    assert name != before[0]
    with zipfile.ZipFile(out) as archive:
        unpacked = b"".join(map(archive.read, archive.namelist())) + out.read_bytes()
    assert b"AV Viewer model" in unpacked
    for secret in ("secret", "0.png", clinic_study.name, *hashes):
        assert not any(secret.encode(encoding) in unpacked for encoding in ("utf-8", "utf-32-le"))
    assert not any(bytes.fromhex(each) in unpacked for each in hashes)

    assert run("train", clinic_study, "--out", out) == 0
    assert "Finish the photos of 3 more patients" in capsys.readouterr().out
    assert run("analyze", clinic_study.parent / "images/0.png", "--out", tmp_path / "new", "--model", out) == 0
    assert table(tmp_path / "new/results.csv")[0]["model"] == f"network {name}"


@pytest.mark.parametrize(
    ("count", "swapped", "options", "reason"),
    [
        (1, 0, [], "2 more patients"),
        (4, 2, [], "swapped in 2 of 4 photos: 0.png, 1.png"),
        (3, 0, [], "not clearly better"),
        pytest.param(1, 0, ["--adapt-network"], "4 more patients", marks=needs_torch),
        pytest.param(6, 3, ["--adapt-network"], "swapped in 3 of 6", marks=needs_torch),
    ],
)
def test_train_keeps_and_writes_the_model_it_had(fundus, proposal, tmp_path, capsys, count, swapped, options, reason):
    write_clinic(tmp_path, fundus, label_image(proposal.size, proposal.segments.values()), count, swapped)
    assert run("train", tmp_path, "--out", tmp_path / "m.avmodel", *options) == 0
    said = capsys.readouterr().out
    assert said.startswith("Kept the model it had")
    assert reason in said
    assert read_model(tmp_path / "m.avmodel").name == shipped_model().name


def test_train_replaces_neither_a_trained_model_by_the_one_it_kept_nor_any_other_file(photos, tmp_path, capsys):
    write_clinic(tmp_path / "set", np.zeros((64, 64, 3), np.uint8), np.uint8(np.eye(64) + 2 * np.eye(64, k=9)), 1)
    (trained := tmp_path / "m.avmodel").write_bytes(weak_model().to_bytes())
    for out, status, said in ((trained, 0, "was left as it is"), (photos / "a.png", 2, "is not overwritten")):
        before = out.read_bytes()
        assert run("train", tmp_path / "set", "--out", out) == status
        assert said in "".join(capsys.readouterr())
        assert out.read_bytes() == before


def test_a_data_set_without_labels_is_a_wrong_call(photos, tmp_path, capsys):
    photos.rename(tmp_path / "images")
    assert run("train", tmp_path, "--out", tmp_path / "m.avmodel") == 2
    assert "no labels to learn from" in capsys.readouterr().err


def adapted(study, progress=quietly):
    return retrain.train_study(
        study, lambda material, proposer: adapt.adapt(material, proposer.model, Kind.RANDOM_FOREST, 0.01, progress, 1)
    )


@needs_torch
def test_an_adapted_network_takes_over_and_then_learns_from_its_judges(clinic_study, monkeypatch):
    legs, tune = [], adapt.Tuner.tune

    def recorded(tuner, weights, keys, *rest):
        legs.append(len(keys))
        tuned = tune(tuner, weights, keys, *rest)
        assert any((tuned[name] != weights[name]).any() for name in tuned)
        # How much a second of training gains depends on the machine, so the gain is put in here.
        return shipped_weights()

    monkeypatch.setattr(adapt.Tuner, "tune", recorded)
    with Study(clinic_study) as study:
        outcome = adapted(study)
        assert outcome.passed
        assert model_in_use(study).basis == outcome.model.basis != weak_model().basis
    assert legs == [2, 5]
    assert not tuners()


@needs_torch
def test_a_model_of_an_earlier_design_is_judged_against_the_shipped_one_adapted(clinic_study, monkeypatch):
    monkeypatch.setattr(adapt.Tuner, "tune", lambda _, weights, *rest: weights)
    parent = replace(weak_model(), design=replace(shipped_design(), name="earlier"))
    with Study(clinic_study) as study:
        outcome = adapt.adapt(study_material(study, parent.name), parent, Kind.RANDOM_FOREST, 0.01, quietly, 1)
    assert outcome.passed
    assert (outcome.record.parent, outcome.model.basis) == (parent.name, shipped_model().basis)


@needs_torch
@pytest.mark.parametrize("stage", ["match_photo", "refit", "tune", "Trial"])
def test_adapting_that_is_canceled_at_any_stage_changes_nothing(clinic_study, monkeypatch, stage):
    before, reached = contents(clinic_study), []
    # The trial's photos are the first to be matched after tuning.
    owner, name = (adapt.Tuner, "tune") if stage in ("tune", "Trial") else (adapt, stage)
    original = getattr(owner, name)

    def marked(*arguments):
        result = original(*arguments) if stage == "Trial" else None
        reached.append(stage)
        return result or original(*arguments)

    def progress(_share):
        if reached:
            raise CancelledError

    monkeypatch.setattr(owner, name, marked)
    with Study(clinic_study) as study, pytest.raises(CancelledError):
        adapted(study, progress)
    assert contents(clinic_study) == before
    assert not tuners()


@needs_torch
def test_a_crash_of_the_tuning_process_is_a_message(clinic_study, monkeypatch):
    before, tune = contents(clinic_study), adapt.Tuner.tune

    def crash(_share):
        for child in tuners():
            child.kill()

    monkeypatch.setattr(adapt.Tuner, "tune", lambda *arguments: tune(*arguments[:-1], crash))
    with Study(clinic_study) as study, pytest.raises(UserError, match="stopped unexpectedly"):
        adapted(study)
    assert contents(clinic_study) == before


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("retrain.match_photo", []),
        ("retrain.refit", []),
        ("retrain.use_model", []),  # within the transaction that stores the model
        pytest.param("adapt._Clock.tick", ["--adapt-network"], marks=needs_torch),
    ],
)
def test_training_that_is_killed_at_any_stage_changes_nothing(clinic_study, tmp_path, target, options):
    before = contents(clinic_study)
    (out := tmp_path / "m.avmodel").write_bytes(older := weak_model().to_bytes())
    script = (
        "import os, signal, sys; from avviewer.cli.main import main;"
        "from avviewer.workflows.learning import adapt, retrain;"
        f"{target} = lambda *_: os.kill(os.getpid(), getattr(signal, 'SIGKILL', signal.SIGTERM)); main(sys.argv[1:])"
    )
    # The output ends only once the tuning process, which shares it, has ended too.
    ended = subprocess.run(
        [sys.executable, "-c", script, "train", clinic_study, "--out", out, *options], capture_output=True
    )
    assert ended.returncode in (-9, signal.SIGTERM)
    assert (contents(clinic_study), out.read_bytes()) == (before, older)
