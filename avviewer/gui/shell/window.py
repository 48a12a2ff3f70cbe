"""The main window: it lays the parts out and connects them."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QSize, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QHBoxLayout, QMainWindow, QSplitter, QStackedWidget, QWidget

from avviewer.editing.zone.answers import Reply
from avviewer.gui.canvas.canvas import Canvas
from avviewer.gui.canvas.vessel_menu import VesselMenu
from avviewer.gui.canvas.view import PhotoView
from avviewer.gui.cohort.worklist import Worklist
from avviewer.gui.commands.exchange import ExchangeCommands
from avviewer.gui.commands.files import Files
from avviewer.gui.commands.finishing import Finishing
from avviewer.gui.commands.learning import ModelCommands
from avviewer.gui.commands.references import ReferenceCommands
from avviewer.gui.commands.study import StudyCommands
from avviewer.gui.commands.team import TeamCommands
from avviewer.gui.commands.upkeep import UpkeepCommands
from avviewer.gui.commands.visits import VisitCommands
from avviewer.gui.review.panel import Panel
from avviewer.gui.shell.banner import Banner
from avviewer.gui.shell.guide import Tutorial
from avviewer.gui.shell.menus.bar import build_menus
from avviewer.gui.shell.menus.parts import Parts
from avviewer.gui.shell.status_bar import StatusBar
from avviewer.gui.shell.toolbar import Toolbar, Workspace
from avviewer.gui.shell.welcome import Welcome
from avviewer.gui.state.attention import Attention
from avviewer.gui.state.edges import EdgeControl
from avviewer.gui.state.messages import Messages
from avviewer.gui.state.preferences import Preferences, WindowLayout
from avviewer.gui.state.session import Session
from avviewer.gui.tools.stroke_bar import StrokeBar
from avviewer.gui.tools.tool import NoTool
from avviewer.gui.widgets.actions import Actions
from avviewer.gui.widgets.plot_library import import_in_background
from avviewer.gui.widgets.typing_guard import TypingGuard
from avviewer.measure.calibers.check_next import Question

_PLOTS_AFTER_MS = 100  # by then the first photo has been drawn
_POINTING_TOOLS = {Reply.MEASURE_HERE: "measure", Reply.MOVE_DISC: "disc", Reply.SEPARATE: "pen", Reply.DRAW_ON: "pen"}

_NOT_WHILE_TYPING = ("checked", "accept", "reopen", "confirm", "flip", "swap_branches", "swap_tree")


class Window(QMainWindow):
    def __init__(self, home: Path) -> None:
        """`home` is the folder for the default study and the preferences."""
        super().__init__()
        self._preferences = Preferences(home / "settings.ini")
        self._pages = QStackedWidget()
        self.messages = messages = Messages(self)
        self.session = session = Session(self, messages)
        self.attention = Attention(session, messages)
        self.canvas = Canvas(session, self.attention)
        self.guide = Tutorial(self.canvas, session, self.attention)
        self.worklist = Worklist(session)
        self.status = StatusBar(session)
        self._photos = QWidget()
        self.banner = Banner(self._pages, self._photos)
        self.files = Files(self, session, messages, home, self._preferences)
        self.commands = Actions(self, messages.fail)
        self.plain = PhotoView(session)
        self.strokes = StrokeBar()
        self.edges = EdgeControl(session, messages)
        self._visits = VisitCommands(self, session, self.files)
        commands = (
            Finishing(self, session, self.attention),
            StudyCommands(session, messages, self.worklist),
            ExchangeCommands(self, session, messages, self.files),
            TeamCommands(self, session, messages, self.files),
            ModelCommands(self, session, messages, self.files, lambda: self.canvas.look),
            UpkeepCommands(self, session, messages, self.files),
            self._visits,
            ReferenceCommands(session, messages, self.worklist, self.files),
        )
        parts = Parts(
            self,
            self.commands,
            session,
            self.attention,
            self.canvas,
            self.files,
            *commands,
            self.strokes,
            self.edges,
            self.start_guide,
        )
        self.toolbar = Toolbar(self.commands, build_menus(parts))
        guard = TypingGuard(self, (self.commands[name] for name in _NOT_WHILE_TYPING), messages.tell)
        self.canvas.may_answer = guard.allows_answer
        self.panel = Panel(session, self.attention, self.canvas, self.strokes, self.edges, self.commands)
        self.vessel_menu = VesselMenu(self.canvas, self.attention, self.commands)
        self.welcome = Welcome(self.commands)
        self._lay_out()
        self._connect()
        self._recall_layout()
        self.welcome.offer(next(iter(self.files.recent()), None))
        self._on_look()

    def open(self, paths: Sequence[Path]) -> None:
        self.commands.guarded(lambda: self.files.open(paths))

    def greet(self) -> None:
        """On the very first start, go straight to the guide."""
        if self._preferences.first_start:
            self.commands.guarded(self.start_guide)

    def start_guide(self) -> None:
        self.files.open_sample()
        self.guide.go_to(0)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.open([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        self.attention.set_whole_map(False)  # the window opens in Review, with that job's look
        self._preferences.save_layout(WindowLayout(self.saveGeometry(), self._workspace.saveState(), self.canvas.look))
        # Background work stops at its next step, which the user need not watch.
        self.hide()
        self.session.close()

    def _lay_out(self) -> None:
        self._workspace = QSplitter(childrenCollapsible=False)
        row = QHBoxLayout(self._photos)
        row.setContentsMargins(0, 0, 0, 0)
        for view in (self.plain, self.canvas):
            row.addWidget(view, 1)
        self.strokes.hide()
        for widget in (self.worklist, self._photos, self.panel):
            self._workspace.addWidget(widget)
        self._workspace.setStretchFactor(1, 1)
        self._workspace.setSizes([245, 830, 290])
        self.panel.setMinimumWidth(285)
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self._workspace)
        self.setCentralWidget(self._pages)
        self.addToolBar(self.toolbar)
        self.setStatusBar(self.status)
        self.setAcceptDrops(True)
        self.worklist.list.addActions(
            [self.commands[name] for name in ("visits", "patient", "scale", "remove", "remove_patient")]
        )

    def _recall_layout(self) -> None:
        # The margin leaves room for the title bar on a small screen.
        self.resize(QSize(1366, 768).boundedTo(self.screen().availableSize() - QSize(0, 40)))
        if layout := self._preferences.layout():
            self.restoreGeometry(layout.geometry)
            self._workspace.restoreState(layout.columns)
            self.canvas.change_look(**vars(layout.look))

    def _connect(self) -> None:
        session = self.session
        self.messages.sent.connect(self.banner.show_message)
        session.catalog_changed.connect(self._on_catalog)
        session.loaded.connect(lambda: QTimer.singleShot(_PLOTS_AFTER_MS, self, import_in_background))
        for signal in (session.photo_changed, session.loaded, session.edited, self.attention.changed):
            signal.connect(self._refresh)
        self.attention.pointing_wanted.connect(self._point_for)
        self.toolbar.jobs.currentChanged.connect(
            lambda: self.attention.set_whole_map(self.toolbar.job is Workspace.DRAW)
        )
        self.attention.changed.connect(lambda: self.toolbar.go_to(Workspace.DRAW) if self.attention.whole_map else None)
        # The photo moves under a resting pointer, whose outline would then hide what is being asked about.
        self.attention.look_at.connect(self.canvas.forget_pointer)
        self.canvas.look_changed.connect(self._on_look)
        self.canvas.link(self.plain)
        self.canvas.tool_changed.connect(self.strokes.setVisible)
        self.canvas.tool_chosen.connect(self.strokes.show_for)
        self.toolbar.tools_hidden.connect(lambda: self.canvas.use(NoTool()))
        self.canvas.tool_chosen.connect(self._refresh)
        self.strokes.changed.connect(self.canvas.update)
        self.commands["edges"].toggled.connect(self.edges.set_active)
        self.edges.tried.connect(self.canvas.redraw)
        self.edges.changed.connect(self.canvas.update)
        self.canvas.pointed.connect(self.status.pointed.setText)
        self.commands["dismiss"].triggered.connect(self.banner.dismiss)
        self.worklist.chosen.connect(self.canvas.setFocus)
        self._visits.photo_opened.connect(lambda: self.toolbar.show_button("swap"))
        self._visits.report_wanted.connect(self.commands["report"].trigger)
        self.welcome.continued.connect(lambda path: self.open([path]))

    def _point_for(self, reply: Reply, question: Question) -> None:
        self.commands[_POINTING_TOOLS[reply]].trigger()
        if reply is Reply.SEPARATE:
            self.canvas.draw_as(question.label.opposite)
        elif reply is Reply.DRAW_ON and question.place is not None:
            self.canvas.begin_at(question.place)
            self.canvas.draw_as(question.label)

    def _on_look(self) -> None:
        look = self.canvas.look
        self.toolbar.show_colors(look)
        self.plain.setVisible(look.side_by_side)
        self.plain.change_look(view=look.view, tone=look.tone, hidden=True)
        self._refresh()

    def _on_catalog(self) -> None:
        if catalog := self.session.catalog:
            catalog.reloaded.connect(self._refresh)
            catalog.jobs.changed.connect(self._refresh)
        self.welcome.offer(None)
        self.banner.clear()
        self._refresh()

    def _refresh(self) -> None:
        catalog, entry = self.session.catalog, self.session.entry
        names = [entry.name] if entry else []
        self.setWindowTitle(" – ".join([*names, *([catalog.study.path.stem] if catalog else []), "AV Viewer"]))
        working = bool(catalog and catalog.entries)
        self.toolbar.setVisible(working)
        if self._pages.currentIndex() != working:
            self._pages.setCurrentIndex(working)
            self.banner.raise_()
            self.canvas.setFocus()
        self.commands.refresh()
