"""How well each measure repeats between visits, and so which ones a clinician is shown."""

import json
from functools import cache

from avviewer.assets import asset
from avviewer.measure.more.more_measures import SIGNS, Measure
from avviewer.measure.more.regions import RegionName
from avviewer.vessels.segment import CLASSES

ICCS = "iccs.json"  # `python -m benchmarks.visits DATA --store` writes it
LEAST_ICC = 0.75


@cache
def iccs_between_visits() -> dict[str, float]:
    """By the columns of results.csv."""
    return json.loads(asset(ICCS).read_text(encoding="utf-8"))


def repeats_well(measure: Measure, region: RegionName | None = None) -> bool:
    """For arteries and veins alike. A grader's marks are no measurement, and always pass."""
    iccs = (iccs_between_visits().get(measure.column(label, region), 0) for label in CLASSES)
    return measure in SIGNS or min(iccs) > LEAST_ICC
