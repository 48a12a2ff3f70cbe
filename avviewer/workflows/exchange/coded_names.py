"""What an export calls its photos and patients, and the key to its codes."""

import hmac
import itertools
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from avviewer.formats.data_set import short_names, unique_stems
from avviewer.study.photos import PhotoRecord
from avviewer.study.study import Study

_DIGITS = 12  # hexadecimal; among 100,000 photos, two share a code once in 50,000 studies
# Text that is made of these words, and of small numbers, names nobody.
_PLAIN_WORDS = (
    "a and artifact artifacts baseline blink blurred blurry bright cataract d dark day days disc final field focus"
    " follow followup fundus given glare hazy hemorrhage in m media month months motion no not of op opacity out"
    " overexposed photo poor post pre pupil quality reason reflection screening small t the too underexposed up v"
    " view visible visit vitreous w was week weeks wrong y year years"
)


@dataclass(frozen=True)
class Names:
    photo: str  # in results.csv
    stem: str  # of its files
    patient: str
    visit: str


def own_names(photos: Sequence[PhotoRecord]) -> list[Names]:
    paths = [photo.path for photo in photos]
    # Folders are often named after patients, so they are given only where the names alone leave a doubt.
    counts = Counter(path.name for path in paths)
    return [
        Names(short if counts[photo.path.name] > 1 else photo.path.name, stem, photo.patient, photo.visit)
        for photo, short, stem in zip(photos, short_names(paths), unique_stems(paths), strict=True)
    ]


def coded_names(study: Study, photos: Sequence[PhotoRecord]) -> list[Names]:
    """The same in every export of a study and of its backups. Without them, no code can be worked out from a name."""
    secret = study.settings.identity.encode()

    def code(kind: str, text: str) -> str:
        digest = hmac.digest(secret, f"{kind} {text}".encode(errors="replace"), "sha256")
        return f"{kind}-{digest.hex()[:_DIGITS]}" if text else ""

    found = []
    for photo in photos:
        stem, dated = code("photo", photo.hash), re.fullmatch(r"\d{4}-\d\d-\d\d", photo.visit)
        visit = photo.visit if dated or is_plain(photo.visit) else code("visit", photo.visit)
        found.append(Names(f"{stem}.png", stem, code("patient", photo.patient), visit))
    return found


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
