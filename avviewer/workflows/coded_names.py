"""The codes that stand for photos, patients and visits in an export."""

import hmac
import re
import secrets

from avviewer.study.study import Study

_SECRET = "export secret"
_DIGITS = 12  # hexadecimal; among 100,000 photos, two share a code once in 50,000 studies
_PLAIN_VISIT = re.compile(
    r"\d{4}-\d\d-\d\d|(?:(?:base ?line|screening|follow[ -]?up|visit|day|week|month|year|pre|post|op|final)s?"
    r"|[vtdwmy]?\d{1,3}(?!\d)[dwmy]?|[ _-])*",
    re.IGNORECASE,
)


class Codes:
    """They are the same in every export of a study, and cannot be worked out from a name without the study."""

    def __init__(self, study: Study) -> None:
        if not study.setting(_SECRET):
            study.set_setting(_SECRET, secrets.token_hex(16))
        self._secret = study.setting(_SECRET).encode()

    def photo(self, photo_hash: str) -> str:
        return self._code("photo", photo_hash)

    def patient(self, patient: str) -> str:
        return self._code("patient", patient) if patient else ""

    def visit(self, visit: str) -> str:
        """A date, or a usual name such as "month 6", stays. Other text could hold a name."""
        return visit if _PLAIN_VISIT.fullmatch(visit) else self._code("visit", visit)

    def _code(self, kind: str, text: str) -> str:
        digest = hmac.digest(self._secret, f"{kind} {text}".encode(errors="replace"), "sha256")
        return f"{kind}-{digest.hex()[:_DIGITS]}"


def is_code(text: str) -> bool:
    return re.fullmatch(f"(photo|patient|visit)-[0-9a-f]{{{_DIGITS}}}", text) is not None
