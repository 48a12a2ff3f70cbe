"""The Review menu: questions, answers and finishing a photo."""

from functools import partial

from PySide6.QtWidgets import QMenu

from avviewer.gui.shell.menus.parts import Parts
from avviewer.measure.calibers.zone import Zone
from avviewer.vessels.edits import Overrule
from avviewer.vessels.segment import Concern


# fmt: off
def fill(menu: QMenu, parts: Parts) -> None:
    add, session, attention = partial(parts.actions.add, menu), parts.session, parts.attention
    add("check_next", "Check next", "N", "What matters most to the AVR, or in Draw to the map", attention.ask_next,
        lambda: session.editable and session.review and not session.review.unassisted)
    add("confirm", "Answer: yes", "C Y", "Give the first answer", lambda: attention.give(attention.answers[0]),
        partial(_asks_yes_or_no, parts))
    add("flip", "Answer: no", "F", "Give the second answer. Another label also goes to the vessel's branches",
        lambda: attention.give(attention.answers[1]), partial(_asks_yes_or_no, parts))
    add("dismiss", "Stop checking", "Esc", "Drop the question, picked vessel, gesture or message",
        partial(_dismiss, parts))
    add("whole_map", "Check the whole map", "W", "Its faults and doubtful labels, worst first, and then its trees",
        partial(_check_map, parts),
        lambda: session.editable and session.catalog and not session.catalog.rules.unassisted)
    add("zone_c", "Measure in the wider zone C", "Ctrl+K", "0.5 to 2 disc diameters from the disc's margin",
        lambda: session.set_zone(Zone.B if _zone(parts) is Zone.C else Zone.C), lambda: session.review,
        checked=lambda: _zone(parts) is Zone.C)
    menu.addSeparator()
    add("checked", "Checked, next", "Return Enter", "Sign the photo: you have looked at what the AVR rests on",
        parts.finishing.check, lambda: session.review and not attention.whole_map)
    add("accept", "Accept whole map, next", "M", "You vouch for every label: all of it becomes ground truth",
        parts.finishing.accept, lambda: session.review)
    add("ungradable", "Ungradable, next…", "Shift+U", "Set this photo aside with a reason, and go on",
        parts.finishing.mark_ungradable, lambda: session.editable)
    add("overrule", "Measure it anyway", "Shift+M", "You find this photo gradable after all",
        lambda: session.apply(Overrule()),
        lambda: session.editable and session.review and session.review.vessels.flaw)
    add("reopen", "Reopen", "R", "Change a finished reading", session.reopen,
        lambda: session.review and not session.editable)
    menu.addSeparator()
    add("findings", "Findings…", "Ctrl+F", "Your grade of hypertensive retinopathy, its signs, and a note",
        parts.commands.enter_findings, lambda: session.review)
    add("visits", "This patient…", "F3", "Both eyes over all visits, and how the same vessels have changed",
        parts.on_study(lambda catalog: parts.visits.compare(catalog, parts.canvas.look)), lambda: session.record)
    add("next", "Next photo", "PgDown .", "Without finishing this one", lambda: session.step(1))
    add("previous", "Previous photo", "PgUp ,", "Without finishing this one", lambda: session.step(-1))
# fmt: on


def _asks_yes_or_no(parts: Parts) -> bool:
    question = parts.attention.question
    if question is None or question.concern is not Concern.LABEL:
        return question is not None
    # In the map's list, a habitual "no" to a gap must not swap the next vessel.
    return question.label.decided and not parts.attention.whole_map


def _check_map(parts: Parts) -> None:
    parts.attention.set_whole_map(True)
    parts.attention.ask_next()


def _dismiss(parts: Parts) -> None:
    parts.canvas.leave_cursor()
    parts.canvas.cancel_gesture()
    parts.attention.clear()


def _zone(parts: Parts) -> Zone:
    return parts.session.catalog.study.settings.zone if parts.session.catalog else Zone.B
