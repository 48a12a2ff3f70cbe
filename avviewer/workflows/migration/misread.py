"""Readings of format 1 on a picture that its release misread, so that their widths are not the photo's.

Where only the colors were wrong, the widths are measured again. Otherwise, or if the wrong colors have also
spoiled the tracing or the labels, the photo gets no measures.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from avviewer.analysis.map_fit import Fit
from avviewer.analysis.model import shipped_model, shipped_network
from avviewer.analysis.propose import Proposer
from avviewer.measure.calibers.avr import measure_calibers
from avviewer.measure.widths.half_depth import half_depth_shapes
from avviewer.measure.widths.walls import measure_more, measure_walls
from avviewer.photo.decoding.refusals import SEVERAL_PHOTOS
from avviewer.photo.field import NoFieldError, find_field
from avviewer.photo.read import UnreadablePhotoError, hash_if_readable, is_tiff_or_dicom, read_photo
from avviewer.study.codec import Encoded, encode_change, encode_map
from avviewer.study.facts import Fact
from avviewer.study.file.database import StudyError
from avviewer.study.photos import PhotoId, PhotoRecord
from avviewer.study.readings import History, ReadingId, ReadingRecord
from avviewer.study.study import Study
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.change import after_changes
from avviewer.vessels.label_image import flags_of
from avviewer.vessels.reading import State, as_judged
from avviewer.vessels.segment import Shape
from avviewer.vessels.vessel_map import VesselMap

# Of a photo: why its readings give no measures, and what to do.
UNMEASURABLE = Fact("unmeasurable", "")
_OF_FORMAT_1 = Fact("made in format 1", False)
# Local, since a packet holds a copy of the misread picture, against which any reading passes.
_EXAMINED = Fact("held against its photo", False, local=True)
# The median change of a width when it is measured again. It is 0 on the picture that it was measured on.
_MOST_CHANGE = 0.005
# From the AVR of a new proposal: what a lossy copy of a photo may differ by. A map that was traced on the red channel
# of an HRF photo was still 0.12 off after it had been measured again.
_MOST_AVR_GAP = 0.03

_ADD_AGAIN = "To measure it, add the photo to a new study, or remove it, with its readings, and add it again."
_OTHER_SIZE = f"An earlier version read this photo from its preview or with oblong pixels. {_ADD_AGAIN}"
_GARBLED = f"An earlier version garbled this photo, so the map does not lie on its vessels. {_ADD_AGAIN}"
_MISTRACED = f"An earlier version read this photo in the wrong colors, which misled its map. {_ADD_AGAIN}"
_DAMAGED = "Part of this photo's file is damaged, which an earlier version missed. Add a new copy from the camera."


def unexamined_readings(study: Study) -> set[ReadingId]:
    return study.reading_facts.all(_OF_FORMAT_1).keys() - study.reading_facts.all(_EXAMINED).keys()


def why_unmeasurable(study: Study, photo: PhotoId) -> str:
    """Empty for nearly all photos. It is known once the photo's readings have been examined."""
    return study.photo_facts.get(photo, UNMEASURABLE)


def migrated_history(study: Study, reading: ReadingRecord) -> tuple[State, History] | None:
    """The first use of a photo's readings migrates them all. While the photo's file is missing, that waits."""
    if _awaits(study, reading) and (photo := study.photos.get(reading.key.photo)):
        _migrate(study, photo)
    return study.readings.history(reading.id)


def _awaits(study: Study, reading: ReadingRecord) -> bool:
    """An ungradable one gives no measures unless it is reopened."""
    facts = study.reading_facts
    is_old = facts.get(reading.id, _OF_FORMAT_1) and not facts.get(reading.id, _EXAMINED)
    return is_old and reading.state is not State.UNGRADABLE


def _migrate(study: Study, photo: PhotoRecord) -> None:
    if hash_if_readable(photo.path) != photo.hash:
        return
    picture = _first_picture(photo)
    for reading in study.readings.of_photo(photo.id):
        # A damaged reading says so when it is opened, and keeps no other from opening.
        with suppress(StudyError):
            if _awaits(study, reading) and (stored := study.readings.history(reading.id)):
                _examine(study, photo, picture, reading, stored[1])


def _first_picture(photo: PhotoRecord) -> Bytes | None:
    """None for a damaged file."""
    try:
        return read_photo(photo.path).rgb
    except UnreadablePhotoError as error:
        # The first of several is as good a photo as any.
        return read_photo(photo.path, size=photo.size).rgb if str(error).endswith(SEVERAL_PHOTOS) else None


