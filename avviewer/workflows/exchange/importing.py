"""Label maps into a study, as readings."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from avviewer.analysis.given_maps import GivenMap, UnchangedProposalError, trace_given_map
from avviewer.analysis.model import shipped_model
from avviewer.formats.data_set import Item, listed
from avviewer.formats.label_maps import Origin
from avviewer.formats.map_values import CLASSES, class_of, classes_text, is_classes, parse_classes
from avviewer.formats.own_folders import originals_of_copies, proposed_in
from avviewer.jobs.progress import Progress, counted
from avviewer.jobs.threads import in_threads
from avviewer.jobs.workers import usable_cores
from avviewer.photo.read import UnreadablePhotoError, hash_if_readable, read_photo
from avviewer.study.codec import encode_map
from avviewer.study.facts import Fact
from avviewer.study.photos import PhotoId
from avviewer.study.readings import ReadingKey
from avviewer.study.study import Study
from avviewer.vessels.disc import Disc
from avviewer.vessels.errors import UserError
from avviewer.vessels.label_image import flags_of
from avviewer.vessels.reading import State, ground_truth, truth_image
from avviewer.workflows.exchange.coded_names import is_code
from avviewer.workflows.migration.fitting import fitted_map
from avviewer.workflows.review.details import contested_photos, give_details
from avviewer.workflows.review.review import summarize
from avviewer.workflows.review.worklist import add_photo, proposal_of, study_proposer
from avviewer.workflows.rules.earlier import EarlierReadings
from avviewer.workflows.rules.grading import enroll
from avviewer.workflows.rules.masking import refuse_in_masked_packet
from avviewer.workflows.rules.truth import load_reading

# Of a reading: why its map was refused at first.
OVERRULED = Fact("overruled on import", "")
# Of a photo that came from an export: the hash of the file that it is a copy of.
ORIGINAL = Fact("exported from", "", local=True)
_SAME_DISC_PX = 0.011  # an export rounds to hundredths
_MOST_THREADS = 3  # more would wait for each other's Python, and each takes 200 MB


@dataclass
class Imported:
    photos: int
    readings: int = 0
    known: int = 0  # maps that the grader had already
    failures: list[tuple[Item, UserError]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    as_remembered: list[str] = field(default_factory=list)  # maps that were read in the study's classes

    @property
    def sentence(self) -> str:
        known = f" Here already: {self.known}." if self.known else ""
        return f"Photos: {self.photos}. Label maps imported as readings: {self.readings}.{known}"

    def count(self, given: GivenMap, added: bool) -> None:
        self.readings += added
        self.known += not added
        if added and given.overruled:
            self.notes.append(f"{given.name} was imported although it was refused: {given.overruled}")


def import_items(study: Study, items: Sequence[Item], grader: str, progress: Progress) -> Imported:
    """Whole maps become accepted readings, unless they are proposed. No reading is ever replaced."""
    refuse_in_masked_packet(study)
    outcome, grader, photos = Imported(len(items)), enroll(study, grader), KnownPhotos(study)
    remembered, said = study.settings.classes, ""
    with in_threads(partial(_traced, remembered), items, min(usable_cores(), _MOST_THREADS)) as futures:
        for item, coming in zip(counted(items, progress), futures, strict=True):
            try:
                key = ReadingKey(photos.add(item), grader)
                given, palette = coming.result()
                if given:
                    _refuse_own_proposal(study, key.photo, item, given)
                    outcome.count(given, added=store_given_map(study, key, given))
                    if palette != item.palette:
                        outcome.as_remembered.append(given.name)
                    elif is_classes(palette) and not (given.overruled or item.veins or said):
                        study.settings.classes = said = _classes_of(item, given)
            except UserError as error:
                outcome.failures.append((item, error))
    if outcome.as_remembered:
        outcome.notes.append(f"As before in this study, {remembered} was taken for {listed(outcome.as_remembered)}.")
    if outcome.readings and any(item.proposed for item in items):
        outcome.notes.append("They are proposals, and no ground truth until they are reviewed.")
    if unused := [item.photo.name for item in items if item.disc and not item.labels]:
        outcome.notes.append(f"A disc is kept only with a label map, so these photos got none: {listed(unused)}.")
    outcome.notes += contested_photos(study)
    return outcome


def store_given_map(study: Study, key: ReadingKey, given: GivenMap) -> bool:
    """Returns False if the grader has this very reading. Raises UserError for another, or for a proposal of ours."""
    if given.origin is Origin.PROPOSAL:
        raise UnchangedProposalError(given.name)
    vessels = fitted_map(study, key.photo, given.vessels)
    state = State.IN_PROGRESS if given.partial else State.ACCEPTED
    if (existing := study.readings.find(key)) is None:
        with study.database.transaction():
            reading = study.readings.start(key, encode_map(vessels), state, summarize(vessels))
            study.reading_facts.set(reading, OVERRULED, given.overruled)
        return True
    own, own_state = load_reading(study, existing)
    if is_proposal := not ground_truth(vessels, state):  # its labels are not in its truth
        had, new = flags_of(own), flags_of(vessels)
    else:
        had, new = truth_image(own, own_state), truth_image(vessels, state)
    if not np.array_equal(had, new):
        raise UserError(
            f"{key.grader} already has another reading than {given.name} of that photo, which was kept."
            " Import under another grader's name to have both."
        )
    if is_proposal and all(each.vouched for each in own.segments.values()):
        raise UserError(
            f"{key.grader} already has {given.name} as ground truth, which was kept."
            " To review it as a proposal, import it into a new study."
        )
    if vessels.disc and vessels.disc.vouched and not _same_disc(own.disc, vessels.disc):
        raise UserError(
            f"{key.grader} already has {given.name} with another disc than the table gives, which was kept."
            " Move the disc in the window, or import into a new study."
        )
    return False


class KnownPhotos:
    """An exported copy and its original are one photo, whichever of them the study got first."""

    def __init__(self, study: Study) -> None:
        self._study, records = study, study.photos.all()
        self._copies = {photo.origin: photo.id for photo in records if photo.origin}
        self._copies |= {original: photo for photo, original in study.photo_facts.all(ORIGINAL).items()}
        self._originals = {photo.hash: photo.id for photo in records}
        self._manifests = cache(originals_of_copies)

    def open(self, path: Path) -> PhotoId:
        """As `add_photo`, for a file that may lie in an export or a packet."""
        originals = self._manifests(path.absolute().parent)
        own = hash_if_readable(path) if originals or self._copies else ""
        if own in self._originals:  # it may have moved
            return add_photo(self._study, path)
        original = originals.get(own, "")
        return self._find(own, original) or self._add_new(path, original)

    def add(self, item: Item) -> PhotoId:
        """With the item's details. Raises UserError for a file that cannot be read."""
        study, (copy, original), details = self._study, item.exported, item.details
        own = hash_if_readable(item.photo) if copy or self._copies else ""
        original = original if own == copy else ""
        if (photo := self._find(own, original)) is None:
            photo = self._add_new(item.photo, original)
            if (record := study.photos.get(photo)) and record.problem:
                raise UserError(record.problem)
        elif original and is_code(item.photo.stem):
            # The study knows these better than by their codes and their shifted dates.
            details = details._replace(patient="", visit="", date="")
        give_details(study, photo, details, item.photo)
        return photo

    def _find(self, own: str, original: str) -> PhotoId | None:
        return self._originals.get(original) or self._copies.get(original or own)

    def _add_new(self, path: Path, original: str) -> PhotoId:
        photo = add_photo(self._study, path)
        if original:
            self._study.photo_facts.set(photo, ORIGINAL, original)
            self._copies[original] = photo
        return photo


