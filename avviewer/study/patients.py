"""Which of a study's patients a DICOM photo belongs to. An ID does not settle it: two sites may both give 0001."""

import json
from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import Any

from avviewer.photo.decoding.identity import Identity, Traits
from avviewer.photo.read import hash_if_readable, stated_identity
from avviewer.study.facts import Fact, Facts
from avviewer.study.file.database import Database

_KEY = Fact("patient key", "", local=True)
_TRAITS: Fact[list[Any]] = Fact("patient traits", [], local=True)
_NO_KEY = "none"  # the file has been looked at, and names no patient


class Patients:
    def __init__(self, database: Database) -> None:
        self._database, self._facts = database, Facts(database, "photo")

    def remember(self, photo: int, identity: Identity) -> None:
        self._facts.set(photo, _KEY, identity.key)
        self._facts.set(photo, _TRAITS, list(identity.traits))

    def catch_up(self, photos: Iterable[tuple[int, str, Path, str]]) -> None:
        """Read who is who from the files of photos that have a code alone, each given as id, hash, path and code."""
        known = self._facts.all(_KEY)
        for photo, photo_hash, path, code in photos:
            if photo in known or not code or not path.is_file():
                continue
            if (identity := stated_identity(path)) is None:
                self._facts.set(photo, _KEY, _NO_KEY)
            # The camera may have written another patient's photo under that name since.
            elif code == identity.first_code or hash_if_readable(path) == photo_hash:
                self.remember(photo, identity)

    def code_for(self, identity: Identity) -> str:
        """The code of the stored patient that this is, or else one that nobody has."""
        code = self._match(identity)
        if identity.first_is_hash and self._has(identity.first_code):
            # While the stored file was missing, a photo with the name spelled otherwise could not be matched with it.
            if code == identity.code:
                self._rename(code, identity.first_code)
            return identity.first_code
        # A stripped copy has kept an ID that this photo shows to be built from the name or the birth date.
        if code == identity.bare_code not in (identity.code, identity.key):
            hidden = self._unused(identity)
            self._rename(code, hidden)
            return hidden
        return code or self._unused(identity)

    def _match(self, identity: Identity) -> str:
        own, holders = identity.traits, self._holders(identity)
        evidence = {
            code: (own in seen, max(map(own.agreements, seen)))
            for code, seen in holders.items()
            if own in seen or not any(map(own.contradicts, seen))
        }
        strongest = max(evidence.values(), default=None)
        best = [code for code in evidence if evidence[code] == strongest]
        seen = {traits for code in best for traits in holders[code]}
        # A photo that could be either of two people's is given to neither.
        if len(best) > 1 and own not in seen and any(one.contradicts(other) for one in seen for other in seen):
            return ""
        usual = (identity.first_code, identity.code)
        return max(best, key=lambda code: (code in usual, len(holders[code])), default="")

    def _holders(self, identity: Identity) -> dict[str, list[Traits]]:
        """The codes that photos with this ID have, and the traits that their photos show."""
        key, holders = json.dumps(identity.key), defaultdict(list)
        query = "SELECT DISTINCT patient, traits.value FROM photo_facts AS keys JOIN photos ON id = keys.photo"
        query += " CROSS JOIN photo_facts AS traits ON traits.photo = id AND traits.name = ?"
        query += " WHERE keys.name = ? AND keys.value = ? ORDER BY patient"
        for code, stored in self._database.rows(query, _TRAITS.stored_name, _KEY.stored_name, key):
            name, *others = json.loads(stored)
            holders[code].append(Traits(tuple(name), *others))
        usual = (identity.first_code, identity.code)
        # A photo that was taken under the wrong ID, and moved to its own patient, does not draw others after it.
        found = {code: seen for code, seen in holders.items() if code in usual or (code and self._keys(code) == {key})}
        # A code may come from a table, or from a file that is missing now. Nothing is known against these patients.
        return found | {
            code: [Traits()] for code in usual if code not in found and self._has(code) and not self._keys(code)
        }

    def _keys(self, code: str) -> set[str]:
        query = "SELECT DISTINCT value FROM photos CROSS JOIN photo_facts ON id = photo WHERE patient = ? AND name = ?"
        return {key for (key,) in self._database.rows(query, code, _KEY.stored_name)} - {json.dumps(_NO_KEY)}

    def _unused(self, identity: Identity) -> str:
        codes = (identity.code if number == 1 else f"{identity.code}-{number}" for number in count(1))
        return next(code for code in codes if not self._has(code))

    def _rename(self, old: str, new: str) -> None:
        self._database.rows("UPDATE photos SET patient = ? WHERE patient = ?", new, old)

    def _has(self, code: str) -> bool:
        return bool(self._database.rows("SELECT 1 FROM photos WHERE patient = ? LIMIT 1", code))
