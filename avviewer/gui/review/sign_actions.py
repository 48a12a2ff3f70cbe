"""The commands for nicking and focal narrowing."""

from functools import partial

from PySide6.QtWidgets import QMenu

from avviewer.editing.marking import SetSought
from avviewer.gui.canvas.canvas import Canvas
from avviewer.gui.state.attention import Attention
from avviewer.gui.tools.signs import SignTool
from avviewer.gui.widgets.actions import Actions
from avviewer.vessels.signs import Sign

# For each sign, the key of its tool, and the key that says that it was looked for.
_KEYS = {Sign.NICKING: ("Shift+I", "Ctrl+Alt+I"), Sign.FOCAL_NARROWING: ("Shift+O", "Ctrl+Alt+O")}
_TIPS = {
    Sign.NICKING: "Click a crossing to mark arteriovenous nicking there",
    Sign.FOCAL_NARROWING: "Click a vessel to mark focal narrowing there",
}


def add_sign_actions(menu: QMenu, actions: Actions, canvas: Canvas, attention: Attention) -> None:
    add, session, tour = partial(actions.add, menu), canvas.session, canvas.tour

    def is_sought(sign: Sign) -> bool:
        return session.review is not None and sign in session.review.vessels.signs.sought

    def toggle_sought(sign: Sign) -> None:
        session.apply(SetSought(sign, not is_sought(sign)))

    def step(direction: int) -> None:
        attention.clear()
        tour.step(direction)

    # fmt: off
    add("next_crossing", "Next crossing", "Shift+N", "Judge the crossings for nicking, the narrowest vein first",
        partial(step, 1), lambda: session.review)
    add("previous_crossing", "Previous crossing", "Shift+J", "Go back by one", partial(step, -1),
        lambda: tour.place is not None)
    add("nicked", "This crossing is nicked, or not", "Shift+V", "Mark the crossing in view, or remove its mark",
        tour.toggle_nicking, lambda: session.editable and tour.place is not None)
    for sign, (tool_key, sought_key) in _KEYS.items():
        menu.addSeparator()
        tool, name = SignTool(sign), sign.name.lower()
        add(name, f"Mark {sign}", tool_key, _TIPS[sign], partial(canvas.use, tool),
            lambda: session.record, group="tool")
        add(f"{name}_sought", f"I have looked for {sign}", sought_key, "No mark then means none",
            partial(toggle_sought, sign), lambda: session.editable, partial(is_sought, sign))
    # fmt: on
    actions["dismiss"].triggered.connect(tour.stop)
