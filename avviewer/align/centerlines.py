"""All centerline points of a map in one list."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.spatial import KDTree

from avviewer.photo.field import Field
from avviewer.vessels.arrays import Floats, Ints, Mask
from avviewer.vessels.segment import Label
from avviewer.vessels.vessel_map import VesselMap

_DISCS_IN_A_FIELD = 6.5  # of 45°; a stand-in for the scale of a photo without a disc
_PARALLEL = 0.85  # the least cosine between two directions of one vessel
_CANDIDATES = 3  # nearest points, among which a parallel one is looked for


@dataclass(frozen=True, eq=False)
class Centerlines:
    points: Floats  # (points, 2) in the photo
    normals: Floats
    widths_px: Floats  # as drawn
    segments: Ints  # the id of each point's segment
    at: Ints  # and its index in that segment's centerline
    outline: Floats  # of the field
    center: Floats | None  # of the disc
    unit_px: float  # about a disc diameter

    @classmethod
    def of(cls, vessels: VesselMap) -> "Centerlines | None":
        """None for a map without vessels."""
        segments = [each for each in vessels.segments.values() if each.label is not Label.NOT_VESSEL]
        if not segments:
            return None
        shapes, disc = [each.shape for each in segments], vessels.disc
        return cls(
            np.concatenate([shape.centerline for shape in shapes]).astype(float),
            np.concatenate([shape.normals for shape in shapes]).astype(float),
            np.concatenate([np.full(len(shape.widths), shape.width) for shape in shapes]),
            np.repeat([each.id for each in segments], [len(shape.widths) for shape in shapes]),
            np.concatenate([np.arange(len(shape.widths)) for shape in shapes]),
            vessels.field_outline.astype(float),
            np.array([disc.x, disc.y]) if disc else None,
            disc.diameter if disc else Field(vessels.field_outline.astype(np.float32)).diameter / _DISCS_IN_A_FIELD,
        )

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.points, balanced_tree=False)

    @cached_property
    def spacing_px(self) -> float:
        return float(np.median(np.hypot(*np.diff(self.points, axis=0).T)))

    def nearest_parallel(self, points: Floats, normals: Floats, reach_px: float) -> tuple[Ints, Mask]:
        """For each point, the nearest of these on a vessel that runs the same way, and whether one is in reach."""
        within = float(np.hypot(reach_px, self.spacing_px / 2))
        distances, near = self._tree.query(points, _CANDIDATES, distance_upper_bound=within)
        near = np.minimum(near, len(self.points) - 1)
        fits = np.isfinite(distances) & (np.abs((self.normals[near] * normals[:, None]).sum(2)) > _PARALLEL)
        return near[np.arange(len(near)), fits.argmax(1)], fits.any(1)

    def in_view(self, points: Floats) -> Mask:
        corner, scale = self.outline.min(0), 255 / np.ptp(self.outline, axis=0).max()
        field = cv2.fillConvexPoly(np.zeros((258, 258), np.uint8), np.int32((self.outline - corner) * scale + 1.5), 1)
        x, y = np.clip((points - corner) * scale + 1.5, 0, 257).astype(int).T
        return field[y, x] > 0
