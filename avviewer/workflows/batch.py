"""Analyze photos without a window."""

import logging
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from multiprocessing import get_context
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from avviewer.measure.scale import Scale
from avviewer.measure.zone import Zone
from avviewer.photo.field import NoFieldError
from avviewer.photo.read import read_photo
from avviewer.study.data_set import Item, unique_stems, with_labels
from avviewer.study.palettes import write_label_map
from avviewer.study.tables import read_discs, write_table
from avviewer.vessels.errors import UserError
from avviewer.vessels.label_image import label_image
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.progress import Progress
from avviewer.workflows.propose import Proposer, map_from_labels
from avviewer.workflows.results import COLUMNS, Row, failed_row, measured_row


@dataclass(frozen=True)
class Options:
    out: Path
    proposer: Proposer
    labels: Path | None = None
    palette: str | None = None
    discs: Path | None = None
    zone: Zone = Zone.B
    scale: Scale = Scale()  # noqa: RUF009 - frozen


@dataclass(frozen=True)
class _Task:
    item: Item
    stem: str
    options: Options


def analyze(photos: Sequence[Path], options: Options, jobs: int, progress: Progress) -> list[Row]:
    """Write a label map for each photo and results.csv. A photo that fails costs its own row only."""
    if options.labels and options.labels.resolve() == (options.out / "labels").resolve():
        raise UserError(f"The results would overwrite the label maps in {options.labels}. Choose another folder.")
    items = with_labels(photos, options.labels, options.palette) if options.labels else map(Item, photos)
    discs = read_discs(options.discs) if options.discs else None
    tasks = [
        _Task(replace(item, disc=discs.get(item.photo) if discs else None), stem, options)
        for item, stem in zip(items, unique_stems(photos), strict=True)
    ]
    (options.out / "labels").mkdir(parents=True, exist_ok=True)
    rows: list[Row] = []
    for name, row in zip(_short_names(photos), _run(tasks, min(jobs, len(tasks))), strict=True):
        rows.append({"photo": name, **row})
        progress(len(rows) / len(tasks))
    write_table(options.out / "results.csv", COLUMNS, rows)
    return rows


def use_one_thread() -> None:
    """Photos run side by side, and threads within each would only compete for the same cores."""
    cv2.setNumThreads(1)
    threadpool_limits(1)


def _run(tasks: Sequence[_Task], jobs: int) -> Iterator[Row]:
    if jobs <= 1:
        use_one_thread()
        yield from map(_analyze_one, tasks)
        return
    pool = ProcessPoolExecutor(jobs, get_context("spawn"), initializer=use_one_thread)
    try:
        yield from pool.map(_analyze_one, tasks)
    finally:
        pool.shutdown(cancel_futures=True)


def _analyze_one(task: _Task) -> Row:
    options, labels = task.options, f"labels/{task.stem}.png"
    # A map from an earlier run must not pass for the result of a photo that fails now.
    (options.out / labels).unlink(missing_ok=True)
    try:
        vessels = _vessels(task)
        row = measured_row(vessels, options.zone, options.scale)
    except NoFieldError as error:
        return failed_row(error)
    except UserError as error:
        return {"status": "unreadable", "reason": str(error)}
    except Exception as error:
        logging.getLogger(__name__).exception("Analysis of %s failed", task.item.photo.name)
        return {"status": "unreadable", "reason": f"The analysis failed unexpectedly: {error!r}"}
    if options.discs and task.item.disc is None:
        row["reason"] = f"{options.discs.name} gives no disc for this photo."
    write_label_map(options.out / labels, label_image(vessels.size, vessels.segments.values()))
    return {"labels": labels, **row}


def _vessels(task: _Task) -> VesselMap:
    options = task.options
    rgb = read_photo(task.item.photo).rgb
    if options.labels is None:
        vessels = options.proposer(rgb, task.item.disc)
    else:
        vessels = map_from_labels(rgb, task.item.read_labels(rgb.shape), task.item.disc)
    return replace(vessels, disc=task.item.disc) if options.discs else vessels


def _short_names(photos: Sequence[Path]) -> list[str]:
    """Each photo's path below the folder that holds them all."""
    paths = [Path(os.path.abspath(photo)) for photo in photos]
    if len({path.anchor for path in paths}) > 1:
        return [str(path) for path in paths]
    common = os.path.commonpath([path.parent for path in paths])
    return [path.relative_to(common).as_posix() for path in paths]
