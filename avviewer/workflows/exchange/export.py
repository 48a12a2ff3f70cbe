"""A study out as a data set, with its results."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from avviewer.analysis.columns import Column, names
from avviewer.analysis.row import Row, failed_row, measured_row, seen_row, with_eye_checked
from avviewer.formats.data_set import listed
from avviewer.formats.dates import Typed, looks_like_a_date, mentions_a_date, read_dates, shifted
from avviewer.formats.own_folders import UNFINISHED, is_export, make_empty_folder
from avviewer.formats.photo_tables import DATE_HEADINGS, EXPORTED_DATE
from avviewer.formats.tables import find_heading, tidy, write_table
from avviewer.formats.workbook import write_workbook
from avviewer.jobs.progress import Progress, counted, part
from avviewer.measure.calibers.avr import measure_calibers
from avviewer.photo.field import NoFieldError
from avviewer.photo.read import UnreadablePhotoError
from avviewer.reports.change_rows import with_visits
from avviewer.reports.columns import (
    CHANGES_FILE,
    COLUMNS_FILE,
    DATA_SET,
    EXPORTED,
    RESULTS_FILE,
    VESSELS_FILE,
    column_rows,
    own_columns,
    with_own_columns,
)
from avviewer.reports.page import PAGE
from avviewer.reports.vessel_rows import vessel_rows
from avviewer.study.copies import are_contested
from avviewer.study.photos import PhotoId, PhotoRecord
from avviewer.study.readings import REFERENCE
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.vessels.reading import State, ground_truth
from avviewer.workflows.exchange.coded_names import Codes, Names, is_plain, new_key_path, own_names
from avviewer.workflows.exchange.data_set_files import DataSetFiles
from avviewer.workflows.exchange.follow_up import ExportedFollowUp
from avviewer.workflows.exchange.importing import OVERRULED
from avviewer.workflows.exchange.quality_control import automatic_avr, review_cells
from avviewer.workflows.migration.misread import why_unmeasurable
from avviewer.workflows.review.details import CONTESTED, contested_photos
from avviewer.workflows.review.earlier_maps import comparable, with_modality
from avviewer.workflows.review.references import study_reference
from avviewer.workflows.review.worklist import proposal_of, study_proposer, study_scale
from avviewer.workflows.rules.earlier import EarlierReadings, began_with
from avviewer.workflows.rules.masking import refuse_in_masked_packet
from avviewer.workflows.rules.truth import Standing, load_reading, standings

_KEY = (
    *("photo", "original_photo", "original_path", "patient", "original_patient"),
    *("visit", "original_visit", "reason", "note", "graders", "original_graders", "original_date"),
)
_UNSHIFTED = "(left out: it holds a date)"
WORKBOOK = "tables.xlsx"
# What a reader of the workbook looks for first. results.csv keeps its order, on which programs may rely.
_LEADING = (
    *("photo", "patient", "eye", "visit", "state"),
    *("avr", "avr_low", "avr_high", "crae_px", "crve_px", "crae_um", "crve_um"),
)
_MEASURED = 0.85  # of the progress; the rest is for comparing


class Contents(NamedTuple):
    tables_only: bool = False
    workbook: bool = False
    columns: tuple[str, ...] = ()  # the headings of the user's own that a coded export has
    nnunet: bool = False


@dataclass
class Exported:
    photos: int
    tables_only: bool = False
    states: Counter[str] = field(default_factory=Counter)  # of the photos, as in the results
    problems: list[str] = field(default_factory=list)
    key: Path | None = None
    columns_left_out: list[str] = field(default_factory=list)

    @property
    def sentence(self) -> str:
        photos = "1 photo" if self.photos == 1 else f"{self.photos} photos"
        what = f"the tables of {photos}" if self.tables_only else photos
        ranked = sorted(self.states.items(), key=lambda pair: (pair[0] == State.NEW, -pair[1], pair[0]))
        counts = ", ".join(f"{count} {'not reviewed' if state == State.NEW else state}" for state, count in ranked)
        key = f" Do not share the key to the coded names, {self.key.name}, beside the folder." if self.key else ""
        left = (
            f" Columns of yours that were not picked: {listed(self.columns_left_out)}." if self.columns_left_out else ""
        )
        return f"Exported {what}{f': {counts}' if counts else ''}.{key}{left}"


def export_study(
    study: Study,
    out: Path,
    progress: Progress,
    palette: str = "rite",
    keep_names: bool = False,
    contents: Contents = Contents(),  # noqa: B008 - immutable
) -> Exported:
    """Write the tables for every photo, and a data set of those with ground truth.

    Unless `keep_names`, all that could name a patient goes into a key beside the folder instead.
    """
    refuse_in_masked_packet(study)
    out = Path(os.path.abspath(out))
    if earlier := next(filter(is_export, out.parents), None):
        raise UserError(f"{earlier} is an earlier export, which would take this one along. Choose a folder outside it.")
    headings = study.photos.other_headings()
    picked = _picked(headings, contents.columns)
    own = {heading: column for heading, column in own_columns(headings).items() if keep_names or heading in picked}
    photos, standing, codes = _listed(study), standings(study), None if keep_names else Codes(study)
    own_dates = _own_dates(study, list(own)) if codes else {}
    make_empty_folder(out)
    outcome = Exported(len(photos), contents.tables_only, key=None if keep_names else _reserve_key(out))
    outcome.problems += contested_photos(study)
    outcome.columns_left_out = [heading for heading in headings if heading not in own]
    (out / UNFINISHED).write_text(
        "This export is still running, or was stopped. Do not use it while this file is here."
    )
    files = (
        None
        if contents.tables_only
        else DataSetFiles(study, out, palette, outcome.problems, bool(codes), contents.nnunet)
    )
    named = list(zip(photos, codes.names(photos) if codes else own_names(photos), strict=True))
    if not keep_names:
        named.sort(key=lambda pair: (pair[1].patient, pair[1].stem))  # the study's order is often that of the names
    with TemporaryDirectory(prefix=".partial-", dir=out) as scratch:
        follow_up = ExportedFollowUp(study, Path(scratch), coded=not keep_names)
        export = _Export(study, files, outcome, own, own_dates, follow_up, codes)
        for photo, its_names in counted(named, part(progress, 0, _MEASURED)):
            export.add(photo, its_names, standing.get(photo.id))
        rows = export.tables
        if files:
            files.finish()
            rows.update(files.tables)
        rows[CHANGES_FILE] = with_visits(follow_up.changes(part(progress, _MEASURED, 1)), rows[RESULTS_FILE])
        page = follow_up.page(rows[RESULTS_FILE], rows[CHANGES_FILE], export.carried)
    (out / PAGE).write_text(page, encoding="utf-8", errors="replace")
    if outcome.key:
        write_table(outcome.key, _KEY, export.key)
    tables = with_own_columns(EXPORTED, own.values())
    if contents.workbook:
        rows[COLUMNS_FILE] = column_rows(tables)
        sheets = {Path(name).stem: (names(columns), rows[name]) for name, columns in tables.items()}
        order, results = sheets["results"]
        sheets["results"] = ((*_LEADING, *(each for each in order if each not in _LEADING)), results)
        write_workbook(out / WORKBOOK, sheets, typed=names(own.values()))
    tables = tables if contents.tables_only else {**tables, **DATA_SET}
    rows[COLUMNS_FILE] = column_rows(tables)
    for name, columns in tables.items():
        write_table(out / name, names(columns), rows[name])
    (out / UNFINISHED).unlink()
    return outcome


def _listed(study: Study) -> list[PhotoRecord]:
    """Each photo once, and once more for each further file of it that a table has described otherwise."""
    found: list[PhotoRecord] = []
    copied = study.photos.copies.all()
    for photo in study.photos.all():
        files = study.photos.files(photo) if photo.id in copied else []
        described = {(each.patient, each.eye, each.when): each for each in files if each.patient}
        found += described.values() if len(described) > 1 else [photo]
    return found


def _own_dates(study: Study, headings: Sequence[str]) -> dict[tuple[str, str], str]:
    """The dates in the user's own columns, by heading and cell. Unshifted, they would give the shift away."""
    rows = [study.photos.other_cells(photo) for photo in study.photos.ids()] if headings else []
    found: dict[tuple[str, str], str] = {}
    for heading in headings:
        of_dates = "date" in heading.casefold() or find_heading([heading], DATE_HEADINGS)
        cells = sorted(each for each in {row.get(heading, "") for row in rows} if of_dates or looks_like_a_date(each))
        dates = read_dates([Typed(f'The dates in your column "{heading}" cannot be shifted', each) for each in cells])
        found |= {(heading, cell): date for cell, date in zip(cells, dates, strict=True) if date}
    return found


