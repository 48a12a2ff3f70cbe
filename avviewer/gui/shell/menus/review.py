"""The Review menu: questions, answers and finishing a photo."""

from functools import partial

from PySide6.QtWidgets import QMenu

from avviewer.editing.zone.answers import Reply
from avviewer.gui.shell.menus.parts import Parts
from avviewer.measure.calibers.zone import Zone
from avviewer.vessels.edits import Overrule

_REPLIES = (
    ("no_vessel", "Answer: not a vessel", "Del", "Its stem and its branches stay", Reply.NOT_A_VESSEL),
    ("cannot_tell", "Answer: can't tell", "Shift+T", "It is left undecided, and widens the range", Reply.CANNOT_TELL),
)


# fmt: off
def fill(menu: QMenu, parts: Parts) -> None:
    add, session, attention = partial(parts.actions.add, menu), parts.session, parts.attention
    add("check_next", "Check next", "N", "Go to what is most likely to move the AVR", attention.ask_next,
        lambda: session.editable and session.review and not session.review.unassisted)
    add("confirm", "Answer: yes", "C Y", "Give the first answer", lambda: attention.give(attention.answers[0]),
        lambda: attention.question)
    add("flip", "Answer: no", "F", "Give the second answer. Another label also goes to the vessel's branches",
        lambda: attention.give(attention.answers[1]), lambda: attention.question)
    for name, text, keys, tip, reply in _REPLIES:
        add(name, text, keys, tip, partial(_reply, parts, reply), partial(attention.offered, reply))
    add("dismiss", "Stop checking", "Esc", "Drop the question, picked vessel, gesture or message",
        partial(_dismiss, parts))
    add("whole_map", "Walk over the whole map", "W", "Doubtful labels, loose ends and faint vessels, one by one",
        lambda: attention.set_whole_map(not attention.whole_map),
        lambda: not (session.catalog and session.catalog.rules.unassisted), checked=lambda: attention.whole_map)
    add("zone_c", "Measure in the wider zone C", "Ctrl+K", "0.5 to 2 disc diameters from the disc's margin",
        lambda: session.set_zone(Zone.B if _zone(parts) is Zone.C else Zone.C), lambda: session.review,
        checked=lambda: _zone(parts) is Zone.C)
    menu.addSeparator()
    add("checked", "Checked, next", "Return Enter", "You have looked at what the AVR rests on",
        parts.finishing.check, lambda: session.review)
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
    add("visits", "Compare this patient's visits…", "F3", "See how the same vessels have changed",
        parts.on_study(lambda catalog: parts.visits.compare(catalog, parts.canvas.look)), lambda: session.record)
    add("next", "Next photo", "PgDown .", "Without finishing this one", lambda: session.step(1))
    add("previous", "Previous photo", "PgUp ,", "Without finishing this one", lambda: session.step(-1))
# fmt: on


def _reply(parts: Parts, kind: Reply) -> None:
    parts.attention.give(parts.attention.offered(kind))


def _dismiss(parts: Parts) -> None:
    parts.canvas.leave_cursor()
    parts.canvas.cancel_gesture()
    parts.attention.clear()


def _zone(parts: Parts) -> Zone:
    return parts.session.catalog.study.settings.zone if parts.session.catalog else Zone.B