def _examine(study: Study, photo: PhotoRecord, picture: Bytes | None, reading: ReadingRecord, history: History) -> None:
    problem, rgb = _compare(photo, picture, history.vessels)
    steps, vessels = ([], history.vessels) if rgb is None else _measured_again(rgb, history)
    if rgb is not None and not _is_borne_out(rgb, vessels):
        problem, steps = _MISTRACED, []
    with study.database.transaction():
        if (now := study.readings.find(reading.key)) is None or now.version != reading.version:
            return  # it was edited meanwhile, and is examined at its next use
        if problem:
            study.photo_facts.set(photo.id, UNMEASURABLE, problem)
        if steps:
            study.readings.rewrite(reading.id, steps)
            calibers = measure_calibers(as_judged(vessels, reading.state))
            avr = calibers.ratio.avr if calibers.ratio else None
            study.readings.set_summary(now, now.summary._replace(avr=avr, risk=calibers.risk))
        study.reading_facts.set(reading.id, _EXAMINED, True)


def _compare(photo: PhotoRecord, rgb: Bytes | None, vessels: VesselMap) -> tuple[str, Bytes | None]:
    """Why the map cannot be measured, or the picture to measure it on again, or neither."""
    if rgb is None:
        return _DAMAGED, None
    if rgb.shape[:2] != vessels.size:
        return _OTHER_SIZE, None
    if not is_tiff_or_dicom(photo.path) or not vessels.segments or _has_these_widths(rgb, vessels):
        return "", None
    try:
        misplaced = Fit(rgb, find_field(rgb), flags_of(vessels)).misplacement()
    except NoFieldError:
        return _GARBLED, None
    return (_GARBLED, None) if misplaced else ("", rgb)


def _has_these_widths(rgb: Bytes, vessels: VesselMap) -> bool:
    """By the median, which the edges that a grader has moved do not sway."""
    shapes = [segment.shape for segment in vessels.segments.values()]
    stored, found = (
        np.diff(np.concatenate([shape.walls for shape in each]))
        for each in (shapes, half_depth_shapes(rgb, shapes, vessels.blur_px))
    )
    both = np.isfinite(stored) & np.isfinite(found)
    if not both.any():
        return not np.isfinite(found).any() and not np.isfinite(stored).any()
    return bool(np.median(np.abs(found - stored)[both]) <= _MOST_CHANGE * np.median(stored[both]))


def _is_borne_out(rgb: Bytes, vessels: VesselMap) -> bool:
    """New widths do not bring back the arteries that could not be seen, or told from veins, in the wrong colors."""
    proposal = Proposer(shipped_model())(rgb, vessels.disc if vessels.disc and vessels.disc.vouched else None)
    own, other = (measure_calibers(replace(each, flaw="")).ratio for each in (vessels, proposal))
    return abs(own.avr - other.avr) <= _MOST_AVR_GAP if own and other else own is other


def _measured_again(rgb: Bytes, history: History) -> tuple[list[Encoded], VesselMap]:
    """All steps with nothing changed but the walls, and the map as it then stands."""
    first = after_changes(history.vessels, (each.inverse() for each in reversed(history.changes[: history.position])))
    segments = sorted(first.segments.values(), key=lambda each: each.id)
    shapes, blur_px = measure_walls(rgb, [each.shape for each in segments], shipped_network()(rgb, find_field(rgb)))
    if not segments:  # it was drawn on the bare photo
        blur_px = measure_walls(rgb, [each.shape for each in history.vessels.segments.values()])[1]
    new: dict[Shape, Shape] = {each.shape: shape for each, shape in zip(segments, shapes, strict=True)}
    first = replace(first, blur_px=blur_px, earlier_widths=False)
    maps = [first.with_segments(replace(each, shape=new[each.shape]) for each in segments)]
    steps = [encode_map(maps[0])]
    for change in history.changes:
        replaced = {each.id for each in change.before}
        if fresh := [each.shape for each in change.after if each.shape not in new]:
            neighbors = [each.shape for key, each in maps[-1].segments.items() if key not in replaced]
            neighbors += [each.shape for each in change.after if each.shape in new]
            new |= zip(fresh, measure_more(rgb, fresh, neighbors, blur_px, peers=neighbors), strict=True)
        before, after = (
            tuple(replace(each, shape=new[each.shape]) for each in side) for side in (change.before, change.after)
        )
        measured = replace(change, before=before, after=after)
        steps.append(encode_change(measured))
        maps.append(measured.applied_to(maps[-1]))
    return steps, maps[history.position]
