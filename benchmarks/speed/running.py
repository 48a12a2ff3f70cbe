"""Run Python on the working tree or on a release, and see what it costs."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

WORKING_TREE = Path(__file__).parents[2]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: int  # the most of all its processes together
    output: str


def checked_out(commit: str, folder: Path) -> Path:
    folder.mkdir()
    archive = subprocess.run(["git", "archive", commit], cwd=WORKING_TREE, capture_output=True, check=True).stdout
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    return folder


def command_cost(tree: Path, *arguments: object) -> Cost:
    start, cpu_before, most = time.monotonic(), sum(os.times()[2:4]), 0
    command, environment = [sys.executable, *map(str, arguments)], os.environ | {"PYTHONPATH": str(tree)}
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen(command, cwd=tree, env=environment, stdout=output, stderr=output)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                most = max(most, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
            time.sleep(0.05)
        output.seek(0)
        cost = Cost(time.monotonic() - start, sum(os.times()[2:4]) - cpu_before, most // 10**6, output.read())
    assert process.returncode == 0, cost.output
    return cost


def copies(photos: list[Path], count: int, folder: Path) -> Path:
    """Bytes after a picture's end give each copy a hash of its own."""
    folder.mkdir(parents=True)
    for index in range(count):
        photo = photos[index % len(photos)]
        (folder / f"{index:05}{photo.suffix}").write_bytes(photo.read_bytes() + str(index).encode())
    return folder
