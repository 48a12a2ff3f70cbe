"""The Tools menu: what a click on the photo does."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from avviewer.gui.shell.menus.parts import Parts
from avviewer.gui.tools.disc import DiscTool
from avviewer.gui.tools.draw import BrushTool, CrossingTool, EraserTool, TraceTool
from avviewer.gui.tools.fovea import FoveaTool
from avviewer.gui.tools.junction import JunctionTool
from avviewer.gui.tools.label import LabelTool
from avviewer.gui.tools.measure import MeasureTool
from avviewer.gui.tools.mend import MendTool
from avviewer.gui.tools.reshape import EdgesTool, SplitTool
from avviewer.vessels.segment import Label

_LABEL_TOOLS = (
    ("artery", "Artery", "A", Label.ARTERY),
    ("vein", "Vein", "V", Label.VEIN),
    ("undecided", "Undecided", "U", Label.UNDECIDED),
    ("not_vessel", "Not a vessel", "X", Label.NOT_VESSEL),
)


# fmt: off
def fill(menu: QMenu, parts: Parts) -> None:
    add, canvas, session = partial(parts.actions.add, menu), parts.canvas, parts.session
    # Whoever chooses from this menu is not pointing at the vessel that lies under it.
    menu.aboutToShow.connect(canvas.forget_pointer)
    add("swap", "Swap", "S", "Click a segment to swap artery and vein", partial(canvas.use, LabelTool(None)),
        lambda: session.record, group="tool")
    for name, text, key, label in _LABEL_TOOLS:
        add(name, text, key, f"Click a segment to mark it {label}, or point at it and press the key",
            partial(_label, parts, label), lambda: session.record, group="tool")
    menu.addSeparator()
    for name, text, key, tool in (
        ("mend", "Mend", "Shift+Q", MendTool(parts.pen.pen)),
        ("trace", "Trace", "P", TraceTool(parts.pen.pen)),
        ("brush", "Brush", "G", BrushTool(parts.pen.pen)),
        ("eraser", "Eraser", "Shift+G", EraserTool(parts.pen.pen)),
        ("crossing", "Crossing", "Shift+X", CrossingTool(parts.pen.pen)),
        ("split", "Split", "K", SplitTool()),
        ("edges", "Edges", "Shift+W", EdgesTool(parts.edges)),
        ("junction", "Cut or join", "J", JunctionTool()),
        ("disc", "Disc", "D", DiscTool()),
        ("fovea", "Fovea", "Shift+F", FoveaTool()),
        ("measure", "Measure", "E", MeasureTool()),
    ):
        add(name, text, key, tool.hint, partial(canvas.use, tool), lambda: session.record, group="tool")
    menu.addSeparator()
    add("ink", "Next ink", "Q", "The label that is drawn, or that the eraser takes", parts.pen.next_ink)
    add("larger", "Larger brush, or wider edges", "]", "One step", partial(_grow, parts, 1)).setAutoRepeat(True)
    add("smaller", "Smaller brush, or narrower edges", "[", "One step", partial(_grow, parts, -1)).setAutoRepeat(True)
    menu.addSeparator()
    for name, text, key, scope in (
        ("swap_branches", "Swap a segment and its branches", "B", Qt.KeyboardModifier.ShiftModifier),
        ("swap_tree", "Swap a whole tree", "T", Qt.KeyboardModifier.ControlModifier),
    ):
        add(name, text, key, "Point at a segment and press the key",
            partial(canvas.act_at_pointer, LabelTool(None, scope)), lambda: session.editable)
# fmt: on


def _label(parts: Parts, label: Label) -> None:
    parts.canvas.use(tool := LabelTool(label))
    parts.canvas.act_at_pointer(tool)


def _grow(parts: Parts, direction: int) -> None:
    if parts.edges.active:
        parts.edges.step(direction)
    else:
        parts.pen.grow(direction)
