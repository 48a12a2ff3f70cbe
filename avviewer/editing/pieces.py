"""A map as the pieces that hang together where they lie, whatever the links of its trees say."""

from collections import defaultdict
from typing import NamedTuple

import cv2
import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from avviewer.editing.ends import End, SegmentPoints, as_xy, ends_of, grid_unit_px
from avviewer.vessels.segment import Label, Segment, SegmentId
from avviewer.vessels.vessel_map import VesselMap

_TOUCH_PX, _RIM_PX = 2, 12  # of the tracing grid
_AT_DISC = 0.75  # disc diameters from its center


class Piece(NamedTuple):
    """Segments of one label that touch."""

    segments: tuple[Segment, ...]
    loose_ends: tuple[End, ...]  # from which no vessel of its label goes on, away from the field's rim
    at_disc: bool
    at_rim: bool

    @property
    def label(self) -> Label:
        return self.segments[0].label

    @property
    def length_px(self) -> float:
        return sum(each.shape.length for each in self.segments)


class Pieces:
    def __init__(self, vessels: VesselMap) -> None:
        segments = [each for each in vessels.segments.values() if each.label is not Label.NOT_VESSEL]
        self.all: list[Piece] = []
        self.of: dict[SegmentId, Piece] = {}
        self.others_at: dict[End, list[Segment]] = {}  # the segments of other labels that an end touches
        if not segments:
            return
        self.lines, ends, unit_px = SegmentPoints(segments), ends_of(segments), grid_unit_px(vessels)
        touching, loose = DisjointSet(each.id for each in segments), defaultdict(list)
        outline, disc, at_rim = vessels.field_outline.astype(np.float32), vessels.disc, set()
        for end, met in zip(ends, self._met_by(ends, _TOUCH_PX * unit_px), strict=True):
            kin = [each for each in met if each.label is end.segment.label and each is not end.segment]
            for other in kin:
                touching.merge(end.segment.id, other.id)
            if kin:
                continue
            if cv2.pointPolygonTest(outline, (end.tip.real, end.tip.imag), True) < _RIM_PX * unit_px:
                at_rim.add(end.segment.id)
            else:
                loose[end.segment.id].append(end)
                self.others_at[end] = [each for each in met if each.label is not end.segment.label]
        near_disc = np.hypot(*(self.lines.points - (disc.x, disc.y)).T) < _AT_DISC * disc.diameter if disc else []
        at_disc = {segments[each].id for each in np.unique(self.lines.owners[near_disc])}
        for keys in map(sorted, touching.subsets()):
            members, free = tuple(vessels.segments[key] for key in keys), [end for key in keys for end in loose[key]]
            self.all.append(Piece(members, tuple(free), not at_disc.isdisjoint(keys), not at_rim.isdisjoint(keys)))
            self.of |= dict.fromkeys(keys, self.all[-1])

    def _met_by(self, ends: list[End], slack_px: float) -> list[list[Segment]]:
        lines, met = self.lines, [set[int]() for _ in ends]
        tips = KDTree(as_xy([end.tip for end in ends]))
        near = tips.sparse_distance_matrix(KDTree(lines.points), lines.radii.max() + slack_px, output_type="ndarray")
        near = near[near["v"] <= lines.radii[near["j"]] + slack_px]
        for end, owner in zip(near["i"].tolist(), lines.owners[near["j"]].tolist(), strict=True):
            met[end].add(owner)
        return [[lines.segments[each] for each in sorted(owners)] for owners in met]
