"""The columns of results.csv. The table itself, columns.csv and the docs are all made from these lists."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from avviewer.measure.more.more_measures import FRACTAL_DIMENSION, GEOMETRY, OF_WHOLE_FIELD, Measure, measures_of
from avviewer.measure.more.regions import RegionName
from avviewer.vessels.segment import Label


class Column(NamedTuple):
    name: str
    unit: str  # empty for words and for pure numbers
    meaning: str


def names(columns: Iterable[Column]) -> tuple[str, ...]:
    return tuple(column.name for column in columns)


def _columns(measures: Sequence[Measure], region: RegionName | None = None) -> list[Column]:
    """The arteries' measures, the veins', and then those of both together."""
    where = region.in_words if region else "the whole field"
    return [
        Column(each.column(label, region), each.unit, each.meaning.format(vessels=vessels, region=where))
        for label, vessels in ((Label.ARTERY, "arteries"), (Label.VEIN, "veins"), (None, ""))
        for each in measures
        if each.by_class == (label is not None)
    ]


# Users' scripts may count columns, so none ever moves, and new ones come last.
# fmt: off
_FIRST = (
    Column("photo", "", "The photo, named with its folders below the one that holds all photos of its run"),
    Column("labels", "", "Its label map, below the output folder. Maps that would share a name get ~1, ~2 and so on"),
    Column("status", "", "ok, ungradable or unreadable; overruled if it was measured against a refusal; withheld if it "
           "is listed under two patients, and in an export while its graders disagree or a reading is missing, or if "
           "version 0.1.0 misread the photo"),
    Column("reason", "", "Why the photo or one of its main measures has no value"),
    Column("disc_x", "px", "The center of the optic disc, from the left"),
    Column("disc_y", "px", "The center of the optic disc, from the top"),
    Column("disc_diameter", "px", "The diameter of the optic disc"),
    Column("crae_px", "px", "The central retinal artery equivalent (CRAE) in the chosen zone, by Knudtson's formula"),
    Column("crve_px", "px", "The central retinal vein equivalent (CRVE) in the chosen zone, by Knudtson's formula"),
    Column("avr", "", "The arteriolar-to-venular ratio, CRAE over CRVE"),
    Column("avr_low", "", "The lower end of the AVR's 90% range"),
    Column("avr_high", "", "The upper end of the AVR's 90% range"),
    Column("crae_um", "µm", "CRAE, where there is a scale"),
    Column("crve_um", "µm", "CRVE, where there is a scale"),
    Column("um_source", "", "Where the scale comes from, and whether it was corrected for axial length"),
    Column("zone", "", "The chosen zone, B or C"),
    Column("zone_in_view", "share", "How much of that zone lies within the field"),
    Column("arteries_in_zone", "count", "The measured arteries that a typical ring of the zone crosses"),
    Column("veins_in_zone", "count", "The measured veins that a typical ring of the zone crosses"),
    Column("vessels_used_each", "count", "The lesser of those two counts, up to six"),
    *_columns(GEOMETRY),
    Column("model", "", "The method and the model that proposed the map"),
    Column("patient", "", "From a table, a DICOM file or the study"),
    Column("eye", "", "OD or OS, from a table, a DICOM file or the study"),
    Column("overruled", "", "The refusal against which the photo was measured"),
)
_OF_A_READING = (
    Column("visit", "", "The visit's name, or else its date. A coded export shifts dates"),
    Column("state", "", "The state of the photo's reading"),
    Column("grader", "", "Whose reading it is, as a code unless names are kept"),
    Column("seconds", "s", "How long the grader worked on it"),
    Column("note", "", "The grader's note, only where names are kept"),
)
_LANDMARKS_AND_ZONE_C = (
    Column("fovea_x", "px", "The center of the macula, from the left. Empty if it is not in view"),
    Column("fovea_y", "px", "The center of the macula, from the top. Empty if it is not in view"),
    Column("eye_found", "", "OD or OS, as the photo shows it or a grader corrected it. "
           "If it contradicts eye, the reason says so"),
    Column("quality", "", "From 0 to 1. A refused fundus photo has this and eye_found, but no measure"),
    Column("settled", "", "yes if nothing that is in doubt is likely to move the AVR by more than 0.02, and else no"),
    Column("crae_c_px", "px", "CRAE in zone C, whichever zone was chosen"),
    Column("crve_c_px", "px", "CRVE in zone C, whichever zone was chosen"),
    Column("avr_c", "", "The AVR in zone C, whichever zone was chosen"),
    Column("avr_c_low", "", "The lower end of its 90% range"),
    Column("avr_c_high", "", "The upper end of its 90% range"),
    Column("avr_temporal", "", "The AVR of the half of zone B that faces the fovea"),
    Column("avr_method", "", "The version of the AVR's method"),
)
_OF_A_REVIEW = (
    Column("avr_at_review", "", "Zone B's AVR as it was when the reading was finished, by the method of that day"),
    Column("avr_automatic", "", "The AVR of the model's own proposal, in the same zone and by the same method as avr"),
    Column("edits", "count", "Edits and confirmations that were not undone. For a reference, those of all its graders"),
    Column("disc_moved", "", "yes if the grader moved, resized, placed or removed the disc, and else no"),
    Column("app_version", "", "The version of AV Viewer that made the export"),
)
_POLE_DIMENSIONS = _columns([FRACTAL_DIMENSION], RegionName.POLE)
_MORE_MEASURES = (
    Column("um_per_px", "µm", "The size of a pixel, by which any length in pixels can be converted"),
    *_columns(OF_WHOLE_FIELD),
    *(each for region in RegionName for each in _columns(measures_of(region), region) if each not in _POLE_DIMENSIONS),
    Column("modality", "", "color, red-free or infrared, as the photo shows it. Compare widths only within one"),
    *_POLE_DIMENSIONS,
    Column("avr_percentile", "", "From 0 to 100: the percentage of the reference's normal eyes whose AVR in zone B is "
           "lower. Empty for another modality than the reference's"),
)
_FINDINGS = (
    Column("retinopathy_grade", "", "The grader's own grade of hypertensive retinopathy, by Wong and Mitchell: none, "
           "mild, moderate or malignant. Empty if none was given, or if graders differ"),
    Column("findings", "", "The signs that the grader has ticked or marked, apart by semicolons"),
)
# fmt: on

RESULTS = (*_FIRST, *_LANDMARKS_AND_ZONE_C, *_MORE_MEASURES)
EXPORT_RESULTS = (*_FIRST, *_OF_A_READING, *_LANDMARKS_AND_ZONE_C, *_OF_A_REVIEW, *_MORE_MEASURES, *_FINDINGS)