def _picked(headings: Sequence[str], asked: Sequence[str]) -> set[str]:
    """A name that is no heading may be several, with commas between them."""
    known = {tidy(heading).casefold(): heading for heading in headings}
    keys = [tidy(name).casefold() for name in asked]
    keys = [each.strip() for key in keys for each in ([key] if key in known else key.split(","))]
    if unknown := [key for key in keys if key not in known]:
        has = f"It has {listed(list(headings))}." if headings else "It has none: attach a table first."
        raise UserError(f'The study has no column of yours named "{unknown[0]}". {has}')
    return {known[key] for key in keys}


def _reserve_key(out: Path) -> Path:
    try:
        (key := new_key_path(out)).touch(exist_ok=False)
    except (OSError, ValueError) as error:
        raise UserError(
            f"The key to the coded names cannot be written beside {out}. Export into a new folder inside it."
        ) from error
    return key


class _Export:
    """Gathers the rows of each photo."""

    def __init__(
        self,
        study: Study,
        files: DataSetFiles | None,
        outcome: Exported,
        own: Mapping[str, Column],
        own_dates: Mapping[tuple[str, str], str],
        follow_up: ExportedFollowUp,
        codes: Codes | None,
    ) -> None:
        self._own_dates, self._codes = own_dates, codes
        self._contested = {photo for photo, claims in study.photos.copies.all().items() if are_contested(claims)}
        self._added: set[PhotoId] = set()
        self._own_columns, self._follow_up, self._version = own, follow_up, version("avviewer")
        self._study, self._files, self._outcome = study, files, outcome
        self._proposer, self._zone = study_proposer(study), study.settings.zone
        self._earlier, self._reference = EarlierReadings(study, self._proposer.maker), study_reference(study)
        self.tables: dict[str, list[Row]] = defaultdict(list)
        self.key: list[Row] = []
        self.carried = 0  # photos with an AVR whose proposals took labels from an earlier reading

    def add(self, photo: PhotoRecord, names: Names, standing: Standing | None) -> None:
        details: Row = {"patient": names.patient, "eye": photo.eye, "visit": names.visit}
        row = details | {"photo": names.photo, "state": standing.state_in(self._zone) if standing else State.NEW}
        unnamed_reason = ""  # stands in for a reason that may hold a name
        try:
            if photo.id in self._contested:
                row |= {"status": "withheld", "reason": CONTESTED}
            elif standing and standing.reading is None:
                row |= {"status": "withheld", "reason": standing.problem}
                self._outcome.problems.append(f"{photo.name} was left out. {standing.problem}")
            else:
                self._add_results(row, photo, names.stem, standing)
                if row["state"] == State.UNGRADABLE and not is_plain(str(row["reason"])):
                    unnamed_reason = "A grader found the photo ungradable."
        except UserError as error:
            row |= failed_row(error) | {"reason": str(error).replace(f"from {photo.path.parent}", "from its folder")}
            self._outcome.problems.append(str(error))
            if isinstance(error, UnreadablePhotoError):
                unnamed_reason = "The photo's file is missing, has been changed or cannot be read."
            elif not isinstance(error, NoFieldError):
                row["status"], unnamed_reason = "unreadable", "The photo's reading cannot be read."
        if self._outcome.key:
            key: Row = {"original_photo": photo.name, "original_path": str(photo.path)}
            key |= {"original_patient": photo.patient, "original_visit": photo.when.title}
            key["original_date"] = photo.when.given or photo.taken
            graders = standing.graders if standing and "grader" in row else []
            key |= {"graders": "; ".join(map(self._grader, graders)), "original_graders": "; ".join(graders)}
            self.key.append(key | {column: row[column] for column in _KEY if column in row})
            row |= {"note": None, "reason": unnamed_reason or row.get("reason")}
        others = self._study.photos.other_cells(photo.id)
        for heading, column in self._own_columns.items():
            cell = others.get(heading, "")
            if date := self._own_dates.get((heading, cell)):
                cell = shifted(date, names.shift_days)
            elif self._codes and mentions_a_date(cell):
                cell = _UNSHIFTED
            row[column.name] = cell or None
        self.tables[RESULTS_FILE].append(with_eye_checked(row | {"app_version": self._version}))
        self._outcome.states[str(row["state"])] += 1
        self._follow_up.add(photo, row)
        details |= {"image": names.stem, "scale": photo.um_per_px, EXPORTED_DATE: names.date}
        self.tables["patients.csv"].append(details)
        self._added.add(photo.id)

    def _grader(self, name: str) -> str:
        return self._codes.grader(name) if self._codes else name

    def _add_results(self, row: Row, photo: PhotoRecord, stem: str, standing: Standing | None) -> None:
        study = self._study
        if standing is None or (reading := standing.reading) is None:
            proposal = proposal_of(study, photo, self._proposer)
            vessels, state = self._earlier.proposal(photo.id, proposal), State.NEW
            row |= {"edits": 0, "disc_moved": "no"}
            if carried := vessels is not proposal:
                row["avr_automatic"] = automatic_avr(proposal, self._zone)
        else:
            (vessels, state), remarks = load_reading(study, reading), study.notebook.remarks(reading.key)
            vessels = replace(vessels, overruled=vessels.overruled or study.reading_facts.get(reading.id, OVERRULED))
            vessels = with_modality(vessels, photo)
            grader = self._grader(reading.key.grader) + (" (reference)" if reading.key.round == REFERENCE else "")
            row |= {"grader": grader, "seconds": round(remarks.seconds) or None, "note": remarks.note}
            if at_review := study.readings.avr_at_review(reading.key):
                row["avr_at_review"] = round(at_review.avr, 4)
            carried = any(began_with(study, each.id) for each in standing.sources)
            row |= review_cells(study, standing.sources, vessels, self._proposer.maker, self._zone)
            vessels = standing.with_agreed_signs(vessels)
            row |= {"retinopathy_grade": vessels.signs.grade, "findings": "; ".join(vessels.signs.seen) or None}
            if state is State.UNGRADABLE:
                row |= {"status": "ungradable", "reason": remarks.reason, "avr_automatic": None, **seen_row(vessels)}
                return
            # In a data set twice, it could be tested on after it was learned.
            if self._files and photo.id not in self._added and (truth := ground_truth(vessels, state)):
                graders = "; ".join(sorted(map(self._grader, standing.graders)))
                entry: Row = {"grader": grader, "graders": graders, "state": row["state"]}
                self._files.add_truth(photo, stem, vessels, state, entry)
                self._files.add_segments(stem, vessels, truth, measurable=not why_unmeasurable(study, photo.id))
        if self._files:
            self._files.add_shown_map(row, stem, vessels, state)
        if reason := why_unmeasurable(study, photo.id):
            row |= {"status": "withheld", "reason": reason, "model": vessels.model, "avr_automatic": None}
            self._outcome.problems.append(f"{photo.name} has no measures. {reason}")
            return
        calibers = measure_calibers(vessels, self._zone)
        row |= measured_row(vessels, calibers, study_scale(study, photo), self._reference)
        self.carried += carried and "avr" in row
        if standing is None:
            row.setdefault("avr_automatic", row.get("avr"))
        self.tables[VESSELS_FILE] += [{"photo": row["photo"], **each} for each in vessel_rows(vessels, calibers)]
        self._follow_up.keep_map(photo, comparable(vessels, photo) if photo.patient else vessels)
