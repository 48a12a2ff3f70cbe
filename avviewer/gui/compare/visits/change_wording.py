"""What the window and the report both say of a pair of visits."""

from avviewer.analysis import follow_up_wording as wording
from avviewer.gui.compare.visits.pair import NamedChange, ShownPair
from avviewer.measure.scale import Scale
from avviewer.measure.wording import headline
from avviewer.workflows.rules.visits import contradiction

COLUMNS = {
    "Vessel": "Its name in the first photo's panel. A vessel that does not cross the zone has none.",
    "Width": "As in the first photo's panel. Without a name, it is that of the compared stretches.",
    "Change": "Of its width. It is gray if it is within the noise.",
    "90% range": wording.VESSEL_NOTE,
}


OWN_RATIOS_NOTE = "The change is measured on the same stretches of both photos, so it need not match their own AVRs."


def vessel_cells(matched: NamedChange, pair: ShownPair, scale: Scale) -> list[str]:
    """One for each of `COLUMNS`. `scale` is the first photo's."""
    review, vessel = pair.pictures[0].visit.review, matched.vessel
    assert review is not None
    width = scale.on(review.vessels).describe(matched.width_px, review.vessels.disc)
    span = "–" if vessel.twig else wording.range_of(vessel.change)
    return [matched.name or vessel.label, width, f"{wording.signed(vessel.change.value)}%", span]


def own_ratios(pair: ShownPair) -> list[str]:
    """Each photo's AVR, as its own panel has it."""
    reviews = (each.visit.review for each in pair.pictures)
    return [headline(review.calibers) if review else "" for review in reviews]


def caution(pair: ShownPair) -> str:
    """Empty if a grader has finished both photos, and nothing speaks against their order."""
    first, later = (pair.pictures[place].visit.entry.photo.when for place in (0, -1))
    return f"{contradiction(first, later)} {_unfinished(pair)}".strip()


def _unfinished(pair: ShownPair) -> str:
    unfinished = [not each.visit.entry.state.finished for each in pair.pictures]
    if all(unfinished):
        return "Neither photo is finished yet."
    return "One photo is not finished yet." if any(unfinished) else ""
