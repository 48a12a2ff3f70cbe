"""The bookkeeping of one `analyze`: which photos need analyzing, and what is kept of each."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path

from avviewer.analysis.row import Row
from avviewer.formats.data_set import Item, listed, short_names, unique_stems
from avviewer.jobs.progress import Progress
from avviewer.measure.calibers.avr import METHOD_VERSION
from avviewer.photo.details import Details
from avviewer.photo.read import hash_if_readable
from avviewer.study.photos import PhotoId
from avviewer.study.results import OWN_DISC_UM, Result
from avviewer.study.settings import Order
from avviewer.study.study import Study
from avviewer.workflows.cohort.earlier_rows import (
    described_alike,
    free_name,
    is_another_version,
    pair_with_earlier,
    was_taken_out,
)
from avviewer.workflows.cohort.given_details import apply_scales, pass_on_details
from avviewer.workflows.cohort.options import Options
from avviewer.workflows.cohort.results_folder import ResultsFolder
from avviewer.workflows.cohort.task import Recipe, Task, TaskResult
from avviewer.workflows.review.details import CONTESTED
from avviewer.workflows.rules.models import adopt_model


@dataclass
class Tally:
    measured: int = 0  # photos with an AVR
    reused: int = 0
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Run:
    def __init__(self, folder: ResultsFolder, options: Options, progress: Progress) -> None:
        self._folder, self._study, self._options, self._progress = folder, folder.study, options, progress
        proposer = options.proposer
        given = (options.labels is not None, options.discs.name if options.discs else "", options.zone, options.scale)
        self._recipe = Recipe(proposer.model.to_bytes(for_this_release=True), proposer.method, proposer.maker, *given)
        self._common = repr((version("avviewer"), METHOD_VERSION, proposer.maker, given))
        self._own: list[Result] = []  # one for each photo of this run
        self._others: list[Result] = []  # what earlier runs made of other photos
        self._former_details: list[Details] = []  # what the last table said of each of `_own`
        # By their places in `_own`: the earlier photo of the same name, and the table's row that fits both.
        self._in_doubt: dict[int, tuple[Result, Details]] = {}
        self._done = 0
        self._tally = Tally(notes=folder.notes)

    @property
    def listed(self) -> list[Result]:
        return self._with_others(self._own)

    def plan(self, items: Sequence[Item], table: Mapping[Path, Details] | None) -> list[Task]:
        """The photos without a row that still holds. All other rows are in the table again, should this run stop."""
        folder, study, photos = self._folder, self._study, [item.photo for item in items]
        wanted = [self._wanted(*pair) for pair in zip(items, short_names(photos), strict=True)]
        wanted = [each._replace(details=(table or {}).get(each.file, Details())) for each in wanted]
        earlier, have_patients = study.results.all(), {photo.hash for photo in study.photos.all() if photo.patient}
        have_patients |= {result.photo_hash for result in earlier if result.details.patient}
        formers, others = pair_with_earlier(wanted, list(earlier), have_patients)
        reused = [
            former
            if former and former.inputs == new.inputs and folder.holds_map(former) and folder.maps.path(new)
            else None
            for former, new in zip(formers, wanted, strict=True)
        ]
        # A map from an earlier run must not pass for the result of a photo that fails now.
        for former, still_good in zip(formers, reused, strict=True):
            if former and not still_good:
                folder.remove_map(former)
        with study.database.transaction():
            folder.reserve(result.labels for result in (*others, *filter(None, reused)))
            self._keep_others(others, earlier, {each.file for each in wanted})
            if not any(other.listed for other in self._others):
                _set_up(study, self._options)
            cells = {each: study.results.cells(each.name) for each in reused if each}
            for result in earlier.keys() - set(others):
                study.results.remove(result.name)
            taken, replaced = {other.name for other in self._others}, defaultdict(list)
            for other in (each for each in self._others if each.listed):
                replaced[other.file].append(other)
            for new, former, good, stem in zip(wanted, formers, reused, unique_stems(photos), strict=True):
                taken.add(name := free_name(new, former, taken))
                before = former.details if former and former.file_hash == new.file_hash else Details()
                self._former_details.append(before)
                if predecessor := described_alike(replaced[new.file], new.details, before):
                    self._in_doubt[len(self._own)] = predecessor, new.details
                if predecessor or new.file not in (table or {}):
                    new = new._replace(details=before)
                if good:
                    result = new._replace(
                        name=name, labels=good.labels, labels_hash=good.labels_hash, scaled_by=good.scaled_by
                    )
                    study.results.put(result, earlier[good], cells[good])
                else:
                    same_name = former.labels if former and former.file.name == new.file.name else ""
                    result = new._replace(name=name, labels=folder.name_map(stem, same_name))
                if former and former.um_per_px != new.um_per_px:
                    self._give_scale(earlier[former], former.um_per_px)
                if good:
                    pass_on_details(study, earlier[good], result, before, cells[good])
                self._own.append(result)
        self._tally.reused = len(cells)
        pairs = zip(self._own, self._former_details, strict=True)
        if moved := [now.name for now, before in pairs if len({now.details.patient, before.patient} - {""}) > 1]:
            folder.notes.append(f"Photos that the table gives to another patient than before: {listed(moved)}.")
        folder.expect(self.listed)
        folder.write_table(self._with_others([each for each, good in zip(self._own, reused, strict=True) if good]))
        for result in (each for each, good in zip(self._own, reused, strict=True) if good):
            self._count(folder.row(result))
        return [Task(self._recipe, item, place) for place, item in enumerate(items) if not reused[place]]

    def keep(self, task: Task, analysis: TaskResult | None) -> None:
        result, path, study = self._own[task.place], task.item.photo, self._study
        died = f"The analysis of {path.name} stopped unexpectedly, perhaps for lack of memory. Run again to retry it."
        analysis = analysis or TaskResult({"status": "unreadable", "reason": died})
        result = result._replace(
            photo_hash=analysis.hash,
            inputs="" if analysis.row["status"] == "unreadable" else result.inputs,
            labels=result.labels if analysis.labels else "",
            labels_hash=hashlib.sha256(analysis.labels).hexdigest(),
        )
        if analysis.measured:
            self._folder.maps.put(result, analysis.measured, analysis.vessels)
        with study.database.transaction():
            if analysis.hash:
                photo = study.photos.add(analysis.hash, path, analysis.thumbnail, analysis.details)
                if result.um_per_px:
                    self._give_scale(photo, None)
                disc_um = self._options.scale.disc_um
                differs = study.settings.analyzed_disc_um != (disc_um or None)
                study.photo_facts.set(photo, OWN_DISC_UM, (disc_um or 0) if differs else None)
            else:
                photo = study.photos.add_unreadable(path, str(analysis.row["reason"]))
            if analysis.proposal:
                study.photos.store_proposal(photo, self._recipe.maker, *analysis.proposal)
            study.results.put(result, photo, analysis.row)
            pass_on_details(study, photo, result, self._former_details[task.place], analysis.row)
        # Only now that the study knows the map, or a stop in between would leave one that passes for the user's.
        if analysis.labels:
            self._folder.write_map(result, analysis.labels)
        self._own[task.place] = result
        self._folder.append_row(result)
        self._count(self._folder.row(result))

    def finish(self) -> Tally:
        """Write the rows again in the photos' order, and drop the photos whose files have changed."""
        folder = self._folder
        self._settle_replaced()
        self._tell_of_others()
        if self._options.camera_disc_um:
            self._study.settings.camera_disc_um = self._options.camera_disc_um
        folder.notes += apply_scales(self._study, folder.maps, self.listed)
        folder.write_table(self.listed)
        folder.maps.keep_only({result.inputs for result in (*self._own, *self._others)})
        photos, now = self._study.photos, {result.file: result.photo_hash for result in self._own if result.photo_hash}
        # A photo that was there twice may have been known by the copy that has changed.
        outdated = {photo.hash for photo in photos.all() if now.get(photo.path, photo.hash) != photo.hash}
        copies = {other.file: other.photo_hash for other in self._others if other.photo_hash in outdated}
        with self._study.database.transaction():
            for path, photo_hash in (copies | now).items():
                photos.add(photo_hash, path)
            for path, photo_hash in now.items():
                photos.forget_unread(path, photo_hash)
            rows = {(result.photo_hash, result.file) for result in self.listed}
            for photo in filter(None, map(photos.get, photos.copies.all())):
                for file in (each for each in photos.files(photo) if (each.hash, each.path) not in rows):
                    photos.forget_file(photo.id, file.path)
        if contested := [result.name for result in self.listed if folder.withholds(result)]:
            folder.notes.append(f"{CONTESTED} Such files: {listed(contested)}. Correct the table.")
        return self._tally

    def _wanted(self, item: Item, name: str) -> Result:
        files = [hash_if_readable(path) for path in (item.photo, item.labels, item.veins) if path]
        unplaced = replace(item, photo=Path(), labels=None, veins=None)  # moving the files outdates nothing
        inputs = hashlib.sha256(repr((self._common, files, unplaced)).encode()).hexdigest()
        scale = self._options.scale
        result = Result(name, item.photo, files[0], inputs, scale.um_per_px, disc_um=scale.disc_um)
        return result._replace(scaled_by=repr(scale), given_disc=item.disc is not None, file_hash=files[0])

    def _settle_replaced(self) -> None:
        """A photo that shows the same eye as the one that it replaced gets that one's details.

        The earlier one keeps its row, unless the two have the very same map, as when a file is only saved again.
        """
        folder, results = self._folder, self._study.results
        for place, (earlier, details) in self._in_doubt.items():
            result = self._own[place]
            if is_another_version(folder, earlier, result):
                with self._study.database.transaction():
                    photo, cells = results.all()[result], results.cells(result.name)
                    self._own[place] = result._replace(details=details)
                    results.put(self._own[place], photo, cells)
                    pass_on_details(self._study, photo, self._own[place], result.details, cells)
                if earlier.labels_hash == result.labels_hash:
                    results.remove(earlier.name)
                    folder.remove_map(earlier)
                    self._others.remove(earlier)
            elif details.patient:
                folder.notes.append(
                    f"The table's row for {result.name} describes the earlier photo of that name, {earlier.name}, so"
                    " the present one did not get it. If it is meant for that, rename the file, also in the table."
                )
        folder.expect(self.listed)

    def _keep_others(self, others: Sequence[Result], photos: dict[Result, PhotoId], files: set[Path]) -> None:
        """`files` are those of this run."""
        results, searched = self._study.results, [Path(os.path.abspath(each)) for each in self._options.searched]
        gone = 0
        names = {result.name for result in photos}
        for other in others:
            kept = other._replace(listed=other.listed and not was_taken_out(other, searched))
            if other.labels and not self._folder.holds_map(other):
                kept = kept._replace(labels="", labels_hash="")
            cells = results.cells(other.name)
            if other.file in files and other.name.rpartition("/")[2] == other.file.name:
                results.remove(other.name)
                kept = self._folder.set_aside(kept, names)
                names.add(kept.name)
            if kept != other:
                results.put(kept, photos[other], cells)
            gone += kept.listed != other.listed
            self._others.append(kept)
        if gone:
            self._tally.notes.append(f"Rows left out because their photos are no longer in their folder: {gone}.")

    def _tell_of_others(self) -> None:
        kept, files, notes = [each for each in self._others if each.listed], {each.file for each in self._own}, []
        if aside := [each.name for each in kept if each.file in files]:
            notes.append(
                f"Files were replaced by other photos. The earlier photos keep their rows, as {listed(aside)}."
            )
        if kept:
            notes.append(f"Rows kept from earlier runs on other photos: {len(kept)}.")
        rows = (self._study.results.cells(each.name) for each in kept)
        if outdated := sum("avr" in row and row.get("avr_method") != METHOD_VERSION for row in rows):
            notes.append(
                f"Of those, an earlier method measured {outdated}. Analyze their photos again before you compare AVRs."
            )
        self._tally.notes += notes

    def _give_scale(self, photo: PhotoId, former: float | None) -> None:
        """A scale that was given in the window, or for another copy of the photo, stays."""
        record = self._study.photos.get(photo)
        # The first release gave the last run's scale to the photos of all runs.
        last = self._study.settings.analyzed_um_per_px
        if record and record.um_per_px in (None, former, last):
            self._study.photos.describe([photo], {"um_per_px": self._options.scale.um_per_px})

    def _with_others(self, own: list[Result]) -> list[Result]:
        if others := [other for other in self._others if other.listed]:
            return sorted([*others, *own], key=lambda result: (result.file.parent.parts, result.file.name))
        return own

    def _count(self, row: Row) -> None:
        self._done += 1
        self._tally.measured += "avr" in row
        if row["status"] == "unreadable":
            self._tally.problems.append(str(row["reason"]))
        self._progress(self._done / len(self._own))


def _set_up(study: Study, options: Options) -> None:
    """Only an option that differs from the last run's overrides what was chosen in the window since.

    These settings hold for the whole study, so they are for a run that is alone in having rows in it.
    """
    settings, proposer, disc_um = study.settings, options.proposer, options.scale.disc_um or None
    if settings.analyzed_model != proposer.model.name:
        settings.analyzed_model = proposer.model.name
        adopt_model(study, proposer.model, "Given to analyze")
    if settings.analyzed_method != proposer.method:
        settings.analyzed_method = settings.method = proposer.method
    if settings.analyzed_zone != options.zone:
        settings.analyzed_zone = settings.zone = options.zone
    if settings.analyzed_order != Order.NEED:
        settings.analyzed_order = settings.order = Order.NEED
    if settings.analyzed_disc_um != disc_um:
        settings.analyzed_disc_um = settings.disc_um = disc_um
