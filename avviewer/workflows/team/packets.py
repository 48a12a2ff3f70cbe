"""Photos out to a grader's own computer, and their readings back."""

import hashlib
import secrets
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from avviewer.formats.label_maps import write_png
from avviewer.formats.own_folders import MANIFEST, make_empty_folder
from avviewer.formats.tables import write_table
from avviewer.jobs.progress import Progress, counted, part
from avviewer.study.codec import DamagedStepError, Encoded, meaning
from avviewer.study.photos import PhotoId, PhotoRecord
from avviewer.study.readings import REFERENCE, ReadingKey, ReadingRecord
from avviewer.study.remarks import Remarks
from avviewer.study.study import SUFFIX, Study
from avviewer.vessels.errors import UserError
from avviewer.workflows.migration.fitting import fitted_steps
from avviewer.workflows.review.worklist import add_photo, anonymous_pixels, make_proposal, study_proposer
from avviewer.workflows.rules.grading import enroll, enroll_other, set_rules, study_rules
from avviewer.workflows.rules.masking import refuse_in_masked_packet
from avviewer.workflows.rules.round_models import carry_models


@dataclass
class Merged:
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    graders: set[str] = field(default_factory=set)
    problems: list[str] = field(default_factory=list)

    @property
    def sentence(self) -> str:
        counts = {"new": self.added, "continued": self.updated, "here already": self.unchanged}
        if not (told := ", ".join(f"{count} {kind}" for kind, count in counts.items() if count)):
            return "No new photo has been read in this packet."
        return f"Readings merged from {' and '.join(sorted(self.graders))}: {told}."


def export_packet(study: Study, grader: str, out: Path, progress: Progress) -> list[str]:
    """Write a study of its own for one grader: coded copies of the photos, the rules, and nobody's readings.

    It has the photos that this grader has yet to finish. Returns why any of those were left out.
    """
    refuse_in_masked_packet(study)
    make_empty_folder(out)
    grader = enroll_other(study, grader)
    finished = {each.key for each in study.readings.of_grader(grader) if each.state.finished}
    photos = [photo for photo in study.photos.all() if ReadingKey(photo.id, grader) not in finished]
    if not photos:
        raise UserError(f"No photo is left for {grader} to grade. Add the next photos to the study first.")
    set_rules(study, rules := replace(study_rules(study), in_round=True))
    # Listed by code, so that the order does not tell which photo is which either.
    coded = sorted(((secrets.token_hex(5), photo) for photo in photos), key=lambda pair: pair[0])
    problems, copies = [], {}
    with Study(out / f"packet{SUFFIX}", create=True) as packet:
        packet.settings.grader = enroll(packet, grader)
        packet.readings.identify(grader, study.readings.identities(grader))
        packet.settings.method = study.settings.method
        packet.settings.zone = study.settings.zone
        set_rules(packet, rules)
        for code, photo in counted(coded, part(progress, 0, 0.5)):
            path = out / "photos" / f"{code}.png"
            try:
                write_png(path, anonymous_pixels(photo)[..., ::-1])
            except UserError as error:
                problems.append(str(error))
                continue
            copy = copies[photo.id] = add_photo(packet, path)
            packet.photos.set_origin(copy, photo.origin or photo.hash)
            packet.photo_facts.add_missing(copy, study.photo_facts.shared(photo.id))
        carry_models(study, packet, copies)
        _carry_proposals(study, packet, copies, part(progress, 0.5, 1))
        manifest = [
            {"image": each.path.name, "sha256": each.hash, "original_sha256": each.origin}
            for each in packet.photos.all()
        ]
    write_table(out / MANIFEST, ("image", "sha256", "original_sha256"), manifest)
    return problems


def _carry_proposals(study: Study, packet: Study, copies: Mapping[PhotoId, PhotoId], progress: Progress) -> None:
    """All graders get the very same ones. Made on a copy, whose surround is blanked, they would differ a little."""
    proposer, maker = study_proposer(study), study_proposer(packet).maker
    summaries = study.photos.proposal_summaries(proposer.maker)
    for photo in counted([each for each in study.photos.all() if each.id in copies], progress):
        summary = summaries.get(photo.id) or make_proposal(study, photo, proposer)
        if proposal := study.photos.proposal(photo.id, proposer.maker):
            packet.photos.store_proposal(copies[photo.id], maker, proposal, summary)


