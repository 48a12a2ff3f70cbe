import importlib
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from avviewer.assets import asset
from avviewer.cli.main import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return [
        block for page in PAGES for block in re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    ]


@pytest.fixture
def reader(tmp_path, monkeypatch, clinic):
    """The files that the docs speak of, in the working folder."""
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()
    shutil.copy(asset("sample.jpg"), "photos/eye.jpg")
    shutil.copytree(clinic, "data-set", ignore=shutil.ignore_patterns("[1234].png"))
    shutil.copytree("data-set/av", "data-set/vessels")
    Path("data-set/patients.csv").write_text("image,patient\n0,P17\n")


def test_the_commands_in_the_docs_run(reader):
    lines = [shlex.split(line, comments=True) for block in blocks("sh") for line in block.splitlines()]
    commands = dict.fromkeys(
        tuple(line[1:]) for line in lines if line[:1] == ["avviewer"] and "--cluster" not in line[1:]
    )
    assert len(commands) > 7
    for command in filter(None, commands):
        if command[0] == "report":  # it starts Qt without widgets, and no later test of this process could have any
            subprocess.run([sys.executable, "-m", "avviewer", *command], check=True)
        else:
            assert main(command) == 0, command


def test_the_python_in_the_docs_runs(reader, capsys):
    exec("\n".join(blocks("python")), {})
    assert re.match(r"ok 0\.\d+ 0\.\d+ 0\.\d+\n", capsys.readouterr().out)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


@pytest.mark.parametrize(
    "name", sorted(set(re.findall(r"python -m ([\w.]+)", "".join(page.read_text("utf-8") for page in PAGES))))
)
def test_every_script_that_the_docs_name_can_be_loaded(name):
    module = importlib.import_module(name)
    assert callable((importlib.import_module(f"{name}.__main__") if hasattr(module, "__path__") else module).main)


def test_every_source_file_that_the_docs_name_exists():
    names = re.findall(r"`([\w/]+/\w+\.(?:py|sql))`", "".join(page.read_text("utf-8") for page in PAGES))
    missing = {name for name in names if not any((top / name).exists() for top in (ROOT, ROOT / "avviewer"))}
    assert missing == {"study/migrations/to_N.sql"}
