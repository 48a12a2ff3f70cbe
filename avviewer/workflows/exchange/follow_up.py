"""The parts of an export that need several photos: the changes between visits, and the cohort's page."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from avviewer.analysis.row import Row
from avviewer.jobs.progress import Progress, counted
from avviewer.reports.methods import assumed_discs, photos
from avviewer.reports.page import PICTURE_PX, cohort_page
from avviewer.reports.picture import labeled_picture, plain_picture
from avviewer.reports.summary import CohortSummary
from avviewer.study.map_files import map_bytes, read_map
from avviewer.study.photos import PhotoRecord
from avviewer.study.study import Study
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.errors import UserError
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.review.worklist import load_photo, study_scale
from avviewer.workflows.rules.changes import Shot, compare_pair, later_pairs


class ExportedFollowUp:
    """The maps wait in `scratch`, and not in memory."""

    def __init__(self, study: Study, scratch: Path, coded: bool) -> None:
        self._study, self._scratch, self._coded = study, scratch, coded
        self._shots: list[Shot] = []
        self._photos: dict[str, PhotoRecord] = {}

    def keep_map(self, photo: PhotoRecord, vessels: VesselMap) -> None:
        self._path(photo).write_bytes(map_bytes(vessels))

    def add(self, photo: PhotoRecord, row: Row) -> None:
        shot = Shot.of(row, photo.when, self._path(photo) if self._path(photo).exists() else None)
        self._shots.append(shot._replace(name=str(photo.path)))
        self._photos[shot.row_name] = photo

    def changes(self, progress: Progress) -> list[Row]:
        """In the order of the results, which in a coded export tells nothing of the names."""
        places = {name: place for place, name in enumerate(self._photos)}
        pairs = sorted(later_pairs(self._shots), key=lambda pair: places[pair.baseline.row_name])
        return [pair.row(compare_pair(pair)) for pair in counted(pairs, progress)]

    def page(self, results: Sequence[Row], changes: Sequence[Row], carried: int) -> str:
        """`carried` counts the photos whose proposals took labels from an earlier reading."""
        sizes = {size for photo in self._photos.values() if (size := study_scale(self._study, photo).disc_um)}
        settings = self._study.settings
        assumptions = assumed_discs(sizes, settings.camera_disc_um if settings.cameras else None)
        if carried:
            assumptions.append(
                f"For {photos(carried)}, labels and the disc were proposed from a grader's earlier reading of that eye."
            )
        return cohort_page(CohortSummary(results, changes), self._picture, assumptions)

    def _picture(self, name: str) -> Bytes | None:
        """A camera may have burned a name into the photo, so a coded export shows the vessels of a sound map alone."""
        photo, rgb = self._photos[name], None
        vessels = read_map(self._path(photo))
        if not self._coded:
            with suppress(UserError):
                rgb = load_photo(photo)
        if vessels is None or (self._coded and vessels.flaw):
            return None if rgb is None else plain_picture(rgb, PICTURE_PX)
        return labeled_picture(rgb, vessels, self._study.settings.zone, PICTURE_PX)

    def _path(self, photo: PhotoRecord) -> Path:
        return self._scratch / str(photo.id)
