"""Photos into a study, out of it again as pixels, and their proposals."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from avviewer.analysis.propose import Proposer
from avviewer.measure.calibers.avr import METHOD_VERSION
from avviewer.measure.calibers.zone import Zone
from avviewer.measure.scale import Scale
from avviewer.photo.field import NoFieldError, field_alone, find_field
from avviewer.photo.read import Photo, UnreadablePhotoError, read_photo
from avviewer.study.codec import decode_map, encode_map
from avviewer.study.facts import Fact
from avviewer.study.photos import PhotoId, PhotoRecord, Summary
from avviewer.study.readings import REFERENCE, REPEAT, ReadingKey, ReadingRecord
from avviewer.study.results import OWN_DISC_UM
from avviewer.study.study import Study
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.errors import UserError
from avviewer.vessels.reading import State
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.migration.misread import UNMEASURABLE, unexamined_readings, why_unmeasurable
from avviewer.workflows.review.review import summarize
from avviewer.workflows.rules.earlier import EarlierReadings
from avviewer.workflows.rules.grading import study_rules, turns
from avviewer.workflows.rules.masking import Masking
from avviewer.workflows.rules.models import proposer_in_use
from avviewer.workflows.rules.round_models import proposer_for, round_proposer
from avviewer.workflows.rules.truth import load_reading

_FIND_IT = "File › Find moved photos looks for the original."
_SUMMARY_MENDED = Fact("summary mended", False, local=True)
# Of a proposal with an earlier reading's labels: the version of those, and then the summary.
_CARRIED_SUMMARY: Fact[list[Any]] = Fact("summary with carried labels", [], local=True)


class Entry(NamedTuple):
    key: ReadingKey
    photo: PhotoRecord
    name: str  # as the grader may see them
    patient: str
    state: State
    summary: Summary | None  # None until it has been worked out by today's method, of the reading or of a proposal
    finished_in: str = Zone.B

    @property
    def avr(self) -> float | None:
        return self.summary.avr if self.summary else None


def entries(study: Study, maker: str) -> list[Entry]:
    """The worklist of the study's grader. Nothing in it depends on another grader's work."""
    proposals, grader, rules = _proposal_summaries(study, maker), study.grader, study_rules(study)
    readings = {reading.key: reading for reading in study.readings.of_grader(grader)}
    photos = study.photos.all()
    listed = turns(photos, rules, grader, {key.photo for key in readings if key.round == REPEAT})
    listed += [(photo, REFERENCE) for photo in photos if ReadingKey(photo.id, grader, REFERENCE) in readings]
    found, coded, unassisted, new = [], rules.coded, rules.unassisted, State.NEW
    masking = Masking.of(study) if any(round_ == REFERENCE for _, round_ in listed) else Masking()
    mended = study.reading_facts.all(_SUMMARY_MENDED)
    unexamined, unmeasurable = unexamined_readings(study), study.photo_facts.all(UNMEASURABLE)
    for number, (photo, round_) in enumerate(listed, 1):
        reading = readings.get(key := ReadingKey(photo.id, grader, round_))
        summary = reading.summary if reading else proposals.get(photo.id)
        if summary and photo.id in unmeasurable:
            summary = as_listed(study, photo.id, summary)
        if reading and not unassisted and reading.id not in mended:
            summary = None if reading.id in unexamined or _may_lack_summary(reading) else summary
        if reading and not unassisted and reading.method != METHOD_VERSION:
            summary = None
        name, patient = (f"Photo {number}", "") if coded else (photo.name, photo.patient)
        if round_ == REFERENCE:
            name = masking.text(f"Reference: {photo.path.name}")
        state, zone = (reading.state, reading.zone) if reading else (new, Zone.B)
        found.append(Entry(key, photo, name, patient, state, Summary() if summary and unassisted else summary, zone))
    return found


def _proposal_summaries(study: Study, maker: str) -> dict[PhotoId, Summary]:
    """Of the proposals as the window shows them, as far as they are known."""
    earlier, carried, found = EarlierReadings(study, maker), study.photo_facts.all(_CARRIED_SUMMARY), {}
    for photo, summary in study.photos.proposal_summaries(maker).items():
        if summary.flawed or not (version := earlier.version(photo)):
            found[photo] = summary
        elif photo in carried and carried[photo][0] == version:
            found[photo] = Summary._make(carried[photo][1:])
    return found


def summarize_proposal(study: Study, photo: PhotoRecord, proposer: Proposer) -> Summary:
    """Make what is missing of a proposal: the model's part, or that of an earlier reading of the eye."""
    summary = None if study.photos.proposal(photo.id, proposer.maker) else make_proposal(study, photo, proposer)
    earlier = EarlierReadings(study, proposer.maker, photo.patient)
    version = earlier.version(photo.id)
    if summary is None or version:
        summary = summarize(earlier.proposal(photo.id, proposal_of(study, photo, proposer)))
    if version:
        study.photo_facts.set(photo.id, _CARRIED_SUMMARY, [version, *summary])
    return summary


