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
from avviewer.analysis.propose import Proposer
from avviewer.classify.kinds import Kind
from avviewer.jobs.progress import quietly
from avviewer.network.weights import shipped_design
from avviewer.study.study import Study
from avviewer.vessels.errors import CancelledError, UserError
from avviewer.vessels.label_image import label_image
from avviewer.workflows.learning import adapt, learn, training
from avviewer.workflows.learning.sources import study_material
from avviewer.workflows.rules.models import model_in_use, proposer_in_use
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
    assert "takes over. On 5 photos that it had not seen, the stretches to mend fell" in capsys.readouterr().out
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
        (4, 2, [], "swapped in 2 of 4 photos"),
        (3, 0, [], "No other way of labeling or drawing did better"),
        pytest.param(1, 0, ["--adapt-network"], "2 more patients", marks=needs_torch),
        pytest.param(6, 3, ["--adapt-network"], "swapped in 3 of 6", marks=needs_torch),
    ],
)
def test_train_keeps_and_writes_the_model_it_had(fundus, proposal, tmp_path, capsys, count, swapped, options, reason):
    write_clinic(tmp_path, fundus, label_image(proposal.size, proposal.segments.values()), count, swapped)
    assert run("train", tmp_path, "--out", tmp_path / "m.avmodel", *options) == bool(swapped)
    said, problems = capsys.readouterr()
    assert problems.count("was left out: artery and vein seem to be swapped") == swapped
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
    """The slow stage alone, on three patients."""
    material = study_material(study, proposer := proposer_in_use(study))
    material = replace(material, sources=material.sources[:3])
    return adapt.adapt(material, proposer.model, Kind.RANDOM_FOREST, 0.01, progress, 1)


@needs_torch
def test_every_patient_teaches_one_copy_and_judges_the_other_and_a_model_of_an_earlier_design_can_be_beaten(
    clinic_study, monkeypatch
):
    taught, tune = [], adapt.Tuner.tune

    def recorded(tuner, weights, groups, *rest):
        taught.extend(groups)
        copies = tune(tuner, weights, groups, *rest)
        assert all((copy["head.bias"] != weights["head.bias"]).any() for copy in copies)
        return [weights, weights]  # what a second of training does depends on the machine

    monkeypatch.setattr(adapt.Tuner, "tune", recorded)
    parent = replace(weak_model(), design=replace(shipped_design(), name="earlier"))
    with Study(clinic_study) as study:
        study.photos.describe([1, 2], {"patient": "both eyes"})
        eyes = {study.photos.get(photo).hash for photo in (1, 2)}
        outcome = adapt.adapt(study_material(study, Proposer(parent)), parent, Kind.RANDOM_FOREST, 0.01, quietly, 2)
    assert outcome.passed
    assert (outcome.record.parent, outcome.model.design) == (parent.name, shipped_design())
    assert sorted(taught[0] + taught[1]) == sorted(outcome.candidate.trial.looks) == sorted(outcome.candidate.learned)
    assert any(eyes <= set(group) for group in taught)
    assert not tuners()


@needs_torch
@pytest.mark.parametrize(("owner", "stage"), [(adapt, "match_photo"), (adapt.Tuner, "tune"), (training, "refit")])
def test_adapting_can_be_canceled_at_any_stage(clinic_study, monkeypatch, owner, stage):
    reached, original = [], getattr(owner, stage)
    monkeypatch.setattr(adapt.Tuner, "tune", lambda _, weights, *rest: [weights, weights])
    monkeypatch.setattr(owner, stage, lambda *arguments: reached.append(stage) or original(*arguments))

    def progress(_share):
        if reached:
            raise CancelledError

    with Study(clinic_study) as study, pytest.raises(CancelledError):
        adapted(study, progress)
    assert not tuners()


@needs_torch
def test_a_crash_of_the_tuning_process_is_a_message_and_what_the_quick_stage_learned_stays(clinic_study, monkeypatch):
    before, tune = contents(clinic_study), adapt.Tuner.tune

    def crash():
        for child in tuners():
            child.kill()

    monkeypatch.setattr(adapt.Tuner, "tune", lambda *arguments: tune(*arguments[:-1], crash))
    with Study(clinic_study) as study:
        stages = learn.learn_in_study(study, learn.Plan(minutes=0.01), quietly)
        quick = next(stages)
        with pytest.raises(UserError, match="stopped unexpectedly"):
            next(stages)
    assert contents(clinic_study)[:3] == (quick.model.name, *before[1:3])
    assert quick.passed


# The last is within the transaction that stores the model.
@pytest.mark.parametrize("target", ["retrain.match_photo", "learn.use_model"])
def test_training_that_is_killed_at_any_stage_changes_nothing(clinic_study, tmp_path, target):
    with Study(clinic_study) as study:
        for reading in study.readings.all()[3:]:
            study.readings.remove(reading.id)
    before = contents(clinic_study)
    (out := tmp_path / "m.avmodel").write_bytes(older := weak_model().to_bytes())
    script = (
        "import os, signal, sys; from avviewer.cli.main import main;"
        "from avviewer.workflows.learning import learn, retrain;"
        f"{target} = lambda *_: os.kill(os.getpid(), getattr(signal, 'SIGKILL', signal.SIGTERM)); main(sys.argv[1:])"
    )
    ended = subprocess.run([sys.executable, "-c", script, "train", clinic_study, "--out", out], capture_output=True)
    assert ended.returncode in (-9, signal.SIGTERM)
    assert (contents(clinic_study), out.read_bytes()) == (before, older)


@needs_torch
def test_the_tuning_process_ends_with_a_parent_that_is_killed():
    script = (
        "import os, signal; from avviewer.network.training.process import Tuner;"
        "tuner = Tuner(1); os.kill(os.getpid(), getattr(signal, 'SIGKILL', signal.SIGTERM))"
    )
    # The output ends only once the tuning process, which shares it, has ended too.
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode in (-9, signal.SIGTERM)
