"""What the panel tells the reviewer to do next."""

from avviewer.editing.zone.answers import Reply, in_words
from avviewer.gui.state.attention import Attention
from avviewer.measure.calibers.avr import SETTLED_RISK, TOLERANCE, risk_of
from avviewer.vessels.reading import State
from avviewer.vessels.segment import Concern
from avviewer.workflows.review.disputes import why_asked
from avviewer.workflows.review.map_check import Item
from avviewer.workflows.review.open_points import cannot_be_settled
from avviewer.workflows.review.review import Review

_POINTING = {
    Reply.MEASURE_HERE: "Click the vessel where it runs alone and both its walls are clear. Then press N.",
    Reply.SEPARATE: "Click along the side where the other vessel runs, and double-click at its end. Then press N.",
    Reply.DRAW_ON: "Click along the vessel, up to its trunk or the disc. At the disc, double-click. Then press N.",
    Reply.MOVE_DISC: "Drag the disc to its place, or drag a ring to resize it. Then press N.",
}


def advice(review: Review, attention: Attention) -> str:
    calibers = review.calibers
    if review.state_as_shown != review.state:
        return f"This reading is {review.state_as_shown}. Reopen it to check zone {calibers.zone}."
    if review.state.finished:
        reason = f": {review.remarks.reason}" if review.state is State.UNGRADABLE else ""
        return f"This reading is {review.state}{reason}. Reopen it to make changes."
    if review.vessels.flaw:
        return "This photo is judged ungradable. If you agree, go on to the next."
    if attention.warned and calibers.ratio is None and not attention.question:
        return f"Vessels in zone {calibers.zone} have no label yet. Choose A, V, U or X, and click each."
    if review.unassisted:
        count = sum(each.unlabeled for each in review.vessels.segments.values())
        label = " Choose A or V, and click each." if count else ""
        return (
            f"Segments without a label: {count}.{label} Draw what is missing with the Pen (P), and accept the map (M)."
        )
    if isinstance(attention.question, Item):
        return attention.question.words
    if question := attention.question:
        lead = "The AVR is not settled. " if attention.warned and calibers.ratio else ""
        return lead + why_asked(review, question) + in_words(question)
    if attention.pointing_for:
        return _POINTING[attention.pointing_for]
    if attention.whole_map:
        return "Go through the list (N), draw what is missing (P), and accept the map (M)."
    if review.vessels.disc is None:
        return "If the disc is in view, drag across it with the Disc tool (D)."
    if attention.on_map:
        return "The whole map counts in a round. Check it (W), draw what is missing, and accept it (M)."
    if calibers.settled:
        return f"✓ You can stop: nothing that is still open is likely to move the AVR by over {TOLERANCE}."
    of_photo = [doubt for doubt in calibers.doubts if doubt.concern is Concern.PHOTO]
    is_weak = calibers.ratio is not None and risk_of(of_photo, calibers.ratio.avr) > SETTLED_RISK / 5
    if cannot_be_settled(calibers):
        names = ", ".join(doubt.vessel.name for doubt in calibers.doubts if doubt.vessel and not doubt.open)
        causes = [f"what you could not tell ({names})"] if names else []
        if is_weak or not names:
            causes.append(calibers.weakness)
        return f"Only {' or '.join(causes)} keeps the AVR unsettled. No answer would settle it, so you can go on."
    if calibers.ratio:
        causes_of_risk = f"Open questions and {calibers.weakness}" if is_weak else "Open questions"
        return f"{causes_of_risk} may move the AVR by more than {TOLERANCE} ({calibers.risk:.0%} chance)."
    if (share := calibers.share_in_view) is not None and share < calibers.zone.least_in_view:
        return f"If the disc's circle fits, this photo has no AVR in zone {calibers.zone}. Go on to the next."
    return "Check the disc and the labels around it."
