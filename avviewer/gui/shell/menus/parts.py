"""What the commands of the menus act on."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtWidgets import QMainWindow

from avviewer.gui.canvas.canvas import Canvas
from avviewer.gui.commands.exchange import ExchangeCommands
from avviewer.gui.commands.files import Files
from avviewer.gui.commands.finishing import Finishing
from avviewer.gui.commands.learning import ModelCommands
from avviewer.gui.commands.references import ReferenceCommands
from avviewer.gui.commands.study import StudyCommands
from avviewer.gui.commands.team import TeamCommands
from avviewer.gui.commands.upkeep import UpkeepCommands
from avviewer.gui.commands.visits import VisitCommands
from avviewer.gui.state.attention import Attention
from avviewer.gui.state.catalog import Catalog
from avviewer.gui.state.edges import EdgeControl
from avviewer.gui.state.session import Session
from avviewer.gui.tools.stroke_bar import StrokeBar
from avviewer.gui.widgets.actions import Actions


@dataclass(frozen=True)
class Parts:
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
    visits: VisitCommands
    references: ReferenceCommands
    strokes: StrokeBar
    edges: EdgeControl
    start_guide: Callable[[], None]

    def on_study(self, command: Callable[[Catalog], None]) -> Callable[[], None]:
        """Hands a command the study that is open when it is chosen."""
        return lambda: command(self.session.catalog) if self.session.catalog else None
