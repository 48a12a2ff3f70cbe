"""Every command of the window, with its key and its tooltip."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMainWindow, QMenu, QToolBar, QToolButton

from avviewer.drawing.look import Style, View
from avviewer.editing.answers import Reply
from avviewer.gui.canvas.canvas import Canvas
from avviewer.gui.commands.exchange import ExchangeCommands
from avviewer.gui.commands.files import Files
from avviewer.gui.commands.finishing import Finishing
from avviewer.gui.commands.learning import ModelCommands
from avviewer.gui.commands.study import StudyCommands
from avviewer.gui.commands.team import TeamCommands
from avviewer.gui.commands.upkeep import UpkeepCommands
from avviewer.gui.review.sign_actions import add_sign_actions
from avviewer.gui.shell.key_sheet import show_keys
from avviewer.gui.state.attention import Attention
from avviewer.gui.state.catalog import Catalog
from avviewer.gui.state.edges import EdgeControl
from avviewer.gui.state.session import Session
from avviewer.gui.state.steering import Steering
from avviewer.gui.tools.disc import DiscTool
from avviewer.gui.tools.draw import BrushTool, CrossingTool, EraserTool, TraceTool
from avviewer.gui.tools.fovea import FoveaTool
from avviewer.gui.tools.junction import JunctionTool
from avviewer.gui.tools.label import LabelTool
from avviewer.gui.tools.measure import MeasureTool
from avviewer.gui.tools.mend import MendTool
from avviewer.gui.tools.pen_bar import PenBar
from avviewer.gui.tools.reshape import EdgesTool, SplitTool
from avviewer.gui.widgets import dialogs
from avviewer.gui.widgets.actions import Actions
from avviewer.measure.zone import Zone
from avviewer.vessels.edits import Overrule, PlaceDisc, PlaceFovea, SetSide
from avviewer.vessels.landmarks import Side
from avviewer.vessels.segment import Label

_LABEL_TOOLS = (
    ("artery", "Artery", "A", Label.ARTERY),
    ("vein", "Vein", "V", Label.VEIN),
    ("undecided", "Undecided", "U", Label.UNDECIDED),
    ("not_vessel", "Not a vessel", "X", Label.NOT_VESSEL),
)
_SIDES = (
    ("right_eye", "It is a right eye (OD)", "Shift+R", "The disc lies to the right of the fovea", Side.OD),
    ("left_eye", "It is a left eye (OS)", "Shift+L", "The disc lies to the left of the fovea", Side.OS),
    ("unknown_eye", "The eye is not known", "Shift+K", "The photo does not tell which eye it is", None),
)
_REPLIES = (
    ("no_vessel", "Answer: not a vessel", "Del Backspace", "Its stem and its branches stay", Reply.NOT_A_VESSEL),
    ("cannot_tell", "Answer: can't tell", "Shift+T", "It is left undecided, and widens the range", Reply.CANNOT_TELL),
)
_METHODS = {"network": "The network", "matched-filter": "Matched filter", "lbp-mlp": "LBP and perceptron"}


@dataclass(frozen=True)
class Menus:
    window: QMainWindow
    actions: Actions
    session: Session
    attention: Attention
    canvas: Canvas
    files: Files
    finishing: Finishing
    commands: StudyCommands
    exchange: ExchangeCommands
    team: TeamCommands
    models: ModelCommands
    upkeep: UpkeepCommands
    pen: PenBar
    edges: EdgeControl
    start_guide: Callable[[], None]

    def build(self) -> QToolBar:
        bar = self.window.menuBar()
        self._file(bar.addMenu("&File"))
        self._edit(bar.addMenu("&Edit"))
        self._tools(bar.addMenu("&Tools"))
        self._view(view := bar.addMenu("&View"))
        self._review(bar.addMenu("&Review"))
        add_sign_actions(bar.addMenu("&Signs"), self.actions, self.canvas, self.attention)
        self._graders(bar.addMenu("&Graders"))
        self._model(bar.addMenu("&Model"))
        self._help(bar.addMenu("&Help"))
        self.actions["swap"].setChecked(True)
        return self._toolbar(view)

    # fmt: off
    def _file(self, menu: QMenu) -> None:
        add, files, session = partial(self.actions.add, menu), self.files, self.session
        add("open_photos", "Open photos…", "Ctrl+O", "Add photos to the study", files.ask_photos).setIconText("Open")
        add("open_folder", "Open a folder…", "Ctrl+Shift+O", "Add all photos in and below a folder", files.ask_folder)
        add("sample", "Try the sample photo", "Ctrl+Shift+T", "Practice, in a study of its own", files.open_sample)
        menu.addSeparator()
        add("new_study", "New study…", "Ctrl+N", "Keep a set of photos and readings apart", files.ask_new_study)
        add("open_study", "Open a study…", "Ctrl+Shift+N", "Open a study file", files.ask_study)
        recent = menu.addMenu("Recent studies")
        recent.aboutToShow.connect(lambda: self._list_recent(recent))
        add("relocate", "Find moved photos…", "Ctrl+L", "Look in a folder for photos that were moved or renamed",
            self._on_study(self.upkeep.find_moved_photos), lambda: session.record)
        add("restore", "Restore a backup…", "Ctrl+Shift+B", "As a new study", self.upkeep.restore_backup)
        menu.addSeparator()
        add("table", "Attach a table…", "Ctrl+T", "Patient, eye, visit and scale, from CSV or xlsx",
            self._on_study(self.upkeep.attach_table), lambda: session.record)
        add("import", "Import label maps…", "Ctrl+I", "Turn other tools' maps into readings", self.exchange.import_maps)
        add("export", "Export…", "Ctrl+E", "Write the table of results, the label maps and the ground truth",
            self._on_study(self.exchange.export), lambda: session.record)
        add("report", "Save a PDF report…", "Ctrl+P", "One page on this photo",
            lambda: self.exchange.save_report(self.canvas.look), lambda: session.review)
        menu.addSeparator()
        add("quit", "Quit", "Ctrl+Q", "All work is saved already", self.window.close)

    def _edit(self, menu: QMenu) -> None:
        add, commands, session = partial(self.actions.add, menu), self.commands, self.session
        add("undo", "Undo", "Ctrl+Z", "Take back the last edit", session.undo,
            lambda: session.editable and session.review and session.review.next_undo).setAutoRepeat(True)
        add("redo", "Redo", "Ctrl+Shift+Z Ctrl+Y", "Make the undone edit again", session.redo,
            lambda: session.editable and session.review and session.review.next_redo).setAutoRepeat(True)
        menu.addSeparator()
        steering = Steering(session, self.attention)
        add("exclude_vessel", "Exclude or include the picked vessel", "Shift+E", "Leave it out of the AVR, or not",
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
                partial(self._shows_side, side), "side")
        menu.addSeparator()
        add("patient", "Patient, eye and note…", "F2", "Details of the selected photos",
            self._on_study(commands.edit_details), lambda: session.record)
        add("scale", "Scale…", "F4", "Show widths in micrometers",
            self._on_study(commands.set_scale), lambda: session.record)
        add("remove", "Remove from the study…", "Ctrl+Del", "Erase the selected photos' readings",
            self._on_study(commands.remove_photos), lambda: session.record)
        add("remove_patient", "Remove the patient…", "Ctrl+Shift+Del", "Erase all that is stored of this patient",
            self._on_study(commands.remove_patient), lambda: session.entry and session.entry.patient)

    def _tools(self, menu: QMenu) -> None:
        add, canvas, session = partial(self.actions.add, menu), self.canvas, self.session
        # Whoever chooses from this menu is not pointing at the vessel that lies under it.
        menu.aboutToShow.connect(canvas.forget_pointer)
        add("swap", "Swap", "S", "Click a segment to swap artery and vein", partial(canvas.use, LabelTool(None)),
            lambda: session.record, group="tool")
        for name, text, key, label in _LABEL_TOOLS:
            add(name, text, key, f"Click a segment to mark it {label}, or point at it and press the key",
                partial(self._label, label), lambda: session.record, group="tool")
        menu.addSeparator()
        for name, text, key, tool in (
            ("mend", "Mend", "Shift+Q", MendTool(self.pen.pen)),
            ("trace", "Trace", "P", TraceTool(self.pen.pen)),
            ("brush", "Brush", "G", BrushTool(self.pen.pen)),
            ("eraser", "Eraser", "Shift+G", EraserTool(self.pen.pen)),
            ("crossing", "Crossing", "Shift+X", CrossingTool(self.pen.pen)),
            ("split", "Split", "K", SplitTool()),
            ("edges", "Edges", "Shift+W", EdgesTool(self.edges)),
            ("junction", "Cut or join", "J", JunctionTool()),
            ("disc", "Disc", "D", DiscTool()),
            ("fovea", "Fovea", "Shift+F", FoveaTool()),
            ("measure", "Measure", "E", MeasureTool()),
        ):
            add(name, text, key, tool.hint, partial(canvas.use, tool), lambda: session.record, group="tool")
        menu.addSeparator()
        add("ink", "Next ink", "Q", "The label that is drawn, or that the eraser takes", self.pen.next_ink)
        add("larger", "Larger brush, or wider edges", "]", "One step", partial(self._grow, 1)).setAutoRepeat(True)
        add("smaller", "Smaller brush, or narrower edges", "[", "One step", partial(self._grow, -1)).setAutoRepeat(True)
        menu.addSeparator()
        for name, text, key, scope in (
            ("swap_branches", "Swap a segment and its branches", "B", Qt.KeyboardModifier.ShiftModifier),
            ("swap_tree", "Swap a whole tree", "T", Qt.KeyboardModifier.ControlModifier),
        ):
            add(name, text, key, "Point at a segment and press the key",
                partial(canvas.act_at_pointer, LabelTool(None, scope)), lambda: session.editable)

    def _view(self, menu: QMenu) -> None:
        add, canvas = partial(self.actions.add, menu), self.canvas

        def choice(setting: str, value: View | Style, key: str, tip: str) -> None:
            add(f"{setting}_{value.name.lower()}", value, key, tip, partial(canvas.change_look, **{setting: value}),
                checked=lambda: getattr(canvas.look, setting) is value, group=setting)

        def switch(setting: str, text: str, key: str, tip: str) -> None:
            add(setting, text, key, tip, lambda: canvas.change_look(**{setting: not getattr(canvas.look, setting)}),
                checked=lambda: getattr(canvas.look, setting))

        for view in View:
            choice("view", view, view.key, f"Show the photo as: {view.lower()}")
        menu.addSeparator()
        for style, key in zip(Style, "IOL", strict=True):
            choice("style", style, key, f"Draw the labels as: {style.lower()}")
        menu.addSeparator()
        switch("color_blind", "Color-blind-safe colors", "Ctrl+B", "Yellow arteries and blue veins")
        switch("measures", "Disc, fovea, zone and cross-sections", "Z", "Show what the AVR rests on")
        add("suggestions", "Faint vessels that the map lacks", "Shift+Y", "Dotted. A click with Mend adds one",
            canvas.toggle_suggestions, checked=lambda: canvas.shows_suggestions)
        switch("side_by_side", "The plain photo beside it", "Shift+S", "Both zoom and pan together")
        switch("coverage", "Veil what I have not seen up close", "Shift+C", "Zoom in and pan to lift the veil")
        switch("hidden", "Hide the overlay (or hold Space)", "H", "See the bare photo")
        menu.addSeparator()
        add("zoom_in", "Zoom in", "+ =", "Or turn the wheel", lambda: canvas.zoom(1.4)).setAutoRepeat(True)
        add("zoom_out", "Zoom out", "-", "Or turn the wheel", lambda: canvas.zoom(1 / 1.4)).setAutoRepeat(True)
        add("fit", "Fit", "0", "Show the whole photo. Drag with the right button to pan", canvas.fit)
        add("survey", "Zoom to the zone", "Shift+Z", "Check all cross-sections at a glance", self.attention.survey,
            lambda: self.session.review and self.session.review.vessels.disc)

    def _review(self, menu: QMenu) -> None:
        add, session, attention = partial(self.actions.add, menu), self.session, self.attention
        add("check_next", "Check next", "N", "Go to what is most likely to move the AVR", attention.ask_next,
            lambda: session.editable and session.review and not session.review.unassisted)
        add("confirm", "Answer: yes", "C Y", "Give the first answer", lambda: attention.give(attention.answers[0]),
            lambda: attention.question)
        add("flip", "Answer: no", "F", "Give the second answer. Another label also goes to the vessel's branches",
            lambda: attention.give(attention.answers[1]), lambda: attention.question)
        for name, text, keys, tip, reply in _REPLIES:
            add(name, text, keys, tip, partial(self._reply, reply), partial(attention.offered, reply))
        add("dismiss", "Stop checking", "Esc", "Drop the question, picked vessel, gesture or message", self._dismiss)
        add("whole_map", "Walk over the whole map", "W", "Doubtful labels, loose ends and faint vessels, one by one",
            lambda: attention.set_whole_map(not attention.whole_map), checked=lambda: attention.whole_map)
        add("zone_c", "Measure in the wider zone C", "Ctrl+K", "0.5 to 2 disc diameters from the disc's margin",
            lambda: session.set_zone(Zone.B if self._zone() is Zone.C else Zone.C), lambda: session.review,
            checked=lambda: self._zone() is Zone.C)
        menu.addSeparator()
        add("checked", "Checked, next", "Return Enter", "You have looked at what the AVR rests on",
            self.finishing.check, lambda: session.review)
        add("accept", "Accept whole map, next", "M", "You vouch for every label: all of it becomes ground truth",
            self.finishing.accept, lambda: session.review)
        add("ungradable", "Ungradable, next…", "Shift+U", "With a reason", self.finishing.mark_ungradable,
            lambda: session.editable)
        add("overrule", "Measure it anyway", "Shift+M", "You find this photo gradable after all",
            lambda: session.apply(Overrule()),
            lambda: session.editable and session.review and session.review.vessels.flaw)
        add("reopen", "Reopen", "R", "Change a finished reading", session.reopen,
            lambda: session.review and not session.editable)
        menu.addSeparator()
        add("visits", "Compare this patient's visits…", "F3", "How the same vessels have changed",
            self._on_study(lambda catalog: self.upkeep.show_patient(catalog, self.canvas.look)), lambda: session.record)
        add("next", "Next photo", "PgDown .", "Without finishing this one", lambda: session.step(1))
        add("previous", "Previous photo", "PgUp ,", "Without finishing this one", lambda: session.step(-1))

    def _graders(self, menu: QMenu) -> None:
        add, team = partial(self.actions.add, menu, when=lambda: self.session.catalog), self.team
        add("grader", "Who is grading…", "Ctrl+G", "Change, add or rename a grader", self._on_study(team.change_grader))
        add("delete_grader", "Delete a grader…", "Ctrl+Alt+G", "One who has no readings",
            self._on_study(team.delete_grader))
        add("rules", "Grading round…", "Ctrl+Shift+G", "The model, assistance, repeats and readings per photo",
            self._on_study(team.change_rules))
        add("progress", "Progress…", "Shift+F8", "Each photo by grader, with time, edits, notes and conflicts",
            self._on_study(lambda catalog: team.show_progress(catalog, self.canvas.look)))
        menu.addSeparator()
        add("packet", "Export a packet…", "F5", "Photos for a grader's own computer",
            self._on_study(team.export_packet))
        add("merge", "Merge a returned packet…", "F6", "Bring a grader's readings in",
            self._on_study(team.merge_packet))
        menu.addSeparator()
        add("adjudicate", "Adjudicate…", "F7", "Settle where readings differ",
            self._on_study(lambda catalog: team.adjudicate(catalog, self.canvas.look)))
        add("agreement", "Agreement…", "F8", "Between graders, within one, and with the model",
            self._on_study(team.show_agreement))

    def _model(self, menu: QMenu) -> None:
        add, session = partial(self.actions.add, menu), self.session

        def uses(method: str) -> bool:
            return session.catalog is not None and session.catalog.proposer.method == method

        models = self.models
        add("retrain", "Retrain", "Ctrl+R", "Refit the ensemble to your readings, in seconds",
            self._on_study(models.retrain), lambda: models.idle)
        add("adapt", "Adapt to this camera…", "Ctrl+Shift+R", "Fine-tune the network on your readings, in minutes",
            self._on_study(models.adapt), lambda: models.idle)
        add("retraining", "Retraining settings…", "Ctrl+Alt+R", "The kind of ensemble, and retraining by itself",
            self._on_study(models.edit_settings), lambda: session.catalog)
        menu.addSeparator()
        add("models", "Models…", "F9", "Verdicts, preview, export, and switching back",
            self._on_study(lambda catalog: models.show_history(catalog, self.canvas.look)), lambda: session.catalog)
        add("import_model", "Import a model…", "Shift+F9", "Use a model file from another study",
            self._on_study(models.import_model), lambda: models.idle)
        menu.addSection("Find vessels with")
        for number, (method, text) in enumerate(_METHODS.items(), 1):
            add(method, text, f"Ctrl+Alt+{number}", "For the photos that have no reading yet",
                self._on_study(partial(models.use_method, method=method)),
                lambda: session.catalog and not session.catalog.rules.in_round, partial(uses, method), "method")

    def _help(self, menu: QMenu) -> None:
        add = partial(self.actions.add, menu)
        add("keys", "Keys", "F1 ?", "Every key on one sheet", partial(show_keys, self.window))
        add("guide", "Take the guide", "Ctrl+F1", "Two minutes on the sample photo", self.start_guide)
        add("about", "About AV Viewer", "Shift+F1", "Version and credits", partial(dialogs.show_about, self.window))
    # fmt: on

    def _toolbar(self, view: QMenu) -> QToolBar:
        toolbar = QToolBar("Tools", movable=False)
        toolbar.toggleViewAction().setVisible(False)
        labels = ["swap", *(name for name, *_ in _LABEL_TOOLS)]
        drawing = ["mend", "trace", "brush", "eraser", "split", "edges"]
        for names in (["open_photos", "undo", "redo"], labels, drawing, ["junction", "disc", "fovea", "measure"]):
            toolbar.addActions([self.actions[name] for name in names])
            toolbar.addSeparator()
        button = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        button.setText("View ▾")
        button.setMenu(view)
        toolbar.addWidget(button)
        toolbar.addSeparator()
        toolbar.addActions([self.actions["retrain"], self.actions["export"]])
        return toolbar

    def _on_study(self, command: Callable[[Catalog], None]) -> Callable[[], None]:
        """Hands a command the study that is open when it is chosen."""
        return lambda: command(self.session.catalog) if self.session.catalog else None

    def _label(self, label: Label) -> None:
        self.canvas.use(tool := LabelTool(label))
        self.canvas.act_at_pointer(tool)

    def _grow(self, direction: int) -> None:
        if self.edges.active:
            self.edges.step(direction)
        else:
            self.pen.grow(direction)

    def _reply(self, kind: Reply) -> None:
        self.attention.give(self.attention.offered(kind))

    def _dismiss(self) -> None:
        self.canvas.cancel_gesture()
        self.attention.clear()

    def _shows_side(self, side: Side | None) -> bool:
        return self.session.review is not None and self.session.review.vessels.side is side

    def _zone(self) -> Zone:
        return self.session.catalog.study.settings.zone if self.session.catalog else Zone.B

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in self.files.recent():
            open_it = partial(self.actions.guarded, partial(self.files.open_study, path))
            menu.addAction(str(path).replace("&", "&&")).triggered.connect(lambda _=False, run=open_it: run())
        if menu.isEmpty():
            menu.addAction("None yet").setEnabled(False)
