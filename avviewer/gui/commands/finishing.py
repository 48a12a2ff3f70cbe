"""The three ways to finish a photo. None lets a grader vouch for more than they have seen."""

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QComboBox, QWidget

from avviewer.gui.state.attention import Attention
from avviewer.gui.state.session import Session
from avviewer.gui.widgets import dialogs
from avviewer.vessels.reading import State
from avviewer.vessels.segment import Label
from avviewer.workflows.review.disputes import disputes
from avviewer.workflows.review.map_check import still_open
from avviewer.workflows.review.open_points import cannot_be_settled
from avviewer.workflows.review.review import Review

_REASONS = ("Out of focus", "Too dark", "Overexposed", "Media opacity", "Wrong field", "Not a fundus photo")


class Finishing(QObject):
    def __init__(self, window: QWidget, session: Session, attention: Attention) -> None:
        super().__init__(window)
        self._window, self._session, self._attention = window, session, attention

    def check(self) -> None:
        """While the AVR is in doubt, show the open question first. Asked again, finish the photo as unsettled."""
        if (review := self._session.review) and not self._stops_at_a_question(review):
            self._session.finish(State.UNSETTLED if review.in_doubt and not review.state.finished else State.CHECKED)

    def accept(self) -> None:
        if (review := self._session.review) is None or (
            not self._attention.whole_map and self._stops_at_a_question(review)
        ):
            return
        objections = "\n\n".join(_objections(review))
        if not objections or (
            dialogs.confirm(self._window, "Accept the whole map as ground truth?", objections, "Accept")
            and self._session.still_shows(review)
        ):
            self._session.finish(State.ACCEPTED)

    def mark_ungradable(self) -> None:
        if (review := self._session.review) is None:
            return
        reason = QComboBox(editable=True)
        reason.addItems(_REASONS)
        note = "The photo gets no AVR, and none of its labels count as ground truth. Reopen takes this back."
        if dialogs.ask_form(self._window, "Ungradable", note, {"Reason": reason}) and self._session.still_shows(review):
            self._session.finish(State.UNGRADABLE, reason.currentText().strip() or "No reason was given")

    def _stops_at_a_question(self, review: Review) -> bool:
        """Once for each photo, whichever way it is finished."""
        if review.in_doubt and not review.state.finished and not self._attention.warned:
            self._attention.warn()
        elif self._attention.has_unseen_dispute and not review.in_doubt:
            self._attention.ask_next()
        else:
            return False
        return True


def _objections(review: Review) -> list[str]:
    """What a grader should know before they vouch for this whole map."""
    if review.state is State.ACCEPTED:
        return []
    found, segments = [], review.vessels.segments.values()
    if review.state is State.UNGRADABLE:
        found.append(f"You marked this photo as ungradable: {review.remarks.reason}")
    if review.vessels.flaw:
        found.append(f"{review.vessels.flaw} Accepting overrules that: the photo is measured and trained on.")
    if review.in_doubt and review.calibers.ratio and not cannot_be_settled(review.calibers):
        found.append("The AVR is not settled. Accepting vouches for every label that is still in doubt.")
    if disputed := len(disputes(review)):
        found.append(f"Vessels that the earlier visit has with another label: {disputed}.")
    if open_points := still_open(review.vessels, with_list=not review.unassisted):
        found.append("\n".join(open_points))
    if unlabeled := sum(each.unlabeled for each in segments):
        found.append(f"Segments without a label: {unlabeled} of {len(segments)}. They would be exported as undecided.")
    if all(each.label is Label.NOT_VESSEL for each in segments):
        found.append("The map has no vessels. Accepting says that the photo shows none.")
    return found
