"""The six widest vessels on each ring of a zone, and Knudtson's equivalents of their means."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from avviewer.measure.calibers.knudtson import among_six_widest, central_equivalent, six_widest
from avviewer.measure.calibers.names import names_for
from avviewer.measure.calibers.zone import RINGS
from avviewer.measure.calibers.zone_vessels import Omission, ZoneVessel
from avviewer.vessels.arrays import Floats
from avviewer.vessels.segment import CLASSES, Counting


class Rings:
    """The widths of a zone's vessels, as (class, ring, vessel). A vessel has zeros in the class that it is not of."""

    def __init__(self, vessels: Sequence[ZoneVessel]) -> None:
        self._vessels = vessels
        self._forced = np.array([each.counting is Counting.ALWAYS for each in vessels], bool)
        widths = np.array([each.ring_widths for each in vessels]).reshape(-1, RINGS).T
        self.widths = np.array([widths * [each.label is label for each in vessels] for label in CLASSES])

    def six(self, widths: Floats | None = None) -> Floats:
        """As (class, rank): the widest of each ring, the second widest and so on, each as its mean over the rings.

        Of `widths` in place of the vessels' own, if given. Axes before the class's are kept.
        """
        return six_widest(self.widths if widths is None else widths, self._forced).mean(-2)

    def equivalents(self, widths: Floats | None = None) -> tuple[Floats, Floats]:
        """CRAE and CRVE, likewise."""
        six = self.six(widths)
        crae, crve = (central_equivalent(six[..., place, :], label) for place, label in enumerate(CLASSES))
        return crae, crve

    def counts(self) -> tuple[float, float]:
        """How many arteries and veins a ring crosses on average, of those whose walls were seen."""
        seen = [not each.by_outline for each in self._vessels]
        arteries, veins = np.count_nonzero(self.widths * seen, axis=2).mean(1).tolist()
        return arteries, veins

    def accounted(self, named: Sequence[ZoneVessel] = ()) -> list[ZoneVessel]:
        """Each vessel with its name, and its share or the reason why it has none. `named` is as for `names_for`."""
        squares = (self.widths * among_six_widest(self.widths, self._forced)) ** 2
        shares = (squares.sum(1) / np.maximum(squares.sum((1, 2)), 1e-9)[:, None]).sum(0)
        found = []
        for vessel, share, name in zip(self._vessels, shares.tolist(), names_for(self._vessels, named), strict=True):
            omission = vessel.omission
            if not (share or omission):
                omission = Omission.NARROW if vessel.label.decided else Omission.NO_LABEL
            found.append(replace(vessel, name=name, share=share, omission=omission))
        return found
