"""One scale for all photos of a camera, from their mean disc. It is stored, so that later photos do not move it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean, median
from typing import NamedTuple

from avviewer.measure.scale import LEAST_EYES, Camera, bennett_factor, usual_axial_length
from avviewer.study.study import Study
from avviewer.vessels.vessel_map import VesselMap

_TRIMMED = 0.1  # of the eyes at either end, where a misjudged disc would be


class SeenDisc(NamedTuple):
    camera: Camera
    diameter_px: float
    eye: object  # equal for the photos of one eye, which count once together
    axial_length_mm: float | None


def seen_disc(vessels: VesselMap, patient: str, eye: str, axial_length_mm: float | None) -> SeenDisc | None:
    """None for a photo that is refused or shows no disc."""
    if vessels.flaw or vessels.disc is None:
        return None
    whose = (patient, eye or vessels.side or "") if patient else object()
    return SeenDisc(Camera.of(vessels), vessels.disc.diameter, whose, axial_length_mm)


def settle_cameras(study: Study, discs: Iterable[SeenDisc | None]) -> list[str]:
    """Store the mean disc of each camera that has none yet. Returns what the user should be told."""
    from scipy.stats import trim_mean  # noqa: PLC0415 - slow to import

    cameras, notes = list(study.settings.cameras), []
    for camera, own in _by_camera(filter(None, discs), cameras).items():
        eyes = _by_eye(own)
        known = ([each.axial_length_mm for each in eye if each.axial_length_mm] for eye in eyes)
        usual_mm = usual_axial_length([fmean(each) if each else None for each in known])
        name = f"the photos of {camera.width}×{camera.height} pixels with a field of {camera.field_px:.0f}"
        if camera in cameras:
            # The mean disc was that of the cohort's mean eye, whose length a later table may tell.
            if camera.axial_length_mm is None:
                cameras[cameras.index(camera)] = camera._replace(axial_length_mm=usual_mm)
        elif len(eyes) < LEAST_EYES:
            notes.append(
                f"No micrometers were estimated for {name}. A camera's mean disc needs {LEAST_EYES} eyes, and they"
                f" show {len(eyes)}. Add photos and ask again, or use each photo's own disc."
            )
        else:
            sizes = [
                fmean(each.diameter_px * bennett_factor(each.axial_length_mm, usual_mm) for each in eye) for eye in eyes
            ]
            disc_px, field_px = float(trim_mean(sizes, _TRIMMED)), median(each.camera.field_px for each in own)
            cameras.append(Camera(camera.height, camera.width, field_px, disc_px, len(eyes), usual_mm))
            notes.append(f"In {name}, the mean disc of {len(eyes)} eyes is {disc_px:.1f} pixels wide. This is kept.")
    study.settings.cameras = tuple(cameras)
    return notes


def _by_camera(discs: Iterable[SeenDisc], known: Sequence[Camera]) -> dict[Camera, list[SeenDisc]]:
    groups: dict[Camera, list[SeenDisc]] = {camera: [] for camera in known}
    for disc in sorted(discs, key=lambda each: each.camera.field_px):
        camera = next((each for each in groups if each.is_like(disc.camera)), disc.camera)
        groups.setdefault(camera, []).append(disc)
    return groups


def _by_eye(discs: Iterable[SeenDisc]) -> list[list[SeenDisc]]:
    eyes = defaultdict(list)
    for disc in discs:
        eyes[disc.eye].append(disc)
    return list(eyes.values())
