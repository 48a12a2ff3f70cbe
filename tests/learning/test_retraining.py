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
from avviewer.classify.gate import Decision, JudgedPhoto, Trial
from avviewer.classify.mistakes import Mistakes
from avviewer.jobs.clock import Clock
from avviewer.jobs.progress import quietly
from avviewer.network.thresholds import Thresholds
from avviewer.network.training.process import Tuner
from avviewer.network.weights import shipped_design
from avviewer.study.study import Study
from avviewer.vessels.errors import CancelledError, UserError
from avviewer.vessels.label_image import flags_of
from avviewer.workflows.learning import candidate, learn
from avviewer.workflows.learning.candidate import Plan
from avviewer.workflows.learning.outcome import Candidate, Outcome
from avviewer.workflows.learning.sources import study_material
from avviewer.workflows.learning.trials import running_trial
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


def test_a_better_model_takes_over_and_tells_nothing_of_its_photos(clinic_study, tmp_path, capsys):
    before, out = contents(clinic_study), tmp_path / "m.avmodel"
    with Study(clinic_study) as study:
        study.photos.describe([1, 2], {"patient": "secret-patient"})
        hashes = [photo.hash for photo in study.photos.all()]
    assert run("train", clinic_study, "--out", out) == 0
    assert "photos that it had not seen, the wrongly drawn area fell" in capsys.readouterr().out
    name, *after = contents(clinic_study)
    assert (name, after[:2]) == (read_model(out).name, list(before[1:3]))
    assert name != before[0]
    with zipfile.ZipFile(out) as archive:
        unpacked = b"".join(map(archive.read, archive.namelist())) + out.read_bytes()
    assert b"AV Viewer model" in unpacked
    for secret in ("secret", "0.png", clinic_study.name, *hashes):
        assert not any(secret.encode(encoding) in unpacked for encoding in ("utf-8", "utf-32-le"))
    assert not any(bytes.fromhex(each) in unpacked for each in hashes)

    assert run("analyze", clinic_study.parent / "images/0.png", "--out", tmp_path / "new", "--model", out) == 0
    assert table(tmp_path / "new/results.csv")[0]["model"] == f"network {name}"


@pytest.mark.parametrize(
    ("count", "swapped", "options", "reason"),
    [
        (1, 0, [], "2 more patients"),
        (4, 2, [], "swapped in 2 of 4 photos"),
        (3, 0, [], "that it had not seen, the wrongly drawn area"),
        pytest.param(1, 0, ["--adapt-network"], "2 more patients", marks=needs_torch),
        pytest.param(6, 3, ["--adapt-network"], "swapped in 3 of 6", marks=needs_torch),
    ],
)
def test_train_keeps_and_writes_the_model_it_had(fundus, proposal, tmp_path, capsys, count, swapped, options, reason):
    write_clinic(tmp_path, fundus, flags_of(proposal), count, swapped)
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


@needs_torch
def test_no_patient_both_teaches_and_judges_and_a_model_that_cannot_be_trained_can_be_beaten(clinic_study, monkeypatch):
    taught = []
    monkeypatch.setattr(Tuner, "tune", lambda _, weights, keys, share_done: taught.extend(keys) or weights)
    parent = replace(weak_model(), design=replace(shipped_design(), name="earlier", graph="other.onnx"))
    parent.__dict__["network"] = weak_model().network
    with Study(clinic_study) as study:
        study.photos.describe([1, 2], {"patient": "both eyes"})
        eyes, proposer = {study.photos.get(photo).hash for photo in (1, 2)}, Proposer(parent)
        monkeypatch.setattr(candidate, "_TRIED_FOR_SIZE", 0)
        outcome = candidate.learn(study_material(study, proposer), proposer, Plan(minutes=0.01), quietly)
    judges = outcome.candidate.trial.looks.keys()
    assert (outcome.passed, outcome.record.parent, outcome.model.design) == (True, parent.name, shipped_design())
    assert (taught, len({*taught, *judges}), len(taught) + len(judges)) == (outcome.candidate.learned, 5, 5)
    assert eyes <= set(taught) or eyes <= judges
    assert not tuners()


