"""A worker's part of `analyze`: from one photo's file to all that is kept of it."""

import logging
from dataclasses import dataclass, field, replace
from functools import lru_cache

from avviewer.analysis.model import Model
from avviewer.analysis.photo import analyze_photo
from avviewer.analysis.propose import Proposer
from avviewer.analysis.row import Row, failed_row, stated_row
from avviewer.formats.data_set import Item
from avviewer.formats.label_maps import RefusedMapError, label_map_png
from avviewer.measure.calibers.zone import Zone
from avviewer.measure.scale import Scale
from avviewer.photo.details import Details
from avviewer.photo.field import NoFieldError
from avviewer.photo.read import Photo, read_photo
from avviewer.reports.vessel_rows import vessel_rows
from avviewer.study.codec import Encoded, encode_map
from avviewer.study.map_files import map_bytes
from avviewer.study.photos import Summary
from avviewer.vessels.errors import UserError
from avviewer.workflows.review.review import summarize


@dataclass(frozen=True)
class Recipe:
    """What is the same for every photo of a run."""

    model: bytes
    method: str
    maker: str
    given_labels: bool
    discs: str  # the name of the table of discs, if there is one
    zone: Zone
    scale: Scale


@dataclass(frozen=True)
class Task:
    recipe: Recipe
    item: Item
    place: int  # among the run's photos


@dataclass(frozen=True)
class TaskResult:
    row: Row
    hash: str = ""  # empty for an unreadable photo
    details: Details = Details()  # noqa: RUF009 - immutable
    thumbnail: bytes | None = None
    labels: bytes = b""  # a PNG
    proposal: tuple[Encoded, Summary] | None = None
    measured: bytes = b""  # the map that the row was made from
    vessels: list[Row] = field(default_factory=list)


def run_task(task: Task) -> TaskResult:
    try:
        photo = read_photo(task.item.photo)
        known = TaskResult(stated_row(photo.details), photo.hash, photo.details, photo.thumbnail())
        try:
            return _analyzed(task, photo, known)
        except NoFieldError as error:
            return replace(known, row=known.row | failed_row(error))
        except UserError as error:  # the photo itself is sound, and can be read in the window
            return replace(known, row=known.row | _failed(task.item, with_advice(error)).row)
    except UserError as error:
        return _failed(task.item, str(error))
    except Exception as error:
        logging.getLogger(__name__).exception("Analysis of %s failed", task.item.photo.name)
        return _failed(task.item, f"The analysis of {task.item.photo.name} failed unexpectedly: {error!r}")


def with_advice(error: UserError) -> str:
    """The error's message for the command line."""
    advice = " If the map is right all the same, add --overrule." if isinstance(error, RefusedMapError) else ""
    return f"{error}{advice}"


def _failed(item: Item, reason: str) -> TaskResult:
    """Folders are often named after patients, and results.csv is passed on, so the reason names none."""
    for path in filter(None, (item.photo, item.labels, item.veins)):
        reason = reason.replace(str(path), path.name)
    return TaskResult({"status": "unreadable", "reason": reason})


def _analyzed(task: Task, photo: Photo, known: TaskResult) -> TaskResult:
    recipe, item = task.recipe, task.item
    proposer = Proposer(_model(recipe.model), recipe.method)
    if proposer.maker != recipe.maker:
        raise UserError(f"{item.photo.name} went to a worker with another version of AV Viewer. Update the workers.")
    analyzed = analyze_photo(
        photo, item, None if recipe.given_labels else proposer, recipe.zone, recipe.scale, recipe.discs
    )
    known = replace(known, row=analyzed.row, labels=label_map_png(analyzed.flags, stamp=analyzed.stamp))
    known = replace(known, measured=map_bytes(analyzed.measured[0]), vessels=vessel_rows(*analyzed.measured))
    if recipe.given_labels:  # such a map is neither the model's proposal nor the reading of a grader of this study
        return known
    return replace(known, proposal=(encode_map(analyzed.vessels), summarize(analyzed.vessels, analyzed.calibers)))


@lru_cache(maxsize=1)
def _model(content: bytes) -> Model:
    return Model.from_bytes(content, "The model")
