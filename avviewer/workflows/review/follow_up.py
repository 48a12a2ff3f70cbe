"""A patient's photos as one grader has them, to be compared. All of it is slow, and for one thread."""

from dataclasses import dataclass, replace

from avviewer.align.alignment import align
from avviewer.analysis.follow_up import Comparison, VesselChange, compare, of_two_modalities
from avviewer.analysis.propose import Proposer
from avviewer.measure.calibers.avr import Calibers
from avviewer.measure.calibers.zone_vessels import ZoneVessel
from avviewer.measure.photo_wording import modality_in_words
from avviewer.study.photos import PhotoId
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.vessels.reading import State
from avviewer.workflows.review.earlier_maps import comparable
from avviewer.workflows.review.review import Review
from avviewer.workflows.review.worklist import Entry, make_proposal
from avviewer.workflows.rules.visits import eye_series, why_unordered

_LEAST_SHARED_SECTIONS = 3  # for a compared vessel to bear the name of one in the zone
_HIDDEN = "Measures are hidden in an unassisted round, so that they cannot sway you."


@dataclass(frozen=True)
class Visit:
    entry: Entry
    review: Review | None
    problem: str  # why it cannot be measured, in a sentence that names it

    @property
    def title(self) -> str:
        return " · ".join(filter(None, (self.entry.photo.when.title, self.entry.name)))

    @property
    def modality(self) -> str:
        return modality_in_words(self.review.vessels) if self.review else ""

    def compares_with(self, other: "Visit") -> bool:
        """It can be measured, and is not known to be of another modality."""
        mixed = self.review and other.review and of_two_modalities(self.review.vessels, other.review.vessels)
        return not (self.problem or mixed)


class FollowUp:
    def __init__(self, study: Study, proposer: Proposer, entries: list[Entry], in_view: Review | None = None) -> None:
        """`in_view` stands in for what is stored of its photo."""
        self._in_view = in_view
        self._study, self._proposer = study, proposer
        self._entries = {entry.photo.id: entry for entry in entries}
        self._visits: dict[PhotoId, Visit] = {}
        self._comparisons: dict[tuple[PhotoId, PhotoId], Comparison] = {}

    def eyes(self) -> dict[str, list[Entry]]:
        """Each eye's photos, the first visit first. One whose eye is not given goes with the eye that it shows."""
        first, *others = self._entries.values()
        if not (others or first.patient):  # a round with repeats hides the patient, and with them the given eye
            return {(first.photo.eye if first.name == first.photo.name else "") or self._side(first.photo.id): [first]}
        series = eye_series((entry.photo for entry in self._entries.values()), lambda photo: self._side(photo.id))
        return {eye: [self._entries[photo.id] for photo in photos] for (_, eye), photos in sorted(series.items())}

    def visit(self, photo: PhotoId) -> Visit:
        if photo not in self._visits:
            entry = self._entries[photo]
            try:
                review = self._open(entry)
                self._visits[photo] = Visit(entry, review, _problem(entry.name, review))
            except UserError as error:
                self._visits[photo] = Visit(entry, None, str(error))
        return self._visits[photo]

    def usual_pair(self, series: list[PhotoId], in_view: PhotoId) -> tuple[int, int]:
        """Two places in an eye's series: the photo in view, or else the last, and the first that it compares with.

        If that is no earlier one, it is the last.
        """
        last = len(series) - 1
        measurable = (place for place in range(last, -1, -1) if not self.visit(series[place]).problem)
        own = series.index(in_view) if in_view in series else next(measurable, last)
        others = [*range(own), *range(last, own, -1)] or [own]
        fitting = (place for place in others if self.visit(series[place]).compares_with(self.visit(series[own])))
        other = next(fitting, others[0])
        return min(own, other), max(own, other)

    def comparison(self, baseline: PhotoId, later: PhotoId) -> Comparison:
        if (baseline, later) not in self._comparisons:
            self._comparisons[baseline, later] = _compare(self.visit(baseline), self.visit(later))
        return self._comparisons[baseline, later]

    def _open(self, entry: Entry) -> Review:
        if self._in_view and self._in_view.key == entry.key:
            return self._in_view
        if (review := Review.open(self._study, entry.key, self._proposer.maker)) is None:
            make_proposal(self._study, entry.photo, self._proposer)
        if (review := review or Review.open(self._study, entry.key, self._proposer.maker)) is None:
            raise UserError(f"{entry.name} has no proposal yet.")
        return review

    def _side(self, photo: PhotoId) -> str:
        review = self.visit(photo).review
        return review.vessels.side.value if review and review.vessels.side else ""


def zone_vessel_of(vessel: VesselChange, baseline: Calibers) -> ZoneVessel | None:
    """The same vessel in the baseline's panel. None for one that does not cross the zone."""
    shared = {
        each: sum(len(set(at) & set(vessel.baseline.get(key, ()))) for key, at in each.sections.items())
        for each in baseline.of(vessel.label)
    }
    enough = [each for each, count in shared.items() if count >= _LEAST_SHARED_SECTIONS]
    return max(enough, key=lambda each: shared[each], default=None)


def _problem(name: str, review: Review) -> str:
    if review.state is State.UNGRADABLE:
        return f"{name} was marked as ungradable."
    if review.vessels.flaw:
        return f"{name} is ungradable. {review.vessels.flaw}"
    return f"{name} cannot be measured. {review.unmeasurable}" if review.unmeasurable else ""


def _compare(baseline: Visit, later: Visit) -> Comparison:
    reason = baseline.problem or later.problem
    if baseline.review is None or later.review is None:
        return Comparison(reason=reason)
    maps = baseline.review.vessels, later.review.vessels
    if reason or baseline.review.unassisted:
        # They can still be looked at, and their failing to align says nothing of the eye.
        return Comparison(align(*maps), reason=_HIDDEN if baseline.review.unassisted else reason)
    found = compare(*map(comparable, maps, (baseline.entry.photo, later.entry.photo)))
    if found.same_eye is False:
        advice = "Check the patient code and the eye of both: open a photo, and press F2."
        if maps[0].side and maps[1].side and maps[0].side is not maps[1].side:
            first, second = maps[0].side.in_words, maps[1].side.in_words
            advice = f"The first looks like a {first}, and the second like a {second}. {advice}"
        return replace(found, reason=f"{found.reason} {advice}")
    if found.same_eye and (doubt := why_unordered(baseline.entry.photo.when, later.entry.photo.when)):
        return Comparison(found.alignment, reason=f"{doubt} Set the order, or open each photo and give its date (F2).")
    return found
