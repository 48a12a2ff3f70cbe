"""The columns of every table in a results folder or an export, and the rows of columns.csv."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from avviewer.analysis.columns import EXPORT_RESULTS, RESULTS, Column, names
from avviewer.analysis.row import Row
from avviewer.formats.own_folders import MANIFEST
from avviewer.formats.photo_tables import EXPORTED_DATE
from avviewer.measure.repeatability import iccs_between_visits
from avviewer.reports.change_rows import CHANGES
from avviewer.reports.vessel_rows import VESSELS

Tables = Mapping[str, Sequence[Column]]  # by the files' names

RESULTS_FILE, VESSELS_FILE, CHANGES_FILE, COLUMNS_FILE = "results.csv", "vessels.csv", "changes.csv", "columns.csv"
_OF_AN_EXPORT = {column.name: column for column in EXPORT_RESULTS}
_IMAGE = Column("image", "", "The name that the photo's files have in this folder")

_ABOUT_COLUMNS = (
    Column("column", "", "The heading of a column in one of this folder's tables"),
    Column("unit", "", "Its unit. Empty for words and for pure numbers"),
    Column("meaning", "", "What it holds"),
    Column("icc_between_visits", "", "ICC(1,1) of the measure on 61 eyes of the public set GRAPE, not on your photos"),
)
ANALYZED: Tables = {
    RESULTS_FILE: (*RESULTS, _OF_AN_EXPORT["visit"]),
    VESSELS_FILE: VESSELS,
    CHANGES_FILE: CHANGES,
    COLUMNS_FILE: _ABOUT_COLUMNS,
}
EXPORTED: Tables = {**ANALYZED, RESULTS_FILE: EXPORT_RESULTS}
DATA_SET: Tables = {
    "patients.csv": (
        _IMAGE,
        *(_OF_AN_EXPORT[name] for name in ("patient", "eye", "visit")),
        Column("scale", "µm/px", "The size of a pixel, where a person gave it"),
        Column(EXPORTED_DATE, "", "When it was taken, where visit does not tell. A coded export shifts it"),
    ),
    "discs.csv": (
        _IMAGE,
        Column("x", "px", "The center of a disc that a grader placed or accepted, from the left"),
        Column("y", "px", "The center of that disc, from the top"),
        Column("diameter", "px", "The diameter of that disc"),
    ),
    "segments.csv": (
        _IMAGE,
        Column("segment", "", "The number of a piece of vessel between two junctions"),
        Column("parent", "", "The next segment toward the disc"),
        next(column for column in VESSELS if column.name == "label"),
        Column("provenance", "", "proposed, confirmed or corrected"),
        Column("ground_truth", "", "yes if a grader vouches for the segment, and else no"),
        Column("artery_probability", "", "The model's chance that it is an artery"),
        Column("length_px", "px", "The length of its centerline"),
        Column("width_px", "px", "The median width of the segment"),
    ),
    MANIFEST: (
        _IMAGE,
        Column("sha256", "", "The hash of the photo's copy in images/"),
        Column("original_sha256", "", "The hash of the photo's original file"),
        Column("labels", "", "Its map of ground truth, below this folder"),
        Column("labels_sha256", "", "The hash of that map"),
        *(_OF_AN_EXPORT[name] for name in ("state", "grader")),
        Column("graders", "", "All graders whose reading it is"),
        *(_OF_AN_EXPORT[name] for name in ("model", "overruled")),
    ),
}
_COMPARED = (
    Column("kind", "", "What is compared: two graders, a grader's two readings, or a grader and the model"),
    Column("first", "", "The one of the two"),
    Column("second", "", "The other of the two"),
)
AGREEMENT: Tables = {
    "agreement.csv": (
        *_COMPARED,
        Column("figure", "", "The measure of agreement"),
        Column("value", "", "That measure's value"),
        Column("low", "", "The lower end of its interval"),
        Column("high", "", "The upper end of its interval"),
        Column("photos", "count", "The photos that it rests on"),
        Column("patients", "count", "The patients that those photos are of"),
    ),
    "agreement_photos.csv": (
        Column("photo", "", "The photo's file"),
        *_COMPARED,
        Column("vessel_dice", "", "The Dice coefficient of all vessels in the two maps"),
        Column("artery_dice", "", "That of the arteries"),
        Column("vein_dice", "", "That of the veins"),
        Column("kappa", "", "Cohen's kappa for artery or vein, on the centerlines"),
        Column(
            "changed", "share", "Of the vessel pixels of a proposal that both began with, those that either changed"
        ),
        Column("agreement_on_changes", "share", "Of those changed pixels, the ones that are alike in both maps"),
        Column("avr_first", "", "The AVR of the one"),
        Column("avr_second", "", "The AVR of the other"),
        Column("reason", "", "Why a figure is missing"),
    ),
    COLUMNS_FILE: _ABOUT_COLUMNS,
}
PROGRESS = (
    *(_OF_AN_EXPORT[name] for name in ("photo", "patient")),
    Column("standing", "", "What the photo's readings amount to"),
    *(_OF_AN_EXPORT[name] for name in ("grader", "state", "seconds", "edits", "note")),
)


def own_columns(headings: Iterable[str]) -> dict[str, Column]:
    """A column of the results for each of these headings of a user's table. One that we use too gets a prefix."""
    ours = {name for table in (*EXPORTED.values(), *DATA_SET.values()) for name in names(table)}
    headings = list(dict.fromkeys(headings))
    taken, found = ours | {each.casefold() for each in headings}, {}
    for heading in headings:
        name = heading
        if heading.casefold() in ours:
            while name.casefold() in taken:
                name = f"table_{name}"
            taken.add(name.casefold())
        found[heading] = Column(name, "", f'The column "{heading}" of the table of patients')
    return found


def with_own_columns(tables: Tables, own: Iterable[Column]) -> Tables:
    return {**tables, RESULTS_FILE: (*tables[RESULTS_FILE], *own)}


def column_rows(tables: Tables) -> list[Row]:
    """One for each heading. Where it means different things in different tables, each is named."""
    found: dict[str, dict[Column, str]] = defaultdict(dict)
    for table, columns in tables.items():
        for column in columns:
            found[column.name].setdefault(column, table)
    rows: list[Row] = []
    for name, uses in found.items():
        first = next(iter(uses))
        each_use = " ".join(f"In {table}: {column.meaning}." for column, table in uses.items())
        rows.append({"column": name, "unit": first.unit, "meaning": each_use if len(uses) > 1 else first.meaning})
        if name in iccs_between_visits():
            rows[-1]["icc_between_visits"] = iccs_between_visits()[name]
    return rows
