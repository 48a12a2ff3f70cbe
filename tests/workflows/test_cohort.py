import os
import shutil
import subprocess
import sys
import time

import pytest

from avviewer.jobs.workers import run_locally
from avviewer.study.study import Study
from tests.command_line import run, table


def outputs(folder):
    return [(folder / name).read_bytes() for name in ("results.csv", "vessels.csv", "cohort.html")], {
        path.name: path.read_bytes() for path in (folder / "labels").iterdir()
    }


@pytest.fixture(scope="module")
def plain_run(clinic, tmp_path_factory):
    out = tmp_path_factory.mktemp("plain")
    command = [sys.executable, "-m", "avviewer", "analyze", clinic / "images", "--out", out, "--jobs", "2"]
    subprocess.run(command, check=True, capture_output=True)
    return outputs(out)


def wait_for_a_row(process, out):
    while process.poll() is None and not ((out / "results.csv").exists() and table(out / "results.csv")):
        time.sleep(0.05)


def test_a_killed_run_goes_on_and_a_later_one_redoes_only_what_is_outdated(clinic, plain_run, tmp_path, capsys):
    photos, out = shutil.copytree(clinic / "images", tmp_path / "photos"), tmp_path / "out"
    command = [sys.executable, "-m", "avviewer", "analyze", photos, "--out", out, "--jobs", "1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        wait_for_a_row(process, out)
        process.kill()
        process.communicate()  # which ends only once the orphaned worker has ended too
    written = len(table(out / "results.csv"))

    def done_already(*options):
        assert run("analyze", photos, "--out", out, *options) == 0
        return int(capsys.readouterr().out.partition("AVR.")[2].partition("were")[0].strip() or 0)

    assert 0 < written <= done_already() < 5
    assert outputs(out) == plain_run
    (out / "labels/0.png").write_bytes(b"")
    shutil.copy(photos / "2.png", photos / "1.png")
    assert done_already() == 3
    maps = outputs(out)[1]
    assert (maps["0.png"], maps["1.png"]) == (plain_run[1]["0.png"], maps["2.png"])
    with Study(out / "cohort.avstudy") as study:
        assert len(study.photos.all()) == 4
    shutil.copy(photos / "3.png", photos / "1.png")
    assert done_already() == 4
    assert [row["photo"] for row in table(out / "results.csv")] == [f"{index}.png" for index in range(5)]
    for name in "0123":
        (photos / f"{name}.png").unlink()
    assert [
        done_already(*options) for options in ([], ["--zone", "C"], ["--zone", "C", "--model", clinic / "weak.avmodel"])
    ] == [1, 0, 0]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such names")
def test_names_in_another_encoding_keep_their_own_rows_maps_and_photos(photos, tmp_path):
    for path, name in zip(sorted(photos.iterdir()), (b"M\xfcller.png", b"M\xf6ller.png"), strict=True):
        path.rename(photos / os.fsdecode(name))
    assert run("analyze", photos, "--out", tmp_path, "--jobs", 1) == 0
    assert len({(tmp_path / row["labels"]).read_bytes() for row in table(tmp_path / "results.csv")}) == 2
    with Study(tmp_path / "cohort.avstudy") as study:
        assert [photo.path.exists() for photo in study.photos.all()] == [True, True]


def square_or_die(number):
    return os._exit(1) if number == 2 else number**2


def test_a_worker_that_dies_costs_its_own_task_only():
    assert dict(run_locally(square_or_die, range(6), 2)) == {0: 0, 1: 1, 2: None, 3: 9, 4: 16, 5: 25}


def test_a_cluster_that_loses_a_worker_gives_the_same_results(clinic, plain_run, tmp_path):
    distributed = pytest.importorskip("distributed", reason="needs the extra 'cluster'")
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1, "n_workers": 2}
    with distributed.LocalCluster(**settings) as cluster:
        command = [sys.executable, "-m", "avviewer", "analyze", clinic / "images", "--out", tmp_path]
        with subprocess.Popen([*command, "--cluster", cluster.scheduler_address]) as process:
            wait_for_a_row(process, tmp_path)
            busy = next(worker.address for worker in cluster.scheduler.workers.values() if worker.processing)
            os.kill(next(nanny.pid for nanny in cluster.workers.values() if nanny.worker_address == busy), 9)
    assert process.returncode == 0
    assert outputs(tmp_path) == plain_run
