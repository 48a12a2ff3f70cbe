"""Which earlier reading of an eye a later photo's proposal may take its labels from, and what it took."""

from dataclasses import astuple, replace
from typing import Any, NamedTuple

import numpy as np

from avviewer.align.alignment import align
from avviewer.align.warp import Warp
from avviewer.analysis.carried import Carried, carry
from avviewer.study.codec import decode_map
from avviewer.study.facts import Fact
from avviewer.study.file.database import StudyError
from avviewer.study.photos import PhotoId, PhotoRecord
from avviewer.study.readings import FIRST, REFERENCE, ReadingId, ReadingKey, ReadingRecord
from avviewer.study.study import Study
from avviewer.vessels.disc import Disc
from avviewer.vessels.reading import State, ground_truth
from avviewer.vessels.segment import Label
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.migration.misread import why_unmeasurable
from avviewer.workflows.rules.grading import study_rules
from avviewer.workflows.rules.truth import load_reading
from avviewer.workflows.rules.visits import eye_series

_MOST_TRIED = 3  # earlier readings: the latest may be of the other eye, where none is given
# Of a photo, to save aligning it again; and of a reading that began with such a proposal.
_CARRIED: Fact[dict[str, Any]] = Fact("carried labels", {}, local=True)
# From a photo to an earlier one: the start of that one's hash, and the fields of the Warp.
_WARP: Fact[list[Any]] = Fact("warp to an earlier photo", [], local=True)


class Earlier(NamedTuple):
    photo: PhotoId
    carried: Carried


class EarlierReadings:
    """Those of the study's grader as they are now, and outside a round the references that they made.

    There are none in an unassisted round, or in one with repeats, which they would give away.
    """

    def __init__(self, study: Study, maker: str, patient: str | None = None) -> None:
        """With `patient`, only that one's photos are looked at, which is quicker."""
        self._study, self._maker = study, maker
        self._sources: dict[PhotoId, list[ReadingRecord]] = {}
        rules = study_rules(study)
        if rules.coded or rules.unassisted or patient == "":
            return
        grader, rounds = study.grader, (FIRST,) if rules.in_round else (FIRST, REFERENCE)
        if patient:
            photos = study.photos.of_patient(patient)
            keys = (ReadingKey(photo.id, grader, round_) for round_ in rounds for photo in photos)
            readings = list(filter(None, map(study.readings.find, keys)))
        else:
            own = [each for each in study.readings.of_grader(grader) if not each.key.variant]
            readings = [each for round_ in rounds for each in own if each.key.round == round_]
            photos = study.photos.all() if readings else []
        finished = {each.key.photo: each for each in readings if each.state.finished}
        patients = {photo.patient for photo in photos if photo.id in finished}
        for series in eye_series(photo for photo in photos if photo.patient in patients).values():
            self._add_series(series, finished)

    def version(self, photo: PhotoId) -> str:
        """Another one whenever the photo's proposal may take other labels. Empty if it takes none."""
        versions = [f"{each.key.photo}:{each.version}" for each in self._sources.get(photo, [])]
        return " ".join([self._maker, *versions]) if versions else ""

    def find(self, photo: PhotoId, proposal: VesselMap) -> Earlier | None:
        """What `proposal`, the model's own, takes. The first call aligns the photos."""
        if proposal.flaw or not (version := self.version(photo)):
            return None
        if (known := self._study.photo_facts.get(photo, _CARRIED)).get("version") == version:
            return _decoded(known)
        earlier = next(filter(None, (self._carry(each, photo, proposal) for each in self._sources[photo])), None)
        try:
            self._study.photo_facts.set(photo, _CARRIED, {"version": version, **_encoded(earlier)})
        except StudyError:
            return earlier  # a full disk must not keep a photo from being shown
        return earlier

    def proposal(self, photo: PhotoId, proposal: VesselMap) -> VesselMap:
        """The model's own `proposal` as the window shows it."""
        return earlier.carried.applied_to(proposal) if (earlier := self.find(photo, proposal)) else proposal

    def _add_series(self, series: list[PhotoRecord], finished: dict[PhotoId, ReadingRecord]) -> None:
        latest: list[ReadingRecord] = []
        for photo in series:
            self._sources[photo.id] = latest
            reading = finished.get(photo.id)
            if reading and reading.state is not State.UNGRADABLE and not reading.summary.flawed:
                latest = [reading, *latest][:_MOST_TRIED]

    def _carry(self, reading: ReadingRecord, photo: PhotoId, proposal: VesselMap) -> Earlier | None:
        try:
            vessels, state = load_reading(self._study, reading)
        except StudyError:
            return None  # a damaged reading says so when it is opened
        if vessels.flaw or why_unmeasurable(self._study, reading.key.photo):
            return None
        settled = {segment.id for segment in ground_truth(vessels, state)}
        # A correction lasts through a visit at which the grader let it stand.
        if before := began_with(self._study, reading.id):
            settled |= before.carried.labels.keys()
        if vessels.disc and state is State.ACCEPTED:
            vessels = replace(vessels, disc=replace(vessels.disc, vouched=True))
        carried = carry(vessels, settled, proposal, _known_warp(self._study, reading.key.photo, photo))
        return Earlier(reading.key.photo, carried) if carried else None


def align_ahead(study: Study, maker: str, earlier: PhotoRecord, later: PhotoId) -> None:
    """While the earlier photo is reviewed, so that the later one opens without that wait. Labels play no part."""
    first, second = (study.photos.proposal(photo, maker) for photo in (earlier.id, later))
    if first is None or second is None or _known_warp(study, earlier.id, later):
        return
    if alignment := align(decode_map(first), decode_map(second)):
        warp = alignment.warp
        fields = warp.origin.tolist(), warp.reach_px, warp.terms.tolist()
        study.photo_facts.set(later, _WARP, [earlier.hash[:8], *fields])


def _known_warp(study: Study, earlier: PhotoId, later: PhotoId) -> Warp | None:
    stored, record = study.photo_facts.get(later, _WARP), study.photos.get(earlier)
    if not stored or record is None or not record.hash.startswith(stored[0]):
        return None
    return Warp(np.array(stored[1]), stored[2], np.array(stored[3]))


def began_with(study: Study, reading: ReadingId) -> Earlier | None:
    return _decoded(study.reading_facts.get(reading, _CARRIED))


def set_began_with(study: Study, reading: ReadingId, earlier: Earlier | None) -> None:
    study.reading_facts.set(reading, _CARRIED, _encoded(earlier))


def _encoded(earlier: Earlier | None) -> dict[str, Any]:
    if earlier is None:
        return {}
    photo, carried = earlier
    return {
        "photo": photo,
        "labels": list(carried.labels.items()),
        "disputed": sorted(carried.disputed),
        "disc": carried.disc and astuple(carried.disc),
    }


def _decoded(stored: dict[str, Any]) -> Earlier | None:
    if "photo" not in stored:
        return None
    labels, disc = {key: Label(label) for key, label in stored["labels"]}, stored["disc"]
    return Earlier(stored["photo"], Carried(labels, frozenset(stored["disputed"]), disc and Disc(*disc)))
