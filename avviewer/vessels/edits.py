"""What a grader can do. Each edit is a value that works out its own change."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from avviewer.vessels.change import Change
from avviewer.vessels.disc import Disc
from avviewer.vessels.landmarks import Fovea, Landmark, Side
from avviewer.vessels.segment import Label, Provenance, Segment, SegmentId
from avviewer.vessels.vessel_map import VesselMap


class Edit(Protocol):
    def change(self, vessels: VesselMap) -> Change: ...


@dataclass(frozen=True)
class Relabel:
    """Giving a segment the label that it already has confirms it."""

    labels: Mapping[SegmentId, Label]

    def change(self, vessels: VesselMap) -> Change:
        segments = [_labeled(vessels.segments[key], label) for key, label in self.labels.items()]
        same = all(vessels.segments[key].label is label for key, label in self.labels.items())
        labels = set(self.labels.values())
        count = "" if len(segments) == 1 else f" {len(segments)} segments"
        if len(labels) == 1:
            title = f"{'confirm' if same else 'label'}{count} as {labels.pop()}"
        else:
            title = f"{'confirm' if same else 'relabel'}{count}"
        return Change.replacing(title, vessels, segments)


@dataclass(frozen=True)
class PlaceDisc:
    disc: Disc | None

    def change(self, vessels: VesselMap) -> Change:
        title = "place the disc" if self.disc else "remove the disc"
        return Change(title, discs=None if self.disc == vessels.disc else (vessels.disc, self.disc))


@dataclass(frozen=True)
class PlaceFovea:
    fovea: Fovea | None

    def change(self, vessels: VesselMap) -> Change:
        title = "place the fovea" if self.fovea else "remove the fovea"
        if self.fovea == vessels.fovea:
            return Change(title)
        return Change(title, foveas=(vessels.fovea, self.fovea), judged=_judging(vessels, Landmark.FOVEA))


@dataclass(frozen=True)
class SetSide:
    """Say which eye the photo shows. The eye that a table or a DICOM file gave stays as it is."""

    side: Side | None

    def change(self, vessels: VesselMap) -> Change:
        title = f"call it a {self.side.in_words}" if self.side else "leave open which eye it is"
        if self.side == vessels.side:
            return Change(title)
        return Change(title, sides=(vessels.side, self.side), judged=_judging(vessels, Landmark.SIDE))


@dataclass(frozen=True)
class Overrule:
    """Measure a photo that was judged ungradable."""

    def change(self, vessels: VesselMap) -> Change:
        return Change("overrule the photo's quality", flaws=(vessels.flaw, "") if vessels.flaw else None)


@dataclass(frozen=True)
class Exclude:
    """Leave centerline points out of the measures, or take them back in."""

    points: Mapping[SegmentId, frozenset[int]]
    excluded: bool = True

    def change(self, vessels: VesselMap) -> Change:
        segments = []
        for key, points in self.points.items():
            segment = vessels.segments[key]
            excluded = segment.excluded | points if self.excluded else segment.excluded - points
            segments.append(replace(segment, excluded=excluded, pinned=segment.pinned - excluded))
        title = "leave a stretch out of the AVR" if self.excluded else "take a stretch back into the AVR"
        return Change.replacing(title, vessels, segments)


@dataclass(frozen=True)
class MoveWall:
    """Move one measured wall of some segments outward, or inward for a negative distance."""

    sides: Mapping[SegmentId, int]  # 0 for the wall against the normal, 1 for the one along it
    outward_px: float
    points: Mapping[SegmentId, frozenset[int]] | None = None  # of their centerlines; all if not given

    def change(self, vessels: VesselMap) -> Change:
        segments = []
        for key, side in self.sides.items():
            segment = vessels.segments[key]
            walls = segment.shape.walls.copy()
            width = np.maximum(walls[:, 1] - walls[:, 0] + self.outward_px, 0.5)
            at = sorted(self.points[key]) if self.points else slice(None)
            walls[at, side] = (walls[:, 1 - side] + (2 * side - 1) * width)[at]
            segments.append(replace(segment, shape=replace(segment.shape, walls=walls)))
        return Change.replacing("move a vessel's edge", vessels, segments)


def _judging(vessels: VesselMap, landmark: Landmark) -> tuple[frozenset[Landmark], frozenset[Landmark]]:
    return vessels.judged, vessels.judged | {landmark}


def _labeled(segment: Segment, label: Label) -> Segment:
    if label is not segment.label:
        return replace(segment, label=label, provenance=Provenance.CORRECTED)
    return segment if segment.vouched else replace(segment, provenance=Provenance.CONFIRMED)
