"""How far a grader has taken a reading from what the model proposed."""

from avviewer.analysis.row import Row
from avviewer.measure.avr import measure_calibers
from avviewer.measure.zone import Zone
from avviewer.reports.vessel_rows import yes_or_no
from avviewer.study.codec import decode_map
from avviewer.study.readings import ReadingRecord
from avviewer.study.study import Study
from avviewer.vessels.vessel_map import VesselMap


def review_cells(study: Study, reading: ReadingRecord, vessels: VesselMap, maker: str, zone: Zone) -> Row:
    """The automatic AVR is that of the model's stored proposal, or else of the one that the reading began with."""
    if not (steps := study.readings.steps(reading.id)):
        return {}
    first = decode_map(steps[0])
    before, after = (disc and (disc.x, disc.y, disc.diameter) for disc in (first.disc, vessels.disc))
    row: Row = {"edits": len(steps) - 1, "disc_moved": yes_or_no(before != after)}
    stored = study.photos.proposal(reading.key.photo, maker)
    proposed = decode_map(stored) if stored else first
    # A model that came later may have learned from this very reading.
    if first.model and first.model != proposed.model:
        proposed = first
    if proposed.model and (ratio := measure_calibers(proposed, zone).ratio):
        row["avr_automatic"] = round(ratio.avr, 4)
    return row
