"""What an export calls its photos, patients and graders, and the key to its codes."""

import hmac
import itertools
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from avviewer.formats.data_set import short_names, unique_stems
from avviewer.formats.dates import day_of, shifted
from avviewer.photo.details import When, is_day
from avviewer.study.photos import PhotoRecord
from avviewer.study.study import Study

_DIGITS = 12  # hexadecimal; among 100,000 photos, two share a code once in 50,000 studies
_MOST_SHIFT_DAYS = 730  # back in time, so that no date lies in the future
# Text that is made of these words, and of small numbers, names nobody.
_PLAIN_WORDS = (
    "a after and artifact artifacts baseline before blink blurred blurry bright cataract d dark day days disc final"
    " field focus follow followup fundus given glare h hazy hemorrhage hour hours in m media min month months motion no"
    " not of op opacity out overexposed photo poor post postoperative posttreatment pre preoperative pretreatment pupil"
    " quality reason reflection screening small t the too underexposed up v view visible visit vitreous w was week"
    " weeks wrong y year years"
)


@dataclass(frozen=True)
class Names:
    photo: str  # in results.csv
    stem: str  # of its files
    patient: str
    visit: str
    date: str  # where it tells more than the visit
    shift_days: int = 0  # of all the patient's dates


def own_names(photos: Sequence[PhotoRecord]) -> list[Names]:
    paths = [photo.path for photo in photos]
    # Folders are often named after patients, so they are given only where the names alone leave a doubt.
    counts, sharing = Counter(path.name for path in paths), Counter(paths)
    found = []
    for photo, short, stem in zip(photos, short_names(paths), unique_stems(paths), strict=True):
        name = short if counts[photo.path.name] > 1 else photo.path.name
        if sharing[photo.path] > 1:  # the camera has used the name again
            name = f"{stem}{photo.path.suffix}"
        found.append(Names(name, stem, photo.patient, photo.when.title, _date(photo.when)))
    return found


class Codes:
    """The same in every export of a study and of its backups. Without them, no code can be worked out from a name."""

    def __init__(self, study: Study) -> None:
        self._study, self._secret = study, study.settings.identity.encode()

    def names(self, photos: Sequence[PhotoRecord]) -> list[Names]:
        found, seen = [], Counter[str]()
        for photo in photos:
            stem = self._code("photo", f"{photo.hash} {seen[photo.hash]}" if seen[photo.hash] else photo.hash)
            seen[photo.hash] += 1
            days = -1 - int(self._digest("dates", photo.patient or photo.hash), 16) % _MOST_SHIFT_DAYS
            visit = photo.when.title
            visit = shifted(visit, days) if is_day(visit) else visit if is_plain(visit) else self._code("visit", visit)
            date = shifted(_date(photo.when), days)
            found.append(Names(f"{stem}.png", stem, self._code("patient", photo.patient), visit, date, days))
        return found

    def grader(self, name: str) -> str:
        return self._code("grader", next(iter(self._study.readings.identities(name)), name))

    def _code(self, kind: str, text: str) -> str:
        return f"{kind}-{self._digest(kind, text)}" if text else ""

    def _digest(self, kind: str, text: str) -> str:
        return hmac.digest(self._secret, f"{kind} {text}".encode(errors="replace"), "sha256").hex()[:_DIGITS]


def _date(when: When) -> str:
    date = when.given or when.taken
    return date if is_day(day_of(date)) and date != when.title else ""


def is_code(text: str) -> bool:
    return re.fullmatch(f"(photo|patient|visit)-[0-9a-f]{{{_DIGITS}}}", text) is not None


def is_plain(text: str) -> bool:
    """Whether typed text, such as "month 6" or "Too dark", is sure to hold no name, number or date of a patient."""
    words = re.findall(r"[^\W\d_]+", text.casefold())
    return set(words).issubset(_PLAIN_WORDS.split()) and len(re.findall(r"\d", text)) <= 3


def new_key_path(out: Path) -> Path:
    """Beside the folder. A file that is there already may be the only key to an earlier export."""
    names = (f"{out.name}-key{'' if number == 1 else f'-{number}'}.csv" for number in itertools.count(1))
    return next(path for path in map(out.with_name, names) if not os.path.lexists(path))
