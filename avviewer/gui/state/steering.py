"""What the keys and the panel do to the vessel that the reviewer is looking at."""

from avviewer.editing.zone.answers import Reply
from avviewer.editing.zone.forks import Fork, MeasureFork, Part, fork_of
from avviewer.editing.zone.steering import Count, ExcludeVessel, MeasureAt
from avviewer.gui.state.attention import Attention
from avviewer.gui.state.session import Session
from avviewer.measure.calibers.zone_vessels import Omission, ZoneVessel
from avviewer.vessels.segment import Counting


class Steering:
    def __init__(self, session: Session, attention: Attention) -> None:
        self._session, self._attention = session, attention

    @property
    def vessel(self) -> ZoneVessel | None:
        return self._attention.vessel or self._attention.left_out

    @property
    def fork(self) -> Fork | None:
        """None for a vessel that is left out as a whole, which is no choice between its trunk and its branches."""
        review, vessel = self._session.review, self.vessel
        fork = fork_of(vessel, review.calibers.vessels) if review and vessel and vessel.label.decided else None
        return None if fork is None or fork.vessel.course.excluded.all() else fork

    def toggle_excluded(self) -> None:
        if answer := self._attention.offered(Reply.EXCLUDE):
            self._attention.give(answer)
        elif vessel := self.vessel:
            self._session.apply(ExcludeVessel(vessel, vessel.omission is not Omission.EXCLUDED))

    def toggle_counting(self) -> None:
        if vessel := self.vessel:
            usual = vessel.counting is Counting.USUAL
            self._session.apply(Count(vessel, Counting.ALWAYS if usual else Counting.USUAL))

    def measure_all_along(self) -> None:
        if vessel := self.vessel:
            self._session.apply(MeasureAt(vessel, {}))

    def measure_part(self, part: Part) -> None:
        if fork := self.fork:
            self._session.apply(MeasureFork(fork, part))

    def measure_next_part(self) -> None:
        if fork := self.fork:
            parts = list(Part)
            self.measure_part(parts[(parts.index(fork.measured) + 1) % len(parts)])