def merge_packet(study: Study, path: Path, progress: Progress) -> Merged:
    """Bring in the readings of a packet, or of any study of the same photos. Nothing here is overwritten."""
    if path.resolve() == study.path.resolve():
        raise UserError("That is the open study itself. Choose the study file inside the packet.")
    merged, photos = Merged(), {photo.hash: photo for photo in study.photos.all()}
    known: dict[tuple[int, str, int], dict[int, ReadingRecord]] = defaultdict(dict)
    for reading in study.readings.all():
        known[reading.key[:3]][reading.key.variant] = reading
    with Study(path, keep_changes=False) as packet:
        theirs = {photo.id: photo for photo in packet.photos.all()}
        ours = {copy.id: own for copy in theirs.values() if (own := photos.get(copy.origin or copy.hash))}
        graders: dict[str, str] = {}
        for reading in counted(packet.readings.all(), progress):
            copy = theirs[reading.key.photo]
            if reading.key.round == REFERENCE:
                merged.problems.append(f"The reference of {copy.path.name} was left out: adjudicate it in this study.")
                continue
            if (photo := ours.get(copy.id)) is None:
                merged.problems.append(f"{copy.path.name} is not a photo of this study, so its reading was left out.")
                continue
            try:
                with study.database.transaction():
                    name = reading.key.grader
                    key = reading.key._replace(
                        photo=photo.id, grader=graders.get(name) or _same_grader(study, packet, name, ours)
                    )
                    _merge_reading(study, packet, reading, key, photo, known[key.photo, key.grader, key.round], merged)
                    graders[name] = key.grader
                    merged.graders.add(key.grader if key.grader == name else f"{key.grader} (there called {name})")
                    if copy.eye and not photo.eye:
                        study.photos.describe([photo.id], {"eye": copy.eye})
                    study.photo_facts.add_missing(photo.id, packet.photo_facts.shared(copy.id))
            except DamagedStepError:
                merged.problems.append(
                    f"{reading.key.grader}'s reading of {copy.path.name} is damaged, and was left out."
                    " Copy the packet again, or restore one of its backups."
                )
    return merged


def _same_grader(study: Study, packet: Study, name: str, photos: Mapping[PhotoId, PhotoRecord]) -> str:
    """What the study calls the packet's grader. Either may have renamed them, and they must not count as two."""
    identities, known = packet.readings.identities(name), study.readings.graders()
    same = [each for each in known if set(identities).intersection(study.readings.identities(each))]
    # The packets of earlier releases have no identity in common with their study. What they brought before tells.
    for reading in [] if same else packet.readings.of_grader(name):
        if photo := photos.get(reading.key.photo):
            remarks, steps = packet.notebook.remarks(reading.key), packet.readings.steps(reading.id)
            same += [
                each for each in known if study.notebook.was_merged(photo.id, _version(each, reading, remarks, steps))
            ]
    grader = enroll_other(study, name if name in same or not same else same[0])
    study.readings.identify(grader, identities)
    return grader


def _merge_reading(
    study: Study,
    packet: Study,
    reading: ReadingRecord,
    key: ReadingKey,
    photo: PhotoRecord,
    variants: dict[int, ReadingRecord],
    merged: Merged,
) -> None:
    """`variants` holds what the study has of this photo, grader and round, and is kept up to date."""
    steps, remarks = packet.readings.steps(reading.id), packet.notebook.remarks(reading.key)
    names = {reading.key.grader, key.grader}
    news = [study.notebook.is_news(key.photo, _version(name, reading, remarks, steps)) for name in names]
    if not all(news):
        merged.unchanged += 1
        return
    theirs = meaning(steps)
    if (fitted := fitted_steps(study, key.photo, steps)) is not steps:
        steps, theirs = fitted, meaning(fitted)
    for own in variants.values():
        ours = _meaning_of(study, own)
        if (ours == theirs and own.state is reading.state) or (_begins(ours, theirs) and not reading.state.finished):
            key, is_new = own.key, False
            merged.unchanged += 1
            break
        if _begins(theirs, ours) and not own.state.finished:
            key, is_new = own.key, True
            merged.updated += 1
            break
    else:
        is_new = True
        if key.variant in variants:
            key = key._replace(variant=max(variants) + 1)
            merged.problems.append(f"{key.grader} has two different readings of {photo.path.name}. Both are kept.")
        else:
            merged.added += 1
    if is_new:
        study.readings.put(key, steps, reading.state, reading.summary, reading.zone, reading.method)
        stored = study.readings.find(key)
        assert stored is not None
        study.reading_facts.add_missing(stored.id, packet.reading_facts.shared(reading.id))
        variants[key.variant] = stored
    study.notebook.set_remarks(key, _both(study.notebook.remarks(key), remarks))


def _version(grader: str, reading: ReadingRecord, remarks: Remarks, steps: list[Encoded]) -> str:
    """Studies remember what they have merged by this, so it must stay as format 1 had it."""
    digest = hashlib.sha256(repr(((grader, reading.key.round), reading.state.value, remarks[:3])).encode())
    for step in steps:
        digest.update(step.facts.encode() + step.geometry)
    return digest.hexdigest()


def _meaning_of(study: Study, reading: ReadingRecord) -> list[Encoded]:
    """Empty for a damaged one, which then matches nothing."""
    try:
        return meaning(study.readings.steps(reading.id))
    except DamagedStepError:
        return []


def _begins(steps: list[Encoded], start: list[Encoded]) -> bool:
    return bool(start) and steps[: len(start)] == start


def _both(own: Remarks, theirs: Remarks) -> Remarks:
    if theirs.note in own.note or own.note in theirs.note:
        note = max(own.note, theirs.note, key=len)
    else:
        note = f"{own.note} | {theirs.note}"
    return Remarks(note, theirs.reason or own.reason, max(own.seconds, theirs.seconds), theirs.seen or own.seen)
