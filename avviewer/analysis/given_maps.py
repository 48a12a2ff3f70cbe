"""A label map that comes from outside, held against its photo before anything is made of it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from avviewer.analysis.map_fit import Fit, contradicts
from avviewer.analysis.model import shipped_model
from avviewer.analysis.propose import SEGMENTERS, Proposer, map_from_labels
from avviewer.formats.data_set import Item
from avviewer.formats.label_maps import Origin, RefusedMapError, Stamp, read_stamp
from avviewer.formats.own_folders import cohorts_near, proposed_in
from avviewer.photo.evidence import Evidence
from avviewer.photo.field import find_field
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.errors import UserError
from avviewer.vessels.label_image import CROSSING, UNREVIEWED, flags_of
from avviewer.vessels.segment import Provenance
from avviewer.vessels.truth import Truth
from avviewer.vessels.vessel_map import VesselMap

# Dice with a method's own mask. Its proposals have over 0.95, and the public experts' maps under 0.9.
_LEAST_LIKENESS = 0.9


class UnchangedProposalError(UserError):
    def __init__(self, name: str) -> None:
        super().__init__(
            f"{name} is a proposal of AV Viewer that nobody has accepted, so it is no ground truth."
            " Review the photo in the window, or import a copy that was corrected."
        )


@dataclass(frozen=True, eq=False)
class GivenMap:
    name: str  # of its file
    vessels: VesselMap
    partial: bool
    origin: Origin | None  # if it is unchanged since we wrote it, and not given as a proposal

    @property
    def overruled(self) -> str:
        return self.vessels.overruled


def trace_given_map(item: Item, rgb: Bytes) -> GivenMap:
    """Raises RefusedMapError for a map that does not fit its photo, unless the item overrules that."""
    trial = _Trial(item, rgb)
    trial.check_placement()
    trial.check_classes()
    origin = None if item.proposed else trial.origin()
    flaw, overruled = trial.flaw(origin), trial.overruled or trial.stamp.overruled
    if flaw and item.overrule:
        flaw, overruled = "", overruled or flaw
    vessels = map_from_labels(rgb, trial.flags, item.disc, trial.evidence)
    if item.proposed:
        vessels = vessels.with_segments(
            replace(each, provenance=Provenance.PROPOSED) for each in vessels.segments.values()
        )
    vessels = replace(vessels, flaw=flaw, overruled=overruled)
    return GivenMap(trial.name, vessels, trial.partial or item.proposed, origin)


def given_truth(item: Item, rgb: Bytes, checked: bool = False) -> Truth:
    """For training straight from a data set, which looks for swapped classes by itself."""
    trial = _Trial(item, rgb)
    if not checked:
        trial.check_placement()
        if trial.origin() is Origin.PROPOSAL:
            raise UnchangedProposalError(trial.name)
    return Truth.of_label_map(trial.flags, trial.partial, item.disc)


class _Trial:
    def __init__(self, item: Item, rgb: Bytes) -> None:
        self._item, self._rgb, self.overruled = item, rgb, item.overruled
        try:
            self.flags = item.read_labels(rgb.shape)
        except RefusedMapError as refusal:
            self._refuse(str(refusal), "The label map has been saved as a JPEG.")
            self.flags = item.read_labels(rgb.shape, lossy=True)
        assert item.labels is not None
        self._path, self.name = item.labels, item.labels.name
        self.stamp = Stamp() if item.veins else read_stamp(self._path)
        self.partial = item.partial or self.stamp.partial or bool((self.flags == UNREVIEWED).any())
        self._field = find_field(rgb)
        self._fit = Fit(rgb, self._field, self.flags)

    @cached_property
    def evidence(self) -> Evidence:
        return shipped_model().network(self._rgb, self._field)

    def check_placement(self) -> None:
        if how := self._fit.misplacement():
            self._refuse(
                f"The label map {self.name} does not fit {self._item.photo.name}: {how}.",
                f"The label map does not fit the photo: {how}.",
            )

    def check_classes(self) -> None:
        """Both the photo's own pixels and the network must speak against the map."""
        if self._fit.arteries_are_darker() and contradicts(self.evidence, self.flags):
            self._refuse(
                f"The label map {self.name} has artery and vein swapped: its arteries are the photo's darker vessels."
                " If its values mean other classes, say so when you import it (--classes).",
                "The label map has artery and vein swapped.",
            )

    def origin(self) -> Origin | None:
        if self.stamp.origin or self._item.in_manifest:
            return self.stamp.origin
        listed = any(
            proposed_in(cohort, self._path, self.flags) for cohort in cohorts_near(self._path, self._item.photo)
        )
        return Origin.PROPOSAL if listed or any(map(self._is_shipped_proposal, SEGMENTERS)) else None

    def flaw(self, origin: Origin | None) -> str:
        """A person's map vouches for its photo. A model's does not, so the photo's refusal stands."""
        if self._item.proposed or (origin is Origin.PROPOSAL and not self.stamp.origin):
            return Proposer(shipped_model()).from_seen(self._rgb, self._field, self.evidence).flaw
        return self.stamp.flaw

    def _is_shipped_proposal(self, method: str) -> bool:
        """A program that saves a map again may drop its stamp, but the model still draws the same."""
        if self.flags.max() > CROSSING:
            return False
        proposer = Proposer(shipped_model(), method)
        evidence = self.evidence if method == "network" else proposer.segmenter(self._rgb, self._field)
        drawn, seen = self.flags > 0, evidence.frame.paste(evidence.vessel, self._rgb.shape) > 127
        if 2 * np.count_nonzero(drawn & seen) < _LEAST_LIKENESS * (np.count_nonzero(drawn) + np.count_nonzero(seen)):
            return False
        proposal = proposer.from_seen(self._rgb, self._field, self.evidence)
        return np.array_equal(flags_of(proposal), self.flags)

    def _refuse(self, message: str, cause: str) -> None:
        """What is recorded holds no file's name, since it goes out with exports."""
        if not (self._item.overrule or self._item.overruled):
            raise RefusedMapError(message)
        self.overruled = self.overruled or cause