def _traced(remembered: str, item: Item) -> tuple[GivenMap | None, str | None]:
    """With the palette that it was read in. The `remembered` classes serve a map that holds just those."""
    if item.labels is None:
        return None, None
    rgb = read_photo(item.photo).rgb
    if remembered and not (item.palette or item.veins or item.partial or item.problem):
        classes, (ground, *drawn) = parse_classes(remembered), item.read_values(rgb.shape)
        if drawn and all(class_of(each, classes) for each in drawn) and not CLASSES.get(class_of(ground, classes)):
            item = replace(item, palette=remembered)
    return trace_given_map(item, rgb), item.palette


def _classes_of(item: Item, given: GivenMap) -> str:
    """With each value under its most lasting name."""
    classes, values = parse_classes(item.palette or ""), item.read_values(given.vessels.size)
    held = {name for each in values for name in each.names}
    own = {each.names[0]: class_of(each, classes) or "background" for each in values[1:]}
    return classes_text(
        own | {name: kind for name, kind in classes.items() if name not in held and not name.isdecimal()}
    )


def _refuse_own_proposal(study: Study, photo: PhotoId, item: Item, given: GivenMap) -> None:
    """A map without a stamp may still be what this study's own model, or its run of `analyze`, proposed."""
    if given.origin or item.proposed or item.in_manifest or item.labels is None:
        return
    flags = flags_of(given.vessels)
    proposer, record, proposal = study_proposer(study), study.photos.get(photo), None
    # What the shipped model draws has been tried with the map itself.
    if record and (proposer.model.name != shipped_model().name or study.photos.proposal(photo, proposer.maker)):
        with suppress(UnreadablePhotoError):  # the study knows the original of this copy, and that is missing
            proposal = proposal_of(study, record, proposer)
    shown = []
    if record and proposal and proposal.model:
        shown = [proposal, EarlierReadings(study, proposer.maker, record.patient).proposal(photo, proposal)]
    if proposed_in(study.path, item.labels, flags) or any(np.array_equal(flags_of(each), flags) for each in shown):
        raise UnchangedProposalError(given.name)


def _same_disc(first: Disc | None, second: Disc) -> bool:
    return first is not None and all(
        abs(getattr(first, name) - getattr(second, name)) < _SAME_DISC_PX for name in ("x", "y", "diameter")
    )
