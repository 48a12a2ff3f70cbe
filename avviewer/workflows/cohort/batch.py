"""Analyze a cohort without a window, into a folder that a later run adds to and that the window can open."""

import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from avviewer.formats.data_set import DataSet, Item, listed, pair_maps
from avviewer.formats.own_folders import exported_copies
from avviewer.formats.photo_tables import Matched, read_details, read_discs
from avviewer.jobs.allocator import LARGE_BLOCK_IN_BATCH, limit_heap
from avviewer.jobs.progress import Progress, part
from avviewer.jobs.workers import run_locally, run_on_cluster, use_one_thread
from avviewer.photo.details import Details
from avviewer.vessels.disc import Disc
from avviewer.vessels.errors import UserError
from avviewer.workflows.cohort.options import Options
from avviewer.workflows.cohort.overlays import update_overlays
from avviewer.workflows.cohort.reports import write_reports
from avviewer.workflows.cohort.results_folder import MAPS, results_folder
from avviewer.workflows.cohort.run import Run, Tally
from avviewer.workflows.cohort.task import run_task

__all__ = ["Options", "Tally", "analyze"]

_ANALYZED, _COMPARED = 0.92, 0.96  # of the progress
_MOST_TOLD = 20  # rows of a table that name no photo


def analyze(photos: Sequence[Path], options: Options, jobs: int, progress: Progress) -> Tally:
    """Write a label map and a row of results.csv for each photo. A photo that fails costs its own row only."""
    paths = [Path(os.path.abspath(photo)) for photo in photos]
    given = _with_maps(paths, options)
    discs = _discs(options.discs, paths) if options.discs else Matched[Disc]({}, [], [])
    patients = _patients(options.patients, paths) if options.patients else None
    with results_folder(options.out) as folder:
        folder.notes += given.notes + discs.notes + discs.problems
        folder.notes += patients.notes + patients.problems if patients else []
        run = Run(folder, options, part(progress, 0, _ANALYZED))
        items = [replace(item, disc=discs.values.get(item.photo)) for item in given.items]
        tasks = run.plan(items, patients.values if patients else None)
        if options.cluster:
            results = run_on_cluster(run_task, tasks, options.cluster)
        elif min(jobs, len(photos)) > 1:
            results = run_locally(run_task, tasks, jobs)
        else:
            use_one_thread()
            limit_heap(LARGE_BLOCK_IN_BATCH)
            results = ((task, run_task(task)) for task in tasks)
        with closing(results):
            for task, analysis in results:
                run.keep(task, analysis)
        tally = run.finish()
        write_reports(folder, run.listed, jobs, part(progress, _ANALYZED, _COMPARED))
        update_overlays(folder, run.listed, run.listed if options.overlays else [], jobs, part(progress, _COMPARED, 1))
        progress(1)
        return tally


def _patients(table: Path, photos: Sequence[Path]) -> Matched[Details]:
    found = read_details(table, photos)
    if not found.values:
        raise UserError(" ".join([f"{table.name} names none of the photos.", *found.problems[:1]]))
    if lacking := [photo.name for photo in photos if photo not in found.values]:
        found.notes.append(f"{table.name} has no row for {listed(lacking)}.")
    # One table may serve the runs of many sites, and a line for each of its other rows would bury the rest.
    more = [f"More rows that were left out: {len(found.problems) - _MOST_TOLD}."] if found.problems[_MOST_TOLD:] else []
    return replace(found, problems=found.problems[:_MOST_TOLD] + more)


def _discs(table: Path, photos: Sequence[Path]) -> Matched[Disc]:
    """A table in an export calls the photos by the names of their copies."""
    copies = exported_copies(photos, table.absolute().parent)
    named = {photo: copies.get(photo, photo) for photo in photos}
    discs = read_discs(table, list(dict.fromkeys(named.values())))
    return replace(discs, values={photo: discs.values[name] for photo, name in named.items() if name in discs.values})


def _with_maps(photos: Sequence[Path], options: Options) -> DataSet:
    if options.labels is None:
        return DataSet([Item(photo) for photo in photos])
    folder, written = options.labels.absolute(), Path(os.path.realpath(options.out / MAPS))
    paired = pair_maps(photos, folder, options.palette)
    if any(written in Path(os.path.realpath(item.labels)).parents for item in paired.items if item.labels):
        raise UserError(f"The results would overwrite the label maps in {options.labels}. Choose another folder.")
    return replace(paired, items=[replace(item, overrule=options.overrule) for item in paired.items])