def test_learning_goes_on_from_a_model_on_trial_and_is_judged_on_patients_that_neither_has_seen(
    clinic_study, monkeypatch
):
    starts, told, original = [], [], learn.learn
    monkeypatch.setattr(Trial, "decision", Decision.ON_TRIAL)
    monkeypatch.setattr(learn, "learn", lambda *arguments: starts.append(arguments[-1]) or original(*arguments))
    with Study(clinic_study) as study:
        first, second = (learn.learn_in_study(study, Plan(), quietly, told.append).candidate for _ in range(2))
        assert (starts[0], starts[1].name) == (None, first.model.name)
        assert (running_trial(study).candidate, model_in_use(study).name) == (second.model.name, weak_model().name)
    assert second.trial.looks.keys().isdisjoint([*first.learned, *second.learned])
    assert told[0].startswith("Learning from 3 finished photos. It is then tested on 2 more photos.")


@pytest.mark.parametrize(("later", "replaces"), [((0.52, 0.04), False), ((0.4, 0.2), False), ((0.44, 0.04), True)])
def test_only_a_candidate_that_is_further_ahead_replaces_the_one_on_trial(clinic_study, monkeypatch, later, replaces):
    def learned(sensitivity, after):
        model = replace(weak_model(), thresholds=Thresholds(sensitivity, 0))
        trial = Trial({study.photos.all()[0].hash: JudgedPhoto("1", Mistakes(0.5, 0.04), Mistakes(*after))})
        outcome = Outcome(weak_model(), candidate=Candidate(model, "Learning", trial, [], 0))
        monkeypatch.setattr(learn, "learn", lambda *_: outcome)
        learn.learn_in_study(study, Plan(), quietly)
        return model.name

    with Study(clinic_study) as study:
        names = learned(0.5, (0.46, 0.04)), learned(1.0, later)
        assert running_trial(study).candidate == names[replaces]


@needs_torch
@pytest.mark.parametrize("stage", ["match_photo", "refit"])
def test_adapting_can_be_canceled_at_any_stage(clinic_study, monkeypatch, stage):
    reached, original = [], getattr(candidate, stage)
    monkeypatch.setattr(Tuner, "tune", lambda _, weights, *rest: weights)
    monkeypatch.setattr(candidate, "_TRIED_FOR_SIZE", 0)
    monkeypatch.setattr(candidate, stage, lambda *arguments: reached.append(stage) or original(*arguments))

    def progress(_share):
        if reached:
            raise CancelledError

    with Study(clinic_study) as study, pytest.raises(CancelledError):
        learn.learn_in_study(study, Plan(minutes=0.01), progress)
    assert not tuners()


@needs_torch
def test_a_crash_of_the_tuning_process_is_a_message_and_changes_nothing(clinic_study, monkeypatch):
    before, tune = contents(clinic_study), Tuner.tune

    def crash():
        for child in tuners():
            child.kill()
        return 0

    monkeypatch.setattr(Tuner, "tune", lambda *arguments: tune(*arguments[:-1], crash))
    monkeypatch.setattr(candidate, "_TRIED_FOR_SIZE", 0)
    with Study(clinic_study) as study, pytest.raises(UserError, match="stopped unexpectedly"):
        learn.learn_in_study(study, Plan(minutes=0.01), quietly)
    assert contents(clinic_study) == before


def test_time_that_a_job_is_held_up_does_not_count(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    share_done = Clock(100, lambda _: now.insert(0, now[0] + 500)).until(40)
    now[0] += 10
    assert [share_done(), share_done()] == [0.25, 0.25]


# The last is within the transaction that stores the model.
@pytest.mark.parametrize("target", ["candidate.match_photo", "learn.use_model"])
def test_training_that_is_killed_at_any_stage_changes_nothing(clinic_study, tmp_path, target):
    with Study(clinic_study) as study:
        for reading in study.readings.all()[3:]:
            study.readings.remove(reading.id)
    before = contents(clinic_study)
    (out := tmp_path / "m.avmodel").write_bytes(older := weak_model().to_bytes())
    script = (
        "import os, signal, sys; from avviewer.cli.main import main;"
        "from avviewer.workflows.learning import candidate, learn;"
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
