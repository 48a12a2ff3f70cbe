"""Nothing leaves the computer, and nothing is left on it unasked."""

import os
import shutil
import subprocess
import sys
from importlib.metadata import requires
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parent.parent
# Every Python process of the run loads this first, the workers too.
WATCHER = """
import os, sys

def watch(event, arguments):
    if event.startswith("socket.") and event != "socket.gethostname":
        print("SOCKET", event, file=sys.stderr)
    if event == "import" and arguments[0] == "onnxruntime":
        print("TELEMETRY OFF:", os.environ.get("ORT_DISABLE_TELEMETRY"), file=sys.stderr, flush=True)
        if os.environ.get("STOP_AT_ONNXRUNTIME"):
            os._exit(0)

sys.addaudithook(watch)
"""


@pytest.fixture
def account(tmp_path):
    """A new user's environment. It inherits little, since onnxruntime keeps quiet where it sees a build server."""
    (tmp_path / "home").mkdir()
    (tmp_path / "watcher").mkdir()
    (tmp_path / "watcher/sitecustomize.py").write_text(WATCHER)
    folders = ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TMPDIR", "TEMP")
    return {
        **{name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ},
        **dict.fromkeys(folders, str(tmp_path / "home")),
        "PYTHONPATH": os.pathsep.join([str(tmp_path / "watcher"), str(ROOT)]),
    }


def test_analyze_writes_only_its_output_and_opens_no_socket(account, photos, tmp_path):
    before, calls = set(tmp_path.rglob("*")), tmp_path / "calls"
    command = [sys.executable, "-B", "-m", "avviewer", "analyze", photos, "--out", tmp_path / "out", "--jobs", "1"]
    # Python's own hook does not see what a compiled library does.
    trace = ["strace", "-f", "--seccomp-bpf", "-qq", "-e", "trace=%network", "-e", "signal=none", "-o", calls]
    traced = shutil.which("strace") and subprocess.run([*trace, "true"], capture_output=True).returncode == 0
    done = subprocess.run(
        [*trace, *command] if traced else command, env=account, cwd=tmp_path / "home", capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert {path.relative_to(tmp_path).parts[0] for path in set(tmp_path.rglob("*")) - before - {calls}} == {"out"}
    assert "SOCKET" not in done.stderr
    assert not traced or "AF_INET" not in calls.read_text()
    assert done.stderr.count("TELEMETRY OFF: 1") == done.stderr.count("TELEMETRY OFF") >= 1


@pytest.mark.parametrize(
    "program",
    [
        pytest.param("import avviewer.api", id="the API"),
        pytest.param("import pickle; pickle.loads(b'cavviewer.workflows.cohort.task\\nrun_task\\n.')", id="Dask"),
        pytest.param(
            f"import runpy; runpy.run_path({str(ROOT / 'avviewer/__main__.py')!r}); import avviewer.gui.shell.window",
            id="the packaged window",
        ),
    ],
)
def test_telemetry_is_off_before_onnxruntime_loads(account, program):
    program += "; import avviewer.network.inference"
    environment = account | {"STOP_AT_ONNXRUNTIME": "1", "ORT_DISABLE_TELEMETRY": "0"}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    assert "TELEMETRY OFF: 1" in done.stderr


def test_the_pydicom_that_downloads_files_on_import_is_ruled_out():
    (pydicom,) = (each for each in map(Requirement, requires("avviewer")) if each.name == "pydicom")
    assert "3.0.0" not in pydicom.specifier
