"""The Tools menu: what a click on the photo does."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from avviewer.gui.shell.menus import cursor
from avviewer.gui.shell.menus.parts import Parts
from avviewer.gui.tools.disc import DiscTool
from avviewer.gui.tools.draw import BrushTool, EraserTool
from avviewer.gui.tools.edges import EdgesTool
from avviewer.gui.tools.fovea import FoveaTool
from avviewer.gui.tools.label import LabelTool
from avviewer.gui.tools.measure import LeaveOutTool, WidthTool
from avviewer.gui.tools.pen import PenTool
from avviewer.gui.tools.ruler import RulerTool
from avviewer.gui.tools.scissors import ScissorsTool
from avviewer.gui.tools.shape import ShapeTool
from avviewer.vessels.segment import Label

_LABEL_TOOLS = (
    (Label.ARTERY, "A", "Click a segment to label it as an artery"),
    (Label.VEIN, "V", "Click a segment to label it as a vein"),
    (Label.UNDECIDED, "U", "Click a vessel of which you cannot tell whether it is an artery or a vein"),
    (Label.NOT_VESSEL, "X", "Click a segment that is no vessel at all, such as a reflex or the disc's rim"),
)


# fmt: off
def fill(menu: QMenu, parts: Parts) -> None:
    add, canvas, session = partial(parts.actions.add, menu), parts.canvas, parts.session
    # Whoever chooses from this menu is not pointing at the vessel that lies under it.
    menu.aboutToShow.connect(canvas.forget_pointer)
    add("swap", "Swap", "S", "Click a segment to swap artery and vein", partial(canvas.use, LabelTool(None)),
        lambda: session.record, group="tool")
    for label, key, tip in _LABEL_TOOLS:
        add(label.name.lower(), label.capitalize(), key, tip, partial(canvas.use, LabelTool(label)),
            lambda: session.record, group="tool")
        canvas.label_keys[Qt.Key[f"Key_{key}"]] = label
    menu.addSeparator()
    settings = parts.strokes.settings
    for name, text, key, tool, tip in (
        ("pen", "Pen", "P", PenTool(settings), "Draw a vessel by clicks along it, close a gap, or add a faint vessel"),
        ("shape", "Shape", "J", ShapeTool(), "Drag a vessel's course, width or end, or join its end to another"),
        ("brush", "Brush", "G", BrushTool(settings), "Paint a vessel or a crossing by hand"),
        ("eraser", "Eraser", "Shift+G", EraserTool(settings), "Rub out just the pixels that you drag over"),
        ("scissors", "Scissors", "K", ScissorsTool(), "Click to cut a vessel in two, or a branch from its trunk"),
        ("edges", "Edges", "Shift+W", EdgesTool(parts.edges), "Draw the map's vessels wider or narrower"),
        ("disc", "Disc", "D", DiscTool(), "Move or resize the optic disc, and with it the zone"),
        ("fovea", "Fovea", "Shift+F", FoveaTool(), "Click the center of the macula to place the fovea"),
        ("ruler", "Caliper", "Ctrl+D", RulerTool(session), "Measure a distance, and keep it on the photo if you like"),
        ("measure", "Width here", "E", WidthTool(), "Choose the spot or the stretch at which a vessel is measured"),
        ("leave_out", "Leave out", "Ctrl+Shift+E", LeaveOutTool(), "Drag along a stretch to leave it out of the AVR"),
    ):
        add(name, text, key, tip, partial(canvas.use, tool), lambda: session.record, group="tool")
    menu.addSeparator()
    add("crossing", "Brush a crossing", "Shift+X", "Paint the pixels that belong to both an artery and a vein",
        partial(_brush_crossing, parts), lambda: session.record)
    add("ink", "Next ink", "Q", "The label that is drawn, or that the eraser takes", parts.strokes.next_ink)
    add("larger", "Wider stroke or edges", "]", "One step", partial(_grow, parts, 1)).setAutoRepeat(True)
    add("smaller", "Narrower stroke or edges", "[", "One step", partial(_grow, parts, -1)).setAutoRepeat(True)
    menu.addSeparator()
    for name, text, key, scope in (
        ("swap_branches", "Swap a segment and its branches", "B", Qt.KeyboardModifier.ShiftModifier),
        ("swap_tree", "Swap a whole tree", "T", Qt.KeyboardModifier.ControlModifier),
    ):
        add(name, text, key, "Point at a segment and press the key",
            partial(canvas.act_at_pointer, LabelTool(None, scope)), lambda: session.editable and canvas.has_tool)
    cursor.fill(menu.addMenu("Keyboard cursor"), parts)
# fmt: on


def _brush_crossing(parts: Parts) -> None:
    parts.actions["brush"].trigger()
    parts.strokes.choose_crossing()


def _grow(parts: Parts, direction: int) -> None:
    if parts.edges.active:
        parts.edges.step(direction)
    elif not parts.canvas.widen(direction):
        parts.strokes.grow(direction)
