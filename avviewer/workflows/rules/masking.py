"""What a round hides from the study's grader. All that is told or written of a study passes here."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from avviewer.study.photos import PhotoId
from avviewer.study.readings import FIRST, REPEAT
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.workflows.rules.grading import study_rules, turns

A_PHOTO = "A photo"
_END_OF_NAME = re.compile(r"(?<=\S)(?=[.,:;)]?(\s|$))")


@dataclass(frozen=True)
class Masking:
    """Without a round, it hides nothing."""

    hashes: frozenset[str] = frozenset()  # of the photos on which the others' work is hidden
    files: frozenset[str] = (
        frozenset()
    )  # the names and paths of files that are hidden, since they would give a repeat away
    folders: frozenset[str] = frozenset()  # likewise

    @classmethod
    def of(cls, study: Study) -> "Masking":
        if not (masked := masked_photos(study)):
            return cls()
        photos = study.photos.all()
        hashes = frozenset(photo.hash for photo in photos if photo.id in masked)
        copied = study.photos.copies.all()
        copies = (file for photo in photos if photo.id in copied for file in study.photos.files(photo))
        paths = [each.path for each in (*photos, *copies)] if study_rules(study).coded else []
        # A file that is named 1 cannot be told from a count, and tells as little.
        files = frozenset(path.name for path in paths if not path.name.isdigit()) | set(map(str, paths))
        return cls(hashes, files, frozenset(str(path.parent) for path in paths))

    def findings(self, by_hash: Mapping[str, str]) -> list[str]:
        """Those of some messages on photos' readings that the grader may have."""
        return [self.text(text) for photo_hash, text in by_hash.items() if photo_hash not in self.hashes]

    def text(self, text: str) -> str:
        """A message, without the names of hidden files and folders."""
        if not self.folders:
            return text
        lengths = sorted({len(name) for name in self.files | self.folders}, reverse=True)
        parts, done = [], 0
        for end in (found.start() for found in _END_OF_NAME.finditer(text)):
            for start in (end - length for length in lengths if end - length >= done):
                name, before = text[start:end], text[max(start - 2, 0) : start]
                if (name in self.files or name in self.folders) and not before[-1:].isalnum():
                    a_photo = A_PHOTO if before in ("", ". ") or before.endswith("\n") else A_PHOTO.lower()
                    parts += [text[done:start], a_photo if name in self.files else "its folder"]
                    done = end
                    break
        return "".join([*parts, text[done:]])


def hides_anything(study: Study) -> bool:
    """Names, the model's labels, or another grader's reading."""
    rules, masked, grader = study_rules(study), masked_photos(study), study.grader
    if rules.coded or rules.unassisted or not masked:
        return bool(masked)
    return any(each.key.photo in masked and each.key.grader != grader for each in study.readings.all())


def refuse_in_masked_packet(study: Study) -> None:
    """For a job that tells of all photos, or of what the model makes of them. That is for the coordinator."""
    rules = study_rules(study)
    if (rules.coded or rules.unassisted) and study.photos.are_copies:
        raise UserError(
            "This packet is masked, and that would show what it hides."
            " Send the packet back, and its coordinator can do that in the whole study."
        )


def masked_photos(study: Study) -> set[PhotoId]:
    """During a round, those that they have yet to finish. With repeats, that is all of them until none is left."""
    rules, grader = study_rules(study), study.grader
    if not rules.in_round:
        return set()
    finished = {
        (each.key.photo, each.key.round): each.state.finished
        for each in study.readings.of_grader(grader)
        if each.key.round in (FIRST, REPEAT) and not each.key.variant
    }
    if coordinates(study, grader):
        return {photo for (photo, _), done in finished.items() if not done}
    photos = study.photos.all()
    listed = turns(photos, rules, grader, {photo for photo, round_ in finished if round_ == REPEAT})
    unfinished = {photo.id for photo, round_ in listed if not (photo.problem or finished.get((photo.id, round_)))}
    return {photo.id for photo in photos} if rules.coded and unfinished else unfinished


def coordinates(study: Study, grader: str) -> bool:
    """Whether they have said that they grade no more photos, and have not begun one since."""
    return study.settings.coordinators.get(grader) == _begun(study, grader)


def set_coordinating(study: Study, coordinating: bool) -> None:
    others = {name: begun for name, begun in study.settings.coordinators.items() if name != study.grader}
    study.settings.coordinators = others | ({study.grader: _begun(study, study.grader)} if coordinating else {})


def _begun(study: Study, grader: str) -> int:
    return study.readings.count(grader, FIRST)
