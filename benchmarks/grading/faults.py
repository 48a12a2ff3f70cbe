"""What is left to mend in a map."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import cv2
import numpy as np
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial import KDTree
from skimage.morphology import skeletonize

from avviewer.vessels.arrays import Bytes, Floats, Mask
from avviewer.vessels.disc import Disc
from avviewer.vessels.label_image import CROSSING, FLAGS, UNDECIDED, flags_of
from avviewer.vessels.segment import CLASSES, Label
from avviewer.vessels.vessel_map import VesselMap

_SAME_PLACE, _STRETCH = 1 / 300, 1 / 40  # of the field's width
_MOSTLY, _CLEARLY = 0.7, 0.15  # shares of a line


class Kind(StrEnum):
    SWAPPED = "swapped"
    MISSED = "missed"
    FALSE = "false"
    LOOSE = "loose"


@dataclass(frozen=True, eq=False)
class Fault:
    kind: Kind
    label: Label  # that it should have
    points: Floats  # its pixels, as x and y

    @cached_property
    def path(self) -> Floats:
        """The longest way through it."""
        tree = KDTree(self.points)
        graph = tree.sparse_distance_matrix(tree, 1.5, output_type="coo_matrix")
        start = int(dijkstra(graph, indices=0).argmax())
        distances, before = dijkstra(graph, indices=start, return_predecessors=True)
        way = [int(distances.argmax())]
        while way[-1] != start:
            way.append(before[way[-1]])
        return self.points[way]


class Experts:
    def __init__(self, flags: Bytes, inside: Mask) -> None:
        self.inside = inside
        self.flags = flags = flags * self.inside
        self.field_px = float(self.inside.any(0).sum())
        self.slack_px, self.stretch_px = round(_SAME_PLACE * self.field_px), _STRETCH * self.field_px
        self._lines = {label: _points(skeletonize(flags & FLAGS[label] > 0)) for label in CLASSES}
        self._near_any = self._near(flags > 0)
        self._near_class = {label: self._near(flags & (FLAGS[label] | UNDECIDED) > 0) for label in CLASSES}
        self._only_undecided = self._near(flags == UNDECIDED) & ~self._near(flags & CROSSING > 0)
        self.crossings = self._pieces(_points(flags == CROSSING))

    def in_view(self, vessels: VesselMap) -> Bytes:
        """The flags of another map of this photo, within the field of view."""
        return flags_of(vessels) * self.inside

    def radius_px(self, label: Label, points: Floats) -> float:
        return max(float(np.median(_at(self._depths[label], points))) - 0.25, 0.6)

    def line(self, label: Label) -> Floats:
        return self._lines[label]

    def way_between(self, first: Floats, second: Floats, label: Label) -> Floats | None:
        """The shortest along the experts' vessels that may be of this class, from one set of points to another."""
        line = _points(skeletonize(self.flags & (FLAGS[label] | UNDECIDED) > 0))
        tree = KDTree(line)
        starts, goals = (np.flatnonzero(KDTree(each).query(line)[0] <= self.slack_px) for each in (first, second))
        if not (len(starts) and len(goals)):
            return None
        graph = tree.sparse_distance_matrix(tree, 1.5, output_type="coo_matrix")
        distances, before, _ = dijkstra(graph, indices=starts, min_only=True, return_predecessors=True)
        way = [int(goals[distances[goals].argmin()])]
        while before[way[-1]] >= 0:
            way.append(before[way[-1]])
        return line[way] if len(way) > 1 else None

    def label_of(self, line: Floats) -> Label | None:
        """What a grader sees along a line. None where the experts have as much of either class."""
        if np.mean(_at(self._only_undecided, line)) > _MOSTLY:
            return Label.UNDECIDED
        artery, vein, nothing = (self.right_share(line, each) for each in (*CLASSES, Label.NOT_VESSEL))
        if nothing > max(artery, vein, _MOSTLY):
            return Label.NOT_VESSEL
        return None if abs(artery - vein) < _CLEARLY else Label.ARTERY if artery > vein else Label.VEIN

    def right_share(self, line: Floats, label: Label) -> float:
        if label is Label.UNDECIDED:
            return 0
        right = ~_at(self._near_any, line) if label is Label.NOT_VESSEL else _at(self._near_class[label], line)
        return float(right.mean())

    def stretches(self, vessels: VesselMap, exactly: bool = False) -> list[Fault]:
        """Unless `exactly`, the map's own centerlines stand in for the skeleton of its pixels, which takes longer."""
        flags = self.in_view(vessels)
        near_any, faults = self._near(flags > 0), []
        for label, line in self._lines.items():
            seen, own = _at(near_any, line), _at(self._near(flags & FLAGS[label] > 0), line)
            for kind, wrong in ((Kind.SWAPPED, seen & ~own), (Kind.MISSED, ~seen)):
                faults += [Fault(kind, label, piece) for piece in self._pieces(line[wrong])]
        drawn = skeletonize(flags > 0) if exactly else _centerlines(vessels) & (flags > 0)
        faults += [Fault(Kind.FALSE, Label.NOT_VESSEL, each) for each in self._pieces(_points(drawn & ~self._near_any))]
        faults.sort(key=lambda fault: -len(fault.points))
        return [fault for fault in faults if len(fault.points) >= self.stretch_px]

    def loose(self, vessels: VesselMap, disc: Disc | None) -> list[Fault]:
        """The pieces of either class that reach neither the disc nor the rim. Without a disc, none can be told."""
        if disc is None:
            return []
        flags, found = self.in_view(vessels), []
        held = cv2.circle(self._rim.copy(), (round(disc.x), round(disc.y)), round(0.6 * disc.diameter), 1, -1) > 0
        for label in CLASSES:
            count, pieces = cv2.connectedComponents((flags & FLAGS[label] > 0).view(np.uint8))
            free = np.setdiff1d(np.arange(1, count), pieces[held])
            line = _points(skeletonize(np.isin(pieces, free))) if len(free) else np.zeros((0, 2))
            found += [Fault(Kind.LOOSE, label, each) for each in self._pieces(line) if len(each) >= self.stretch_px]
        return found

    def share_of_crossings(self, vessels: VesselMap) -> float:
        """Through which the map carries both vessels."""
        near = self._near(self.in_view(vessels) & CROSSING == CROSSING)
        return float(np.mean([_at(near, each).any() for each in self.crossings]))

    @cached_property
    def _depths(self) -> dict[Label, Floats]:
        masks = {label: (self.flags & FLAGS[label] > 0).view(np.uint8) for label in CLASSES}
        return {label: cv2.distanceTransform(mask, cv2.DIST_L2, 5) for label, mask in masks.items()}

    @cached_property
    def _rim(self) -> Bytes:
        kernel = np.ones((2 * round(self.field_px / 50) + 1,) * 2, np.uint8)
        return 1 - cv2.erode(self.inside.view(np.uint8), kernel, borderValue=0)

    def _near(self, mask: Mask) -> Mask:
        return cv2.dilate(mask.view(np.uint8), np.ones((2 * self.slack_px + 1,) * 2, np.uint8)).view(bool)

    @staticmethod
    def _pieces(points: Floats) -> list[Floats]:
        if not len(points):
            return []
        tree = KDTree(points)
        count, owners = connected_components(tree.sparse_distance_matrix(tree, 1.5, output_type="coo_matrix"))
        order = np.argsort(owners, kind="stable")
        return np.split(points[order], np.cumsum(np.bincount(owners, minlength=count))[:-1])


def _points(mask: Mask) -> Floats:
    return np.column_stack(np.divmod(np.flatnonzero(mask), mask.shape[1])[::-1]).astype(float)


def _at(picture: Floats, points: Floats) -> Floats:
    x, y = np.clip(np.rint(points), 0, np.array(picture.shape[::-1]) - 1).astype(int).T
    return picture[y, x]


def _centerlines(vessels: VesselMap) -> Mask:
    kept = (each for each in vessels.segments.values() if each.label is not Label.NOT_VESSEL)
    lines = [np.rint(each.shape.centerline).astype(np.int32) for each in kept]
    return cv2.polylines(np.zeros(vessels.size, np.uint8), lines, False, 1).view(bool)
