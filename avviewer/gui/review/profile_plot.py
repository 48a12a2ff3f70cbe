"""The intensity profile across the picked vessel, with walls that can be dragged. Importing this loads pyqtgraph."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal

from avviewer.gui.widgets import theme
from avviewer.gui.widgets.plot import Plot
from avviewer.measure.calibers.profile import Profile

_GRIP = 10  # screen units
_SLIP = 2  # screen units that a hand may move and still mean a click


class ProfilePlot(Plot):
    edited = Signal(object)

    def __init__(self) -> None:
        super().__init__("Intensity profile", "", "", self._describe_place, compact=True)
        self._profile: Profile | None = None
        self._per_px, self._unit = 1.0, "px"
        self._drawn: object = None
        self._held: int | None = None  # the wall that is being dragged
        self._pressed_x = 0.0
        self.setFixedHeight(7 * self.fontMetrics().height())
        self._between = pg.LinearRegionItem(brush=(255, 255, 255, 22), pen=self.pen(theme.WARNING, 2))
        self._between.setMovable(False)
        self.item.addItem(self._between)
        self._curve = pg.PlotCurveItem(pen=self.pen(theme.GOOD, 1.5), antialias=True)
        self.item.addItem(self._curve)
        self.pressed.connect(self._take_wall)
        self.dragged.connect(self._drag_wall)
        self.released.connect(self._drop_wall)
        self.hovered.connect(self._point)

    def show_profile(self, profile: Profile, um_per_px: float | None, estimated: bool) -> None:
        self._profile, self._held = profile, None
        self._per_px, self._unit = (um_per_px, "≈ µm" if estimated else "µm") if um_per_px else (1.0, "px")
        self._draw_walls(profile.walls_px)
        offsets = profile.offsets_px * self._per_px
        if (drawn := (offsets.tobytes(), profile.green.tobytes(), self._unit)) != self._drawn:
            self._drawn = drawn
            self.set_titles(f"Across it ({self._unit}) · drag a yellow wall", "Green level")
            self._curve.setData(offsets, profile.green)
            low, high = np.floor(profile.green.min() - 0.5), np.ceil(profile.green.max() + 0.5)
            self.item.setXRange(offsets[0], offsets[-1], padding=0)
            self.item.setYRange(low, high, padding=0.12)
            self.item.getAxis("left").setTicks([[(level, f"{level:.0f}") for level in (low, high)]])

    def wall_x(self, wall: int) -> int:
        """Where it is on the screen."""
        assert self._profile is not None
        return self.position_of(self._profile.walls_px[wall] * self._per_px, 0).x()

    def _draw_walls(self, walls_px: tuple[float, float]) -> None:
        region = tuple(sorted(each * self._per_px for each in walls_px))
        if region != tuple(self._between.getRegion()):
            self._between.setRegion(region)

    def _offset_px(self, at: QPointF) -> float:
        assert self._profile is not None
        return float(np.clip(at.x() / self._per_px, *self._profile.offsets_px[[0, -1]]))

    def _screen_x(self, at: QPointF) -> int:
        return self.position_of(at.x(), 0).x()

    def _wall_at(self, at: QPointF) -> int | None:
        distances = [abs(self.wall_x(wall) - self._screen_x(at)) for wall in (0, 1)] if self._profile else [_GRIP]
        return int(np.argmin(distances)) if min(distances) < _GRIP else None

    def _point(self, at: QPointF) -> None:
        shape = Qt.CursorShape.ArrowCursor if self._wall_at(at) is None else Qt.CursorShape.SizeHorCursor
        self.view.viewport().setCursor(shape)

    def _take_wall(self, at: QPointF) -> None:
        self._held, self._pressed_x = self._wall_at(at), self._screen_x(at)

    def _drag_wall(self, at: QPointF) -> None:
        if self._profile and self._held is not None:
            self._draw_walls((self._offset_px(at), self._profile.walls_px[1 - self._held]))

    def _drop_wall(self, at: QPointF) -> None:
        wall, self._held = self._held, None
        if self._profile and wall is not None:
            self._draw_walls(self._profile.walls_px)  # an edit that is refused leaves them there
            if abs(self._screen_x(at) - self._pressed_x) > _SLIP:
                self.edited.emit(self._profile.moving(wall, self._offset_px(at)))

    def _describe_place(self, at: QPointF) -> str:
        if self._profile is None:
            return ""
        if self._held is not None or self._wall_at(at) is not None:
            left, right = self._between.getRegion()
            return f"Width {self._length(right - left)}"
        offset = self._offset_px(at)
        level = np.interp(offset, self._profile.offsets_px, self._profile.green)
        return f"{level:.0f} at {self._length(offset * self._per_px)}".replace("-", "−")

    def _length(self, length: float) -> str:
        if self._unit == "px":
            return f"{length:.1f} px"
        return f"{'' if self._unit == 'µm' else '≈'}{length:.0f} µm"