def _may_lack_summary(reading: ReadingRecord) -> bool:
    """Format 1 stored an empty one in an unassisted round, and the refusal's for an accepted photo."""
    if reading.state is State.ACCEPTED and reading.summary.flawed:
        return True
    return reading.state is not State.UNGRADABLE and reading.summary == Summary()


def mend_summary(study: Study, key: ReadingKey) -> Summary:
    """Work out and store the summary of a reading whose entry has none."""
    if (reading := study.readings.find(key)) is None:
        raise UserError("A photo was removed in the meantime.")
    vessels, state = load_reading(study, reading)
    summary = Summary() if state is State.UNGRADABLE else summarize(vessels)
    with study.database.transaction():
        study.readings.set_summary(reading, summary)
        study.reading_facts.set(reading.id, _SUMMARY_MENDED, True)
    return as_listed(study, key.photo, summary)


def as_listed(study: Study, photo: PhotoId, summary: Summary) -> Summary:
    return Summary(flawed=summary.flawed) if why_unmeasurable(study, photo) else summary


def add_photo(study: Study, path: Path) -> PhotoId:
    """A file that cannot be read is listed too, with the reason."""
    try:
        photo = read_photo(path, for_thumbnail=True)
    except UnreadablePhotoError as error:
        return study.photos.add_unreadable(path, str(error))
    return study.photos.add(photo.hash, path, photo.thumbnail(), photo.details)


def refuse_to_overwrite_photo(study: Study, path: Path) -> None:
    if path.exists() and any(each.path.exists() and path.samefile(each.path) for each in study.photos.all()):
        raise UserError(f"{path.name} is one of the study's photos, so it is not overwritten.")


def load_photo(record: PhotoRecord) -> Bytes:
    """Raises UnreadablePhotoError unless the file is still the one that was added."""
    return _read(record).rgb


def anonymous_pixels(record: PhotoRecord) -> Bytes:
    """For others' eyes: without all that lies around the field, where cameras write names. Raises UserError."""
    photo = _read(record)
    if photo.details.burned_in:
        raise UserError(f"{record.name} was left out: its DICOM file says that text in it names the patient.")
    try:
        return field_alone(photo.rgb, find_field(photo.rgb))
    except NoFieldError as error:
        raise UserError(f"{record.name} was left out. {error}") from error


def _read(record: PhotoRecord) -> Photo:
    if record.problem:
        raise UnreadablePhotoError(record.problem)
    if not record.path.exists():
        raise UnreadablePhotoError(f"{record.name} is missing from {record.path.parent}. {_FIND_IT}")
    photo = read_photo(record.path, size=record.size)
    if photo.hash != record.hash:
        raise UnreadablePhotoError(f"{record.name} has been changed since it was added. {_FIND_IT}")
    return photo


def study_proposer(study: Study) -> Proposer:
    """During a grading round, not the model in use: it could show one grader's readings to another."""
    if study_rules(study).in_round:
        return round_proposer(study)
    return proposer_in_use(study)


def study_scale(study: Study, photo: PhotoRecord) -> Scale:
    disc_um = study.settings.disc_um
    if (own := study.photo_facts.get(photo.id, OWN_DISC_UM)) is not None:
        disc_um = own or None
    scale = Scale(photo.um_per_px, disc_um, photo.spacing_um, photo.axial_length_mm)
    return replace(scale, camera_disc_um=study.settings.camera_disc_um, cameras=study.settings.cameras)


def make_proposal(study: Study, photo: PhotoRecord, proposer: Proposer) -> Summary:
    own = proposer_for(study, photo.id, proposer)
    vessels = own(load_photo(photo))
    if proposer_for(study, photo.id, proposer).name != own.name:  # it was given another patient meanwhile
        return make_proposal(study, photo, proposer)
    summary = summarize(vessels)
    study.photos.store_proposal(photo.id, proposer.maker, encode_map(vessels), summary)
    return summary


def proposal_of(study: Study, photo: PhotoRecord, proposer: Proposer) -> VesselMap:
    stored = study.photos.proposal(photo.id, proposer.maker)
    return decode_map(stored) if stored else proposer_for(study, photo.id, proposer)(load_photo(photo))
