"""Remake docs/columns.md from the lists that the tables themselves are made from."""

from pathlib import Path

from avviewer.analysis.columns import Column
from avviewer.measure.repeatability import iccs_between_visits
from avviewer.reports.columns import AGREEMENT, ANALYZED, COLUMNS_FILE, DATA_SET, EXPORTED, RESULTS_FILE

PAGE = Path(__file__).parent.parent / "docs" / "columns.md"
_START = """# Columns

This page lists every column of the tables that `analyze`, `export` and `agreement` write. Their folders hold the same
list as `columns.csv`. A value that cannot be measured is an empty cell. [Cohorts](cohorts.md#what-the-folder-holds)
says what each table is for, and [Measures](measures.md) how the values are measured.
An ICC says how well a measure [repeats between visits](more-measures.md#repeatability), from 0 to 1.

<!-- Made by `python -m resources.column_docs`. Change the lists in the source, and run that again. -->
"""


def page() -> str:
    only_exported = [column for column in EXPORTED[RESULTS_FILE] if column not in ANALYZED[RESULTS_FILE]]
    tables = {RESULTS_FILE: ANALYZED[RESULTS_FILE], f"{RESULTS_FILE} of an export also has": only_exported}
    tables |= {**ANALYZED, **DATA_SET, **AGREEMENT}
    del tables[COLUMNS_FILE]
    return _START + "".join(
        f"\n## {title}\n\n| Column | Unit | Meaning |\n|---|---|---|\n{''.join(map(_line, columns))}"
        for title, columns in tables.items()
    )


def _line(column: Column) -> str:
    icc = iccs_between_visits().get(column.name)
    return f"| `{column.name}` | {column.unit} | {column.meaning}{'' if icc is None else f' (ICC {icc:.2f})'} |\n"


def main() -> None:
    PAGE.write_text(page(), encoding="utf-8")


if __name__ == "__main__":
    main()
