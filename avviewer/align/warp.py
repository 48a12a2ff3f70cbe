"""From the pixels of one photo to those of another."""

from dataclasses import dataclass

import numpy as np

from avviewer.vessels.arrays import Floats

_BENDING_COST = 0.3  # points' worth of error for a unit of a quadratic term; it tames a warp where no vessel holds it
_STRETCHING_COST = 0.01  # the same for a step away from the last linear terms


@dataclass(frozen=True, eq=False)
class Warp:
    """A quadratic polynomial, which is enough for a sphere that is seen from two directions."""

    origin: Floats
    reach_px: float  # points are taken from `origin`, in this unit
    terms: Floats  # (6, 2): of 1, x, y, x², xy and y²

    @classmethod
    def similar(cls, origin: Floats, reach_px: float, to: Floats, turn: float, scale: float) -> "Warp":
        """Takes `origin` to `to`, and turns by `turn` radians and magnifies around it."""
        cos, sin = scale * reach_px * np.cos(turn), scale * reach_px * np.sin(turn)
        return cls(origin, reach_px, np.array([to, (cos, sin), (-sin, cos), (0, 0), (0, 0), (0, 0)]))

    def __call__(self, points: Floats) -> Floats:
        return self._powers(points) @ self.terms

    def jacobians(self, points: Floats) -> Floats:
        """(points, 2, 2): where a step of one pixel along x, and along y, leads."""
        x, y = ((points - self.origin) / self.reach_px).T[..., None]
        _, by_x, by_y, by_xx, by_xy, by_yy = self.terms
        return np.stack([by_x + 2 * x * by_xx + y * by_xy, by_y + x * by_xy + 2 * y * by_yy], 1) / self.reach_px

    def across(self, points: Floats, normals: Floats) -> tuple[Floats, Floats]:
        """The normals of vessels once they are warped, and the factors by which their widths grow."""
        jacobians = self.jacobians(points)
        along = normals[:, 1:] * jacobians[:, 0] - normals[:, :1] * jacobians[:, 1]
        lengths = np.maximum(np.hypot(*along.T), 1e-9)
        areas = jacobians[:, 0, 0] * jacobians[:, 1, 1] - jacobians[:, 0, 1] * jacobians[:, 1, 0]
        return along[:, ::-1] * (-1, 1) / lengths[:, None], areas / lengths

    def refitted(self, points: Floats, goals: Floats, normals: Floats, weights: Floats, bends: bool) -> "Warp":
        """Bring each point onto the line through its goal. It may slide along that line."""
        count = 6 if bends else 3
        design = (self._powers(points)[:, :count, None] * normals[:, None]).reshape(len(points), -1)
        errors = ((goals - self(points)) * normals).sum(1)
        costs = np.repeat([_STRETCHING_COST] * 3 + [_BENDING_COST] * 3, 2)[: 2 * count]
        pull = -costs * np.append(np.zeros(6), self.terms[3:count])
        step = np.linalg.solve(design.T * weights @ design + np.diag(costs), design.T * weights @ errors + pull)
        return Warp(self.origin, self.reach_px, self.terms + np.pad(step.reshape(-1, 2), ((0, 6 - count), (0, 0))))

    def back(self, points: Floats) -> Floats:
        """The points that lead to these, by Newton's method."""
        found = self.origin + (points - self.terms[0]) @ np.linalg.inv(self.terms[1:3]) * self.reach_px
        for _ in range(3):
            (xx, xy), (yx, yy) = self.jacobians(found).transpose(1, 2, 0)
            (right, down), areas = (points - self(found)).T, np.maximum(xx * yy - xy * yx, 1e-9)
            found = found + np.column_stack([right * yy - down * yx, down * xx - right * xy]) / areas[:, None]
        return found

    def _powers(self, points: Floats) -> Floats:
        x, y = ((points - self.origin) / self.reach_px).T
        return np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y])
