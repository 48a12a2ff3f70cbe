"""The caliper: measure a distance, and keep it on the photo."""

import numpy as np
from PySide6.QtGui import QPainter

from avviewer.editing.marking import ToggleCaliper
from avviewer.gui.state.session import Session
from avviewer.gui.tools.tool import Gesture, Tool
from avviewer.gui.widgets.keys import key_name
from avviewer.gui.widgets.painting.calipers import draw_caliper
from avviewer.vessels.arrays import Floats
from avviewer.vessels.signs import Caliper


class RulerTool(Tool):
    hint = f"Drag between two points, or click both · {key_name('Return')}: keep it · click its end: remove it"
    needs_only_the_photo = repeats = True
    edits = False  # so it serves on a finished photo too

    def __init__(self, session: Session) -> None:
        self._session = session
        self.reset()

    def reset(self) -> None:
        self._ends: list[Floats] = []

    @property
    def unfinished(self) -> bool:
        return len(self._ends) == 1

    def take_back(self) -> None:
        self.reset()

    @property
    def takes_enter(self) -> bool:
        return bool(self._ends) and self._session.editable

    def release(self, gesture: Gesture) -> ToggleCaliper | None:
        if not (gesture.is_drag or self.unfinished) and self._session.editable:
            for kept in gesture.vessels.signs.calipers:
                if np.hypot(*(np.reshape(kept, (2, 2)) - gesture.path[0]).T).min() <= gesture.tolerance_px:
                    self.reset()
                    return ToggleCaliper(kept)
        self._ends = self._shown(gesture) if gesture.is_drag or self.unfinished else [gesture.path[0]]
        return None

    def finish(self, gesture: Gesture) -> ToggleCaliper | None:
        if len(self._ends) < 2:
            return None
        caliper = Caliper(*np.ravel(self._ends).tolist())
        self.reset()
        return ToggleCaliper(caliper)

    def preview(self, painter: QPainter, gesture: Gesture) -> None:
        if ends := self._shown(gesture):
            keep = f" · {key_name('Return')} keeps it" if len(self._ends) == 2 and self.takes_enter else ""
            draw_caliper(painter, gesture.viewport, np.array(ends), self.reading(gesture) + keep)

    def reading(self, gesture: Gesture) -> str:
        start, end = self._shown(gesture)
        length_px, disc = float(np.hypot(*(end - start))), gesture.vessels.disc
        in_discs = f" · {length_px / disc.diameter:.2f} disc diameters" if disc else ""
        return self._session.scale.describe(length_px, disc) + in_discs

    def _shown(self, gesture: Gesture) -> list[Floats]:
        if gesture.is_drag:
            return [gesture.path[0], gesture.path[-1]]
        return [*self._ends, gesture.path[-1]] if self.unfinished else self._ends
