"""Write a report into a folder, in place of an earlier report but never of the user's own files."""

import json
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from avviewer.formats.file_errors import check_replaceable, explain
from avviewer.photo.read import hash_if_readable
from avviewer.vessels.errors import UserError

_RECORD = ".avviewer-files.json"  # the name and hash of each file that we wrote here
# The first release kept no record. Its reports are known by how their pages begin.
_PAGE_START = b'<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><title>'
_PAGE_STYLES = (b'Agreement</title></head><body style="font-family:', b"{ font-family: sans-serif; max-width: 75em;")


@contextmanager
def report_folder(out: Path, names: Sequence[str]) -> Iterator[Path]:
    """A folder to write the report in. Once that is whole, its files move to `out`.

    `names` are those of its files that are known beforehand, the page first. Raises UserError if a file of the user's
    is in the way, or one of ours is open in another program: at once if that is known, and else after keeping the
    report in a folder of its own.
    """
    record = _read_record(out)
    unrecorded = names[0] not in record and _is_from_first_release(out / names[0])

    def obstacle(wanted: Sequence[str], advice: str = "") -> str:
        try:
            check_replaceable(out / name for name in wanted)
        except PermissionError as error:
            return explain(error)
        present = (name for name in wanted if (out / name).exists() and (name in record or not unrecorded))
        name = next((name for name in present if record.get(name) != hash_if_readable(out / name)), "")
        return f"{out / name} is not AV Viewer's, or has been changed since.{advice}" if name else ""

    if problem := obstacle(names, " Choose another folder."):
        raise UserError(problem)
    out.mkdir(parents=True, exist_ok=True)
    # Not through tempfile: on Windows, files keep the private rights of its folders when they are moved out.
    (draft := out / f".partial-{secrets.token_hex(4)}").mkdir()
    try:
        yield draft
        written = {path.name: hash_if_readable(path) for path in draft.iterdir()}
        if problem := obstacle(list(written)):
            kept = draft.rename(out / draft.name.replace(".partial", "report"))
            raise UserError(f"{problem} The new report is in {kept}.")
        for name in written:
            (draft / name).replace(out / name)
        (out / _RECORD).write_text(json.dumps(record | written, indent=1))
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _read_record(out: Path) -> dict[str, str]:
    try:
        return dict(json.loads((out / _RECORD).read_bytes()))
    except (OSError, TypeError, ValueError):
        return {}


def _is_from_first_release(page: Path) -> bool:
    if not page.is_file():
        return False
    with page.open("rb") as file:
        start = file.read(1000)
    return start.startswith(_PAGE_START) and any(style in start for style in _PAGE_STYLES)
