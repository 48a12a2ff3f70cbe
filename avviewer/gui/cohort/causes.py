"""Why listed photos have no AVR. It is worked out in the background, and only for the rows that come into sight."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from avviewer.gui.state.catalog import Catalog
from avviewer.study.readings import ReadingKey
from avviewer.workflows.review.no_avr import Cause, why_no_avr
from avviewer.workflows.review.worklist import Entry


class Causes(QObject):
    found = Signal()

    def __init__(self, catalog: Catalog) -> None:
        super().__init__(catalog)
        self._catalog = catalog
        # An entry is replaced with every edit of its reading, which outdates its cause.
        self._known: dict[ReadingKey, tuple[Entry, Cause]] = {}
        self._busy = False

    def of(self, entry: Entry) -> Cause:
        """The last that is known. `found` tells when to ask again."""
        known_for, cause = self._known.get(entry.key, (None, Cause()))
        if known_for is not entry and not self._busy:
            self._busy, catalog = True, self._catalog
            work = partial(why_no_avr, catalog.study, catalog.proposer.maker, entry.key)
            catalog.jobs.submit(
                work,
                partial(self._keep, entry),
                lambda problem: self._keep(entry, Cause("", catalog.masking.text(problem))),
            )
        return cause

    def _keep(self, entry: Entry, cause: Cause) -> None:
        self._known[entry.key], self._busy = (entry, cause), False
        self.found.emit()
