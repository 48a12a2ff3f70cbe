"""Analyze a cohort without a window, into a folder that a later run goes on with and that the window can open."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path

from avviewer.measure.scale import Scale
from avviewer.measure.zone import Zone
from avviewer.photo.read import hash_if_readable
from avviewer.study.data_set import Item, short_names, unique_stems, with_labels
from avviewer.study.photo_tables import read_discs
from avviewer.study.study import SUFFIX, Study
from avviewer.study.tables import append_row, write_table
from avviewer.vessels.errors import UserError
from avviewer.workflows.analysis import Analysis, Recipe, Task, analyze_photo
from avviewer.workflows.history import adopt_model
from avviewer.workflows.orders import BY_NEED
from avviewer.workflows.progress import Progress
from avviewer.workflows.propose import Proposer
from avviewer.workflows.results import COLUMNS, Row
from avviewer.workflows.workers import run_locally, run_on_cluster, use_one_thread

COHORT = f"cohort{SUFFIX}"


@dataclass(frozen=True)
class Options:
    out: Path
    proposer: Proposer
    labels: Path | None = None
    palette: str | None = None
    discs: Path | None = None
    zone: Zone = Zone.B
    scale: Scale = Scale()  # noqa: RUF009 - frozen
    cluster: str | None = None


@dataclass
class Tally:
    measured: int = 0  # photos with an AVR
    reused: int = 0
    problems: list[str] = field(default_factory=list)


def analyze(photos: Sequence[Path], options: Options, jobs: int, progress: Progress) -> Tally:
    """Write a label map for each photo and results.csv. A photo that fails costs its own row only."""
    if options.labels and options.labels.resolve() == (options.out / "labels").resolve():
        raise UserError(f"The results would overwrite the label maps in {options.labels}. Choose another folder.")
    paths = [Path(os.path.abspath(photo)) for photo in photos]
    items = with_labels(paths, options.labels.absolute(), options.palette) if options.labels else map(Item, paths)
    discs = read_discs(options.discs, paths).values if options.discs else {}
    (options.out / "labels").mkdir(parents=True, exist_ok=True)
    with Study(options.out / COHORT, create=True) as study:
        run = _Run(study, [replace(item, disc=discs.get(item.photo)) for item in items], options, progress)
        # All that still holds is in the table again before any work starts, in case this run is stopped too.
        tasks = list(run.missing())
        if options.cluster:
            results = run_on_cluster(analyze_photo, tasks, options.cluster)
        elif len(photos) > 1:
            results = run_locally(analyze_photo, tasks, jobs)
        else:
            use_one_thread()
            results = ((task, analyze_photo(task)) for task in tasks)
        with closing(results):
            for task, analysis in results:
                run.keep(task, analysis)
        return run.finish()


class _Run:
    def __init__(self, study: Study, items: Sequence[Item], options: Options, progress: Progress) -> None:
        self._study, self._items, self._out, self._progress = study, items, options.out, progress
        proposer, photos = options.proposer, [item.photo for item in items]
        self._names, self._labels = short_names(photos), [f"labels/{stem}.png" for stem in unique_stems(photos)]
        given = (options.labels is not None, options.discs.name if options.discs else "", options.zone, options.scale)
        self._recipe = Recipe(proposer.model.to_bytes(), proposer.method, proposer.maker, *given)
        self._common = repr((version("avviewer"), proposer.maker, given))
        # For each photo that is done: the inputs under which the study has its row, or the row of a failure.
        self._done: dict[int, str | Row] = {}
        self._tally = Tally()
        self._hashes: dict[int, str] = {}
        _set_up(study, options)
        write_table(self._out / "results.csv", COLUMNS, [])

    def missing(self) -> Iterator[Task]:
        """The photos without a result that still holds. The others are reported on the way."""
        for place, item in enumerate(self._items):
            files = [hash_if_readable(path) for path in (item.photo, item.labels, item.veins) if path]
            inputs = hashlib.sha256(repr((self._common, files, item, self._labels[place])).encode()).hexdigest()
            self._hashes[place] = files[0]
            stored = self._study.results.get(self._names[place], inputs)
            if stored and stored[1] == hash_if_readable(self._out / self._labels[place]):
                self._tally.reused += 1
                self._report(place, stored[0], inputs)
            else:
                # A map from an earlier run must not pass for the result of a photo that fails now.
                (self._out / self._labels[place]).unlink(missing_ok=True)
                yield Task(self._recipe, item, place, inputs)

    def keep(self, task: Task, analysis: Analysis | None) -> None:
        path, labels, photos = task.item.photo, self._out / self._labels[task.place], self._study.photos
        died = f"The analysis of {path.name} stopped unexpectedly, perhaps for lack of memory. Run again to retry it."
        analysis = analysis or Analysis({"status": "unreadable", "reason": died})
        row = {"photo": self._names[task.place], **analysis.row}
        if not analysis.hash:
            photos.add_unreadable(path, str(row["reason"]))
            self._report(task.place, row, row)
            return
        if analysis.labels:
            labels.write_bytes(analysis.labels)
            row["labels"] = self._labels[task.place]
        with self._study.database.transaction():
            self._hashes[task.place] = analysis.hash
            details = analysis.details._replace(um_per_px=self._recipe.scale.um_per_px)
            photo = photos.add(analysis.hash, path, analysis.thumbnail, details)
            if analysis.proposal:
                photos.store_proposal(photo, self._recipe.maker, *analysis.proposal)
            self._study.results.put(self._names[task.place], photo, task.inputs, row, hash_if_readable(labels))
        self._report(task.place, row, task.inputs)

    def finish(self) -> Tally:
        """Write the rows again in the photos' order, and drop the photos whose files have changed."""
        study, places = self._study, sorted(self._done.items())

        def row(place: int, done: str | Row) -> Row:
            stored = study.results.get(self._names[place], done) if isinstance(done, str) else (done, "")
            assert stored is not None
            return stored[0]

        write_table(self._out / "results.csv", COLUMNS, (row(*pair) for pair in places))
        files = [(self._hashes[place], self._items[place].photo) for place, done in places if isinstance(done, str)]
        with study.database.transaction():
            # A photo that was there twice may have been known by the copy that has changed.
            for photo_hash, path in files:
                study.photos.add(photo_hash, path)
            for photo_hash, path in files:
                study.photos.forget_unread(path, photo_hash)
        return self._tally

    def _report(self, place: int, row: Row, done: str | Row) -> None:
        self._done[place] = done
        self._tally.measured += "avr" in row
        if row["status"] == "unreadable":
            self._tally.problems.append(str(row["reason"]))
        # A spreadsheet that has the table open may lock it. The row is safe in the study, and is written at the end.
        with suppress(PermissionError):
            append_row(self._out / "results.csv", COLUMNS, row)
        self._progress(len(self._done) / len(self._items))


def _set_up(study: Study, options: Options) -> None:
    """Only an option that differs from the last run's overrides what was chosen in the window since."""
    proposer, scale = options.proposer, options.scale
    wanted = {"model": proposer.model.name, "method": proposer.method, "zone": options.zone, "order": BY_NEED}
    wanted |= {"disc_um": str(scale.disc_um or ""), "um_per_px": str(scale.um_per_px or "")}
    with study.database.transaction():
        for name, value in wanted.items():
            if (last := study.setting(f"analyzed with {name}")) == value:
                continue
            study.set_setting(f"analyzed with {name}", value)
            if name == "model":
                adopt_model(study, proposer.model, "Given to analyze")
            elif name == "um_per_px":
                scaled = [photo.id for photo in study.photos.all() if str(photo.um_per_px or "") == last]
                study.photos.describe(scaled, {name: scale.um_per_px})
            else:
                study.set_setting(name, value)
