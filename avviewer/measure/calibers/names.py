"""The names of the zone's vessels: A1, A2, … and V1, V2, …, widest first; U for undecided and X for rejected."""

from collections import Counter
from collections.abc import Sequence

from avviewer.measure.calibers.zone_vessels import ZoneVessel
from avviewer.vessels.segment import Label

_LETTERS = {Label.ARTERY: "A", Label.VEIN: "V", Label.UNDECIDED: "U", Label.NOT_VESSEL: "X"}


def names_for(vessels: Sequence[ZoneVessel], named: Sequence[ZoneVessel] = ()) -> list[str]:
    """`vessels` are widest first. `named` has each name that was given before an edit, with its last bearer.

    A name goes to the vessel that has most segments in common with its bearer, and never to a new one.
    """
    now, before = ([{segment.id for segment in each.segments} for each in own] for own in (vessels, named))
    likeness = {
        (place, bearer.name): len(own & other) / len(own | other)
        for place, (vessel, own) in enumerate(zip(vessels, now, strict=True))
        for bearer, other in zip(named, before, strict=True)
        if vessel.label is bearer.label and not own.isdisjoint(other)
    }
    names = [""] * len(vessels)
    for place, name in sorted(likeness, key=likeness.__getitem__, reverse=True):
        if not names[place] and name not in names:
            names[place] = name
    counts = Counter(each.label for each in named)
    for place, vessel in enumerate(vessels):
        if not names[place]:
            counts[vessel.label] += 1
            names[place] = f"{_LETTERS[vessel.label]}{counts[vessel.label]}"
    return names
