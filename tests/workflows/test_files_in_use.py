"""On Windows, a file that Excel has open can be neither replaced nor removed."""

import errno
import os
import shutil
import sqlite3
import sys
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest
from PIL import Image

from avviewer.formats.file_errors import explain
from avviewer.formats.own_folders import make_empty_folder
from avviewer.formats.report_folder import report_folder
from avviewer.formats.sqlite_address import sqlite_address
from avviewer.formats.tables import write_table
from avviewer.vessels.errors import UserError
from avviewer.workflows.cohort import batch
from tests.command_line import run, table

IN_USE = "is open in another program"


@contextmanager
def held_open(path):
    """On Windows it really is. Other systems are made to refuse what Windows would."""

    def refusing(call):
        def refuse(*paths, **options):
            if path.absolute() in (Path(each).absolute() for each in paths):
                first, *second = map(str, paths)
                raise PermissionError(errno.EACCES, "Access is denied", first, None, *second)
            return call(*paths, **options)

        return refuse

    with path.open("rb"), pytest.MonkeyPatch.context() as patch:
        if sys.platform != "win32":
            for name in ("replace", "rename", "unlink"):
                patch.setattr(os, name, refusing(getattr(os, name)))
        yield


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and ".avstudy" not in path.name}


@pytest.fixture(scope="module")
def analyzed(tmp_path_factory, fundus):
    folder = tmp_path_factory.mktemp("analyzed")
    Image.fromarray(fundus).save(folder / "eye.png", compress_level=1)
    assert run("analyze", folder / "eye.png", "--out", folder / "out") == 0
    return folder


@pytest.fixture
def out(analyzed, tmp_path):
    return shutil.copytree(analyzed / "out", tmp_path / "out")


@pytest.mark.parametrize("name", ["results.csv", "vessels.csv", "cohort.html"])
def test_analyze_names_an_open_table_before_it_changes_anything(analyzed, out, name, capsys):
    before = contents(out)
    with held_open(out / name):
        assert run("analyze", analyzed / "eye.png", "--zone", "C", "--out", out) == 2
    assert f"{out / name} {IN_USE}" in capsys.readouterr().err
    assert contents(out) == before


def test_analyze_names_an_open_map_that_it_must_replace(analyzed, out, capsys):
    with held_open(out / "labels/eye.png"):
        assert run("analyze", analyzed / "eye.png", "--zone", "C", "--out", out) == 2
    assert f"{out / 'labels/eye.png'} {IN_USE}" in capsys.readouterr().err


def test_a_table_that_is_opened_during_the_run_costs_no_analysis(analyzed, tmp_path, monkeypatch, capsys):
    results, run_task = tmp_path / "results.csv", batch.run_task
    with ExitStack() as excel:
        monkeypatch.setattr(batch, "run_task", lambda task: excel.enter_context(held_open(results)) or run_task(task))
        assert run("analyze", analyzed / "eye.png", "--out", tmp_path) == 2
    assert f"{results} {IN_USE}" in capsys.readouterr().err
    assert run("analyze", analyzed / "eye.png", "--out", tmp_path) == 0
    assert "1 were done already" in capsys.readouterr().out
    assert table(results) == table(analyzed / "out/results.csv")
    assert [path.name for path in tmp_path.glob("results*")] == ["results.csv"]


def test_a_report_is_refused_at_once_or_else_kept(tmp_path):
    def write(text, known):
        with report_folder(tmp_path, known) as draft:
            for name in ("page.html", "table.csv"):
                (draft / name).write_text(text)

    write("first", ["page.html"])
    with held_open(tmp_path / "table.csv"):
        with pytest.raises(UserError, match=f"table.csv {IN_USE}.* try again.$"):
            write("second", ["page.html", "table.csv"])
        with pytest.raises(UserError, match=f"table.csv {IN_USE}.* The new report is in"):
            write("third", ["page.html"])
    assert sorted(path.read_text() for path in tmp_path.rglob("page.html")) == ["first", "third"]


def test_an_open_table_stays_whole_and_is_named_instead_of_our_scratch_file(tmp_path):
    (path := tmp_path / "progress.csv").write_text("earlier")
    with held_open(path), pytest.raises(PermissionError) as refusal:
        write_table(path, ["photo"], [])
    assert explain(refusal.value).startswith(f"{path} {IN_USE}")
    assert contents(tmp_path) == {path: b"earlier"}


def test_other_failures_are_worded_without_numbers(tmp_path):
    new = str(tmp_path / "new.csv")
    assert explain(PermissionError(errno.EACCES, "Permission denied", new)).startswith(f"You may not use {tmp_path}.")
    assert explain(OSError(errno.ENOSPC, "No space left on device")).startswith("The disk is full.")
    assert explain(OSError(errno.EROFS, "Read-only disk", new)) == f"{new} cannot be used: Read-only disk."
    assert explain(UserError("As it is.")) == "As it is."


def test_a_folder_with_only_the_hidden_files_of_windows_takes_an_export(tmp_path):
    (tmp_path / "desktop.ini").touch()
    make_empty_folder(tmp_path)
    (tmp_path / "mine.ini").touch()
    with pytest.raises(UserError, match="not empty"):
        make_empty_folder(tmp_path)


def test_sqlite_reaches_a_path_that_begins_as_one_on_a_server_does(tmp_path):
    path = tmp_path / "Müller #1 100%.avstudy"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 7")
    doubled = Path(f"\\\\?\\{path}" if sys.platform == "win32" else f"/{path}")
    with closing(sqlite3.connect(sqlite_address(doubled, "mode=ro"), uri=True)) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (7,)


def test_a_report_is_not_written_in_a_private_folder_whose_rights_it_would_keep_on_windows(tmp_path, monkeypatch):
    modes, make = [], os.mkdir
    monkeypatch.setattr(os, "mkdir", lambda path, mode=0o777: (modes.append(mode), make(path, mode)))
    with report_folder(tmp_path / "out", ["page.html"]) as draft:
        (draft / "page.html").write_text("page")
    assert (set(modes), [path.name for path in (tmp_path / "out").glob("[!.]*")]) == ({0o777}, ["page.html"])
