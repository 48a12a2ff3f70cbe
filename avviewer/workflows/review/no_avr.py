"""Why a photo in the worklist has no AVR. It reads the photo's map, so ask off the window's thread."""

from typing import NamedTuple

from avviewer.measure.calibers.avr import Calibers, measure_calibers
from avviewer.measure.calibers.knudtson import LEAST_VESSELS
from avviewer.measure.calibers.zone import Zone
from avviewer.photo import quality
from avviewer.photo.field import SEVERAL
from avviewer.study.codec import decode_map
from avviewer.study.readings import ReadingKey
from avviewer.study.study import Study
from avviewer.vessels.reading import State
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.migration.misread import why_unmeasurable
from avviewer.workflows.rules.earlier import EarlierReadings
from avviewer.workflows.rules.truth import load_reading

_FLAWS = {
    quality.OVEREXPOSED: "overexposed",
    quality.TOO_DARK: "too dark",
    quality.TOO_HAZY: "too hazy",
    quality.TOO_BLURRED: "blurred",
    quality.TOO_SMALL: "too small",
    quality.TOO_FEW: "few vessels",
    quality.TOO_WIDE: "wide field",
    quality.TOO_COARSE: "too few pixels",
    quality.PROCESSED: "enhanced",
    quality.DRAWN_ON: "drawn on",
    quality.NOT_HUMAN: "not human",
    quality.IN_BGR: "wrong colors",
    quality.A_MASK: "a mask",
    SEVERAL: "several photos",
}


class Cause(NamedTuple):
    words: str = ""  # few enough for the worklist
    sentence: str = ""


def why_no_avr(study: Study, maker: str, key: ReadingKey) -> Cause:
    """`maker` is that of the proposals in use."""
    if problem := why_unmeasurable(study, key.photo):
        return Cause("misread file", problem)
    reading = study.readings.find(key)
    if reading and reading.state is State.UNGRADABLE:
        reason = study.notebook.remarks(key).reason
        return Cause(reason, reason)
    if reading:
        vessels, _ = load_reading(study, reading)
    elif (photo := study.photos.get(key.photo)) and (stored := study.photos.proposal(photo.id, maker)):
        vessels = EarlierReadings(study, maker, photo.patient).proposal(photo.id, decode_map(stored))
    else:
        return Cause()
    return cause_in(vessels, measure_calibers(vessels, Zone.B))


def cause_in(vessels: VesselMap, calibers: Calibers) -> Cause:
    if calibers.ratio:
        return Cause()
    if vessels.flaw:
        words = _FLAWS.get(vessels.flaw, "not a fundus")
    elif calibers.share_in_view is None:
        words = "no disc"
    elif calibers.share_in_view < calibers.zone.least_in_view:
        words = "zone cut off"
    else:
        words = "too few vessels" if min(calibers.on_a_ring) < LEAST_VESSELS else "labels missing"
    return Cause(words, calibers.reason)
