"""Which part of the photo is on the screen."""

from dataclasses import dataclass, replace

import numpy as np

from avviewer.vessels.arrays import Floats

_MOST_ZOOM = 32


@dataclass(frozen=True)
class Viewport:
    """Photo coordinates are those of pixel centers; screen coordinates are the widget's."""

    width: int
    height: int
    ratio: float = 1.0  # device pixels to one screen unit
    x: float = 0.0  # the point of the photo in the middle
    y: float = 0.0
    zoom: float = 1.0  # screen units to one photo pixel

    @property
    def device_size(self) -> tuple[int, int]:
        return max(round(self.width * self.ratio), 1), max(round(self.height * self.ratio), 1)

    def to_screen(self, points: Floats) -> Floats:
        return (points - (self.x, self.y)) * self.zoom + (self.width / 2, self.height / 2)

    def to_photo(self, points: Floats) -> Floats:
        return (points - (self.width / 2, self.height / 2)) / self.zoom + (self.x, self.y)

    def matrix(self, shrink: float = 1) -> Floats:
        """Maps pixels of the photo, reduced `shrink` times, to device pixels."""
        x, y = self.to_screen(np.full(2, (shrink - 1) / 2)) * self.ratio - 0.5
        scale = self.zoom * self.ratio * shrink
        return np.array([[scale, 0, x], [0, scale, y]])

    def showing(self, points: Floats, margin: float = 0.0) -> "Viewport":
        low, high = points.min(0) - margin, points.max(0) + margin
        x, y = ((low + high) / 2).tolist()
        zoom = float(min(np.array([self.width, self.height]) / np.maximum(high - low, 1)))
        return replace(self, x=x, y=y, zoom=min(zoom, _MOST_ZOOM))

    def zoomed(self, factor: float, at: Floats, least: float) -> "Viewport":
        """The photo stays put under the screen point `at`."""
        zoomed = replace(self, zoom=float(np.clip(self.zoom * factor, least, _MOST_ZOOM)))
        return zoomed.panned(at - zoomed.to_screen(self.to_photo(at)))

    def panned(self, by: Floats) -> "Viewport":
        return replace(self, x=self.x - float(by[0]) / self.zoom, y=self.y - float(by[1]) / self.zoom)
