"""One patient as a grader has them: both eyes over all visits, for the patient's view and for the report."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from avviewer.analysis.follow_up import Comparison
from avviewer.measure.calibers.avr import Ratio
from avviewer.measure.photo_wording import side_in_words
from avviewer.measure.reference import Reference
from avviewer.study.readings import FIRST
from avviewer.vessels.landmarks import Side
from avviewer.workflows.review.follow_up import FollowUp, Visit
from avviewer.workflows.review.worklist import Entry
from avviewer.workflows.rules.visits import in_order, is_before


class LastVisit(NamedTuple):
    title: str
    comparison: Comparison


@dataclass(frozen=True)
class Eye:
    side: str  # OD or OS, as it was given or else found. Empty if it is neither
    visits: list[Visit]  # the first one first
    shown: Visit  # the one that is reported

    @property
    def others_of_visit(self) -> list[Visit]:
        title = self.shown.entry.photo.when.title
        return [each for each in self.visits if each is not self.shown and each.entry.photo.when.title == title]

    @property
    def title(self) -> str:
        return side_in_words(Side(self.side) if self.side else None)

    def since_last_visit(self, follow_up: FollowUp) -> LastVisit | None:
        """Against its latest photo of an earlier visit that can be measured, if possible of its own modality."""
        now, usable = self.shown.entry.photo, []
        for each in reversed(self.visits):
            when = each.entry.photo.when
            other_visit = is_before(when, now.when) and (when.title != now.when.title or not when.title)
            if other_visit and not each.problem and each.review and not each.review.unassisted:
                usable.append(each)
        if (earlier := max(usable, key=lambda each: each.compares_with(self.shown), default=None)) is None:
            return None
        return LastVisit(earlier.title, follow_up.comparison(earlier.entry.photo.id, now.id))


@dataclass(frozen=True)
class Chart:
    eyes: list[Eye]
    reference: Reference

    def ratio(self, visit: Visit) -> Ratio | None:
        """The one that the reference holds for."""
        return self.reference.ratio_of(visit.review.vessels, visit.review.calibers) if visit.review else None

    def up_to(self, current: Entry) -> "Chart":
        """Without an eye that was first photographed later."""
        eyes = [eye for eye in self.eyes if not is_before(current.photo.when, eye.shown.entry.photo.when)]
        return Chart(eyes, self.reference)

    @property
    def about_both_eyes(self) -> str:
        """Only of one visit: a difference between two years says nothing of the eyes."""
        shown = [eye.shown for eye in self.eyes if eye.side]
        ratios = list(filter(None, map(self.ratio, shown)))
        one_visit = len({each.entry.photo.when.title for each in shown}) == 1
        return self.reference.about_pair(*ratios) if len(ratios) == 2 and one_visit else ""


def visit_in_words(entry: Entry) -> str:
    """A visit that is only a number would be taken for a measure."""
    return f"Visit {title}" if (title := entry.photo.when.title).isdigit() else title


def entries_of_patient(worklist: Iterable[Entry], current: Entry) -> list[Entry]:
    """An adjudicator's reference stands in for their own reading only when it is the one in view."""
    if not current.patient:
        return [current]
    own = (each for each in worklist if each.patient == current.patient and each.key.round == FIRST)
    return [current, *(each for each in own if each.photo.id != current.photo.id)]


def chart_of(follow_up: FollowUp, reference: Reference, current: Entry | None = None) -> Chart:
    """It reports the visit of `current`, or else each eye's last. Of a visit's photos, a checked one comes first."""
    eyes = []
    for side, entries in follow_up.eyes().items():
        visits = [follow_up.visit(each.photo.id) for each in entries]
        wanted = (current or last_of(entries)).photo.when
        up_to = [each for each in visits if not is_before(wanted, each.entry.photo.when)] or visits
        titles = [each.entry.photo.when.title for each in up_to]
        title = wanted.title if wanted.title in titles else titles[-1]
        of_visit = (each for each in up_to if each.entry.photo.when.title == title)
        eyes.append(Eye(side, visits, max(of_visit, key=lambda each: (each.entry is current, *_merits(each)))))
    return Chart(eyes, reference)


def last_of(entries: Sequence[Entry]) -> Entry:
    """A photo without a visit or a date is the last only if no other has one."""
    photo = in_order([each.photo for each in entries if each.photo.when.title] or [entries[-1].photo])[-1]
    return next(each for each in entries if each.photo is photo)


def _merits(visit: Visit) -> tuple[bool, bool, float]:
    if (review := visit.review) is None:
        return False, False, 0
    return review.calibers.ratio is not None, review.state.finished, review.vessels.quality or 0
