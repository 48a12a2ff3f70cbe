"""What the window and the report both say of a pair of visits."""

from avviewer.analysis import follow_up_wording as wording
from avviewer.gui.compare.visits.pair import NamedChange, ShownPair
from avviewer.measure.scale import Scale
from avviewer.workflows.rules.visits import contradiction

COLUMNS = {
    "Vessel": "Its name in the first photo's panel. A vessel that does not cross the zone has none.",
    "Width": "In the first photo, along the stretches that were compared",
    "Change": "Of its width. It is gray if it is within the noise.",
    "90% range": wording.RANGE_NOTE,
}


def vessel_cells(matched: NamedChange, pair: ShownPair, scale: Scale) -> list[str]:
    """One for each of `COLUMNS`. `scale` is the first photo's."""
    review, vessel = pair.pictures[0].visit.review, matched.vessel
    assert review is not None
    width = scale.on(review.vessels).describe(vessel.width_px, review.vessels.disc)
    change = vessel.change
    return [matched.name or vessel.label, width, f"{wording.signed(change.value)}%", wording.range_of(change)]


def caution(pair: ShownPair) -> str:
    """Empty if a grader has finished both photos, and nothing speaks against their order."""
    first, later = (pair.pictures[place].visit.entry.photo.when for place in (0, -1))
    return f"{contradiction(first, later)} {_unfinished(pair)}".strip()


def _unfinished(pair: ShownPair) -> str:
    unfinished = [not each.visit.entry.state.finished for each in pair.pictures]
    if all(unfinished):
        return "Neither photo is finished yet."
    return "One photo is not finished yet." if any(unfinished) else ""
