"""How far a grader has taken a reading from what the model proposed."""

from collections.abc import Sequence

from avviewer.analysis.row import Row
from avviewer.measure.calibers.avr import measure_calibers
from avviewer.measure.calibers.zone import Zone
from avviewer.reports.vessel_rows import yes_or_no
from avviewer.study.codec import decode_map
from avviewer.study.readings import REFERENCE, ReadingRecord
from avviewer.study.study import Study
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.rules.earlier import began_with


def review_cells(study: Study, sources: Sequence[ReadingRecord], vessels: VesselMap, maker: str, zone: Zone) -> Row:
    """The automatic AVR is that of the model's stored proposal, or else of the one that the first source began with."""
    reading, logs = sources[0], [study.readings.steps(each.id) for each in sources]
    # A reference begins with the graders' work, and not with a proposal.
    if not all(logs) or reading.key.round == REFERENCE:
        return {}
    first = decode_map(logs[0][0])
    before, after = (disc and (disc.x, disc.y, disc.diameter) for disc in (first.disc, vessels.disc))
    row: Row = {"edits": sum(len(steps) - 1 for steps in logs), "disc_moved": yes_or_no(before != after)}
    stored = study.photos.proposal(reading.key.photo, maker)
    proposed = decode_map(stored) if stored else None
    # A model that came later may have learned from this very reading.
    if proposed is None or first.model not in ("", proposed.model):
        proposed = None if began_with(study, reading.id) else first
    return row | {"avr_automatic": automatic_avr(proposed, zone) if proposed else None}


def automatic_avr(proposal: VesselMap, zone: Zone) -> float | None:
    """None for a map that no model proposed."""
    ratio = measure_calibers(proposal, zone).ratio if proposal.model else None
    return round(ratio.avr, 4) if ratio else None
