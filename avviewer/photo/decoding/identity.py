"""Whose photo a DICOM file holds, told without keeping a name or a birth date."""

import hashlib
import re
import unicodedata
from contextlib import suppress
from datetime import date
from typing import NamedTuple

_PLACEHOLDER = re.compile(r"anon|(patient|subject|study|test|unknown)$", re.IGNORECASE)
# What anonymizers also write, as a word or as the whole name. The codes of format 1 took these for names.
_NO_NAME = re.compile(r"xx+|removed|redacted|deidentified(patient)?|noname|none|null", re.IGNORECASE)
_LATEST_DUMMY_DATE = date(1900, 1, 1)
# Enough to tell two holders of one ID apart, and too little to find a birth date from: 36 in a century share a digest.
_DIGEST_BITS = 10
_DAY_BITS = 6  # of those of a birth date; the others depend on its year alone
_CODE_LENGTH = 10
_BIRTH_YEARS = range(1900, 2100)
# Eight digits in a row; three numbers with separators; or the Nordic 510203-1234.
_DATE_SHAPES = re.compile(
    r"(?<!\d)(?:((?:19|20)\d\d)(\d\d)(\d\d)(?:\d{4})?|(\d\d)(\d\d)((?:19|20)\d\d)"
    r"|(\d{4}|\d\d)[-./](\d\d)[-./](\d{4}|\d\d)|(\d\d)(\d\d)(\d\d)-\d{4})(?!\d)"
)


class Traits(NamedTuple):
    """Short digests of what tells two holders of one ID apart. None or empty where the file is silent."""

    name: tuple[int, ...] = ()  # one for each word
    born: int | None = None
    issuer: int | None = None  # of the ID
    institution: int | None = None
    dated_id: bool = False  # the ID holds the birth date, which then proves nothing: twins share it
    year_only: bool = False  # born on 1 January, as anonymizers write it when they keep the year

    def contradicts(self, other: "Traits") -> bool:
        own, theirs = set(self.name), set(other.name)
        same_name = bool(own and theirs) and (own <= theirs or theirs <= own)
        same_birth = self.born is not None and self.born == other.born
        if self.born is not None and other.born is not None:
            ignored = 0 if self.year_only == other.year_only else _DAY_BITS
            if self.born >> ignored != other.born >> ignored:
                return True
            if same_name:
                return False
        # One clinic's cameras often name it differently.
        institutions = [] if same_birth and not self.dated_id else [(self.institution, other.institution)]
        if any(None not in pair and pair[0] != pair[1] for pair in [(self.issuer, other.issuer), *institutions]):
            return True
        # A marriage changes one name, but neither the other nor the birth date.
        renamed = same_birth and bool(own & theirs) and not self.dated_id
        return bool(own and theirs) and not same_name and not renamed

    def agreements(self, other: "Traits") -> int:
        shared = sum(own is not None and own == theirs for own, theirs in zip(self[1:4], other[1:4], strict=True))
        return shared + len(set(self.name) & set(other.name))


class Identity(NamedTuple):
    code: str  # the patient ID, or a hash of it if it tells the name or the birth date
    key: str  # equal for every spelling of one ID
    bare_code: str  # what a copy without the name and the birth date is called
    first_code: str  # what studies of format 1 called this patient
    traits: Traits
    first_is_hash: bool  # of the ID, the name and the birth date, so that only this very patient can have that code


def identify(patient_id: str, name: str, born: str, issuer: str = "", institution: str = "") -> Identity:
    plain_id = unicodedata.normalize("NFKC", patient_id).casefold()
    key = _hash(f"patient ID {plain_id}")

    def digest(text: str) -> int:
        return int(_hash(f"{key} {text}"), 16) % 2**_DIGEST_BITS

    words = [_letters(word) for word in re.findall(r"\w+", name) if word.isalpha() and not _PLACEHOLDER.match(word)]
    born_digits = re.sub(r"\D", "", born)
    dated = _holds_any(patient_id, _spellings(born_digits))
    telling = dated or _holds_any(patient_id, _name_parts(words))
    first_code = _hash(f"{patient_id} {name} {born}") if telling else patient_id
    birth = _birth_date(born_digits)
    year_only = birth is not None and (birth.month, birth.day) == (1, 1)
    # A copy that was stripped of its birth date still has it in such an ID.
    dated = dated or ((birth is None or year_only) and _holds_a_date(patient_id))
    name_digests = tuple(sorted({digest(word) for word in _name_words(name, keep_initials=dated)}))
    born_digest = None
    if birth:
        born_digest = digest(str(birth.year)) >> _DAY_BITS << _DAY_BITS | digest(str(birth)) % 2**_DAY_BITS
    issued_by, taken_at = (digest(text) if text else None for text in map(_letters, (issuer, institution)))
    traits = Traits(name_digests, born_digest, issued_by, taken_at, dated, year_only)
    bare_code = key if _holds_a_date(patient_id) else patient_id
    return Identity(key if telling or dated else patient_id, key, bare_code, first_code, traits, telling)


def _birth_date(digits: str) -> date | None:
    """None for a dummy. A year alone is taken for its 1 January."""
    with suppress(ValueError):
        born = date(int(digits[:4]), int(digits[4:6] or 0) or 1, int(digits[6:8] or 0) or 1)
        return born if born > _LATEST_DUMMY_DATE and born.year in _BIRTH_YEARS else None
    return None


def _name_words(name: str, keep_initials: bool) -> list[str]:
    # Only the alphabetic form of a name is in every copy. Accents are joined first, or they would split a word.
    words = re.findall(r"\w+", unicodedata.normalize("NFKC", name.strip("=").partition("=")[0]))
    if _NO_NAME.fullmatch("".join(words).replace("_", "")):
        return []
    words = [word for word in words if word.isalpha() and not (_PLACEHOLDER.match(word) or _NO_NAME.fullmatch(word))]
    # An initial may stand for any name. In a script without capitals, one sign is a whole name.
    spelled_out = [word for word in words if len(word) > 1 or word.lower() == word.upper()]
    return [_letters(word) for word in (words if keep_initials else spelled_out or words)]


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:_CODE_LENGTH]


def _holds_any(patient_id: str, parts: list[str]) -> bool:
    return any(len(part) > 1 and part in _letters(patient_id) for part in parts)


def _name_parts(words: list[str]) -> list[str]:
    return [word[:4] for word in words if len(word) > 2] + ["".join(words), "".join(words[::-1])]


def _spellings(born: str) -> list[str]:
    """The ways in which clinics and countries build a birth date, given as YYYYMMDD, into an ID."""
    if len(born) != 8:
        return []
    month, day = born[4:6], born[6:]
    years = (born[:4], born[2:4])
    return [each for year in years for each in (year + month + day, day + month + year, month + day + year)]


def _holds_a_date(patient_id: str) -> bool:
    for match in _DATE_SHAPES.finditer(patient_id):
        first, second, third = filter(None, match.groups())
        for year, month, day in ((first, second, third), (third, second, first), (third, first, second)):
            with suppress(ValueError):
                if date(int(year if len(year) == 4 else f"20{year}"), int(month), int(day)).year in _BIRTH_YEARS:
                    return True
    return False


def _letters(text: str) -> str:
    """Müller, Muller and MUELLER become the same."""
    return re.sub(r"[\W_]|(?<=[aou])e", "", unicodedata.normalize("NFKD", text.casefold()))
