"""One eye's visits as the rows of a scale."""

from avviewer.gui.widgets.painting.avr_scale import Row
from avviewer.workflows.review.chart import Chart, Eye, visit_in_words

_MOST_ROWS = 8


def trend_rows(chart: Chart, eye: Eye) -> list[Row]:
    """The latest ones, and always the one that is reported."""
    listed = [each for each in eye.visits if each is eye.shown or each in eye.visits[-_MOST_ROWS:]]
    rows = []
    for visit in listed:
        ratio, title = chart.ratio(visit), visit_in_words(visit.entry) or visit.entry.name
        value = f"{ratio.avr:.2f}" if ratio else visit.modality or "–"
        rows.append(Row(f"{title}: {value}" if len(listed) > 1 else "", ratio, visit is eye.shown))
    return rows
