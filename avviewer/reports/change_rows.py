"""The rows of changes.csv."""

from collections.abc import Iterable, Sequence

from avviewer.analysis.columns import Column
from avviewer.analysis.follow_up import Comparison
from avviewer.analysis.row import Row
from avviewer.reports.vessel_rows import yes_or_no

_CHANGED = {"artery": "the arteries' width", "vein": "the veins' width", "avr": "the ratio of the two"}
_ENDS = ("", "_low", "_high")

CHANGES = (
    Column("photo", "", "A later photo of an eye, as results.csv names it"),
    Column("baseline", "", "The photo that it is compared with: that eye's first measurable one of its modality"),
    Column("patient", "", "The patient's code"),
    Column("eye", "", "OD or OS, as it was given or else as the photo shows it"),
    Column("visit", "", "The later photo's visit"),
    Column("baseline_visit", "", "The visit of the photo that it is compared with"),
    Column("same_eye", "", "yes if the vessels of the two match, and else no. Empty if one of them has no vessels"),
    Column("reason", "", "Why there are no numbers, or why the baseline is not the eye's very first photo"),
    *(
        column
        for name, what in _CHANGED.items()
        for column in (
            Column(f"{name}_change_pct", "%", f"The change of {what}, on the same stretches of vessel in both photos"),
            Column(f"{name}_change_pct_low", "%", "The lower end of that change's 90% range"),
            Column(f"{name}_change_pct_high", "%", "The upper end of that change's 90% range"),
        )
    ),
)


def with_visits(changes: Sequence[Row], results: Iterable[Row]) -> list[Row]:
    """Say whose change each is. The cells come from `results`, so they are coded wherever those are."""
    about: dict[object, Row] = {
        row["photo"]: {
            "patient": row.get("patient"),
            "eye": row.get("eye") or row.get("eye_found"),
            "visit": row.get("visit"),
        }
        for row in (results if changes else ())
    }
    return [row | about[row["photo"]] | {"baseline_visit": about[row["baseline"]]["visit"]} for row in changes]


def change_row(comparison: Comparison) -> Row:
    """The cells that follow from the comparison alone."""
    row: Row = {"reason": comparison.reason}
    if comparison.same_eye is not None:
        row["same_eye"] = yes_or_no(comparison.same_eye)
    for name, change in zip(_CHANGED, (comparison.arteries, comparison.veins, comparison.avr), strict=True):
        if change:
            for end, percent in zip(_ENDS, change, strict=True):
                row[f"{name}_change_pct{end}"] = round(float(percent), 2) + 0  # which takes the sign from a -0
    return row
