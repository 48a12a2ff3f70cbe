"""The Edit menu: undo, the picked vessel, the landmarks and the photo's details."""

from functools import partial

from PySide6.QtWidgets import QMenu

from avviewer.gui.shell.menus.parts import Parts
from avviewer.gui.state.steering import Steering
from avviewer.vessels.edits import PlaceDisc, PlaceFovea, SetSide
from avviewer.vessels.landmarks import Side

_SIDES = (
    ("right_eye", "It is a right eye (OD)", "Shift+R", "The disc lies to the right of the fovea", Side.OD),
    ("left_eye", "It is a left eye (OS)", "Shift+L", "The disc lies to the left of the fovea", Side.OS),
    ("unknown_eye", "The eye is not known", "Shift+K", "The photo does not tell which eye it is", None),
)


# fmt: off
def fill(menu: QMenu, parts: Parts) -> None:
    add, commands, session = partial(parts.actions.add, menu), parts.commands, parts.session
    add("undo", "Undo", "Ctrl+Z", "Take back the last edit", session.undo,
        lambda: session.editable and session.review and session.review.next_undo).setAutoRepeat(True)
    add("redo", "Redo", "Ctrl+Shift+Z Ctrl+Y", "Make the undone edit again", session.redo,
        lambda: session.editable and session.review and session.review.next_redo).setAutoRepeat(True)
    menu.addSeparator()
    for signal in (session.photo_changed, session.loaded, session.edited):
        signal.connect(partial(_name_steps, parts))
    steering = Steering(session, parts.attention)
    add("exclude_vessel", "Leave the vessel out of the AVR, or not", "Shift+E", "It stays in the map, with its label",
        steering.toggle_excluded, lambda: session.editable and steering.vessel)
    add("count_vessel", "Count it always, or as usual", "Shift+A", "Even in place of a wider vessel",
        steering.toggle_counting, lambda: session.editable and steering.vessel and steering.vessel.label.decided)
    add("fork", "Its trunk, its branches or both", "Shift+B", "For a vessel that forks in the zone",
        steering.measure_next_part, lambda: session.editable and steering.fork)
    add("all_along", "Measure it all along", "Shift+P", "And no longer where you pointed",
        steering.measure_all_along,
        lambda: session.editable and steering.vessel and steering.vessel.course.pinned.any())
    menu.addSeparator()
    add("no_disc", "The disc is not in view", "Shift+D", "Remove a disc that was found by mistake",
        lambda: session.apply(PlaceDisc(None)), lambda: session.editable)
    add("no_fovea", "The fovea is not in view", "Ctrl+Shift+F", "Remove a fovea that was found by mistake",
        lambda: session.apply(PlaceFovea(None)),
        lambda: session.editable and session.review and session.review.vessels.fovea)
    menu.addSeparator()
    for name, text, key, tip, side in _SIDES:
        add(name, text, key, tip, partial(session.apply, SetSide(side)), lambda: session.editable,
            partial(_shows_side, parts, side), "side")
    menu.addSeparator()
    add("patient", "Patient, eye and note…", "F2", "Details of the selected photos",
        parts.on_study(commands.edit_details), lambda: session.record)
    add("names", "Patients from the file names…", "Shift+F2", "Mark patient, eye and date in one name, for all",
        parts.on_study(parts.upkeep.read_names), lambda: session.record)
    add("scale", "Scale…", "F4", "Show widths in micrometers",
        parts.on_study(commands.set_scale), lambda: session.record)
    references, add_there = parts.references, partial(parts.actions.add, menu.addMenu("The AVR's reference"))
    for name, text, tip, command in (
        ("make_reference", "Make one from the selected photos…", "Of your own normal eyes", references.make),
        ("open_reference", "Use one from a file…", "As another study has saved it", references.open),
        ("save_reference", "Save the one in use…", "To share it", references.save),
        ("shipped_reference", "Use the shipped one", "From public photos", references.use),
    ):
        add_there(name, text, "", tip, parts.on_study(command), lambda: session.catalog)
    add("remove", "Remove from the study…", "Ctrl+Del", "Erase the selected photos' readings",
        parts.on_study(commands.remove_photos), lambda: session.record)
    add("remove_patient", "Remove the patient…", "Ctrl+Shift+Del", "Erase all that is stored of this patient",
        parts.on_study(commands.remove_patient), lambda: session.entry and session.entry.patient)
# fmt: on


def _name_steps(parts: Parts) -> None:
    review = parts.session.review if parts.session.editable else None
    for name, step in (("undo", review and review.next_undo), ("redo", review and review.next_redo)):
        parts.actions.specify(name, step.title if step else "")


def _shows_side(parts: Parts, side: Side | None) -> bool:
    return parts.session.review is not None and parts.session.review.vessels.side is side
