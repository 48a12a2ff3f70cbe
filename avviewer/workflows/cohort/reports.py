"""All that is made from the rows of a results folder once they are complete."""

from collections.abc import Sequence

from avviewer.analysis.row import Row
from avviewer.jobs.progress import Progress
from avviewer.jobs.workers import run_here_or_locally
from avviewer.photo.details import When
from avviewer.reports.change_rows import with_visits
from avviewer.reports.columns import CHANGES_FILE, COLUMNS_FILE, VESSELS_FILE, column_rows
from avviewer.reports.methods import assumed_discs, photos
from avviewer.reports.page import PICTURE_PX, cohort_page
from avviewer.reports.summary import CohortSummary
from avviewer.study.results import Result
from avviewer.workflows.cohort.overlays import OverlayTask
from avviewer.workflows.cohort.results_folder import ResultsFolder
from avviewer.workflows.rules.changes import GIVE_AN_ORDER, Pair, Shot, compare_pair, later_pairs

_COMPARED = "compared.json"


def write_reports(folder: ResultsFolder, listed: Sequence[Result], jobs: int, progress: Progress) -> None:
    changes, by_name = _changes(folder, listed, jobs, progress), {result.name: result for result in listed}
    folder.write_report(
        VESSELS_FILE, (row for each in listed if not folder.withholds(each) for row in folder.maps.vessel_rows(each))
    )
    folder.write_report(CHANGES_FILE, with_visits(changes, map(folder.row, listed)))
    folder.write_report(COLUMNS_FILE, column_rows(folder.tables))
    if strangers := [str(row["photo"]) for row in changes if row.get("same_eye") == "no"]:
        folder.notes.append(
            f"Photos whose vessels do not match the first of their eye: {len(strangers)}, such as {strangers[0]}."
            f" See {CHANGES_FILE}, and check the table for a mix-up."
        )
    if unordered := sum(bool(row.get("same_eye") == "yes" and GIVE_AN_ORDER in str(row["reason"])) for row in changes):
        folder.notes.append(f"Photos without a change, since nothing states their order: {unordered}. {GIVE_AN_ORDER}")
    discs_um = {result.disc_um for result in listed if result.disc_um}
    settings = folder.study.settings
    assumptions = assumed_discs(discs_um, settings.camera_disc_um if settings.cameras else None)
    if given := sum(result.given_disc for result in listed):
        assumptions.append(f"The optic disc was given, and not found by the program, in {photos(given)}.")
    page = cohort_page(
        CohortSummary(map(folder.row, listed), changes),
        lambda name: OverlayTask.of(folder, by_name[name]).picture(PICTURE_PX),
        assumptions,
    )
    folder.write_page(page)


def _changes(folder: ResultsFolder, listed: Sequence[Result], jobs: int, progress: Progress) -> list[Row]:
    """Two maps that an earlier run has compared are not compared again."""
    photos = {photo.hash: photo.when for photo in folder.study.photos.all()}

    def when(result: Result) -> When:
        """The table's word, and where it is silent the file's and what was set in the window."""
        stored = photos.get(result.photo_hash, When())
        return stored._replace(visit=result.details.visit, date=result.details.date or stored.date)

    pairs = later_pairs(Shot.of(folder.row(result), when(result), folder.maps.path(result)) for result in listed)
    earlier = folder.maps.recall(_COMPARED) or {}
    compared = {key: earlier[key] for key in map(_key, pairs) if key in earlier}
    missing = list({_key(pair): pair for pair in pairs if _key(pair) not in compared}.values())
    for done, (pair, row) in enumerate(run_here_or_locally(compare_pair, missing, jobs), 1):
        compared[_key(pair)] = row or {"reason": "The comparison stopped unexpectedly. Run again to retry it."}
        progress(done / len(missing))
    folder.maps.remember(_COMPARED, {key: row for key, row in compared.items() if "same_eye" in row})
    return [pair.row(compared[_key(pair)]) for pair in pairs]


def _key(pair: Pair) -> str:
    return " ".join(shot.problem or (shot.map.stem if shot.map else "") for shot in (pair.baseline, pair.later))
