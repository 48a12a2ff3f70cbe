"""Make vessels' pixels wider or narrower, or fit them to the measured walls.

Only pixels change. Centerlines, widths and walls stay, and with them every caliber and the AVR.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import maximum_filter1d
from skimage.morphology import skeletonize

from avviewer.editing.ribbons import PixelsAround, between_walls, wall_share
from avviewer.photo.field import Field
from avviewer.vessels.arrays import Bytes, Floats, Ints
from avviewer.vessels.change import MOVE_EDGES, Change
from avviewer.vessels.label_image import CROSSING, FLAGS, flags_of
from avviewer.vessels.segment import Label, Segment, SegmentId, Shape
from avviewer.vessels.strokes import from_patch, segments_near
from avviewer.vessels.vessel_map import VesselMap

LEAST_PERCENT, MOST_PERCENT = 50, 150
_MOST_PACE = 2  # or thin vessels would be hairlines before the trunks had visibly moved
_NEVER = 255  # percent
_CROSSING_POINTS = 5  # of the centerline, around a crossing, at which a vessel may grow into the other class


class Band(NamedTuple):
    """The pixels that a segment may have, ascending, and the width in percent from which it has each."""

    pixels: Ints
    percents: Bytes


class Outlines:
    """Some segments' pixels at every width. Working them out takes a moment, and choosing one of them none.

    A percentage is of their mean width, and all edges move alike. That fits experts' maps better than scaling each
    vessel does, since tracers differ most on thin vessels. A vessel keeps its skeleton, so it neither vanishes nor
    breaks, and it grows into the other class only at a crossing.
    """

    def __init__(self, vessels: VesselMap, segments: Collection[SegmentId] | None = None, to_walls: bool = False):
        self.to_walls = to_walls
        self.segments = {
            key: each
            for key, each in vessels.segments.items()
            if (segments is None or key in segments) and FLAGS[each.label] and len(each.shape.pixels)
        }
        shapes = [each.shape for each in self.segments.values()]
        self.mean_width_px = _drawn_width(shapes)
        self.bands: dict[SegmentId, Band] = {}
        flags = flags_of(vessels).ravel()
        inside = Field(vessels.field_outline).mask(vessels.size).ravel()
        for label in {each.label for each in self.segments.values()}:
            self.bands |= self._bands_of(label, vessels, flags, inside.view(np.uint8))
        self._part_classes(flags)

    def at(self, percent: int) -> Iterator[Segment]:
        """The segments at this width, without those that are as they were."""
        for key, segment in self.segments.items():
            pixels = self.bands[key].pixels[self.bands[key].percents <= percent]
            if not np.array_equal(pixels, segment.shape.pixels):
                yield replace(segment, shape=replace(segment.shape, pixels=pixels))

    def between(self, narrower: int, wider: int) -> Iterator[tuple[Segment, Ints]]:
        """The pixels that each segment gains from one percentage to the other."""
        for key, (pixels, percents) in self.bands.items():
            if len(gained := np.flatnonzero((percents > narrower) & (percents <= wider))):
                yield self.segments[key], pixels[gained]

    def _bands_of(self, label: Label, vessels: VesselMap, flags: Bytes, inside: Bytes) -> dict[SegmentId, Band]:
        size, flag = vessels.size, FLAGS[label]
        kin = [each for each in vessels.segments.values() if each.label is label]
        chosen = [each for each in kin if each.id in self.segments]
        boxes = np.reshape([each.shape.box for each in chosen], (-1, 2))
        near = {each.id: each for each in (*segments_near(kin, boxes, 0), *chosen)}.values()
        share = wall_share(each.shape for each in vessels.segments.values()) if self.to_walls else 1
        # One over the least depth at which any segment holds a pixel, so that untouched memory stands for none.
        nearness, mine = np.zeros(flags.size, np.float32), np.zeros(flags.size, bool)
        claims = []
        for segment in near:
            shape, walls = segment.shape, between_walls(segment.shape, share) if self.to_walls else None
            widest = 1 + self._pace(shape) * (MOST_PERCENT / 100 - 1)
            if walls and segment.id in self.segments:
                reach = float((np.abs(walls.middle) + walls.half_width * widest).max())
            else:
                reach = max(_drawn_width([shape]), shape.width) * widest / 2 + 1
            around = PixelsAround(shape, reach, size)
            pixels, under = around.pixels, flags[around.pixels]
            mine[shape.pixels] = True
            own = mine[pixels]
            mine[shape.pixels] = False
            if segment.id not in self.segments:
                # A branch that is left alone keeps its foot in a trunk that narrows.
                nearness[pixels[(around.depths(around.ribbon_of(own)) <= 1) & (under & flag > 0)]] = np.inf
                continue
            own_nearness = 1 / np.maximum(around.depths(walls or around.ribbon_of(own)), np.float32(1e-3))
            crosses = np.bincount(around.points[own & (under & CROSSING == CROSSING)], minlength=len(shape.widths))
            at_crossing = maximum_filter1d(crosses, _CROSSING_POINTS)[around.points] > 0
            free = (under & flag == 0) & ((under == 0) | at_crossing) & (inside[pixels] > 0)
            counts = free | (under & flag > 0)
            nearness[pixels[counts]] = np.maximum(nearness[pixels[counts]], own_nearness[counts])
            claims.append((segment, pixels[free], own_nearness[free]))
        nearness[_skeleton(np.concatenate([each.shape.pixels for each in near]), size)] = np.inf
        bands = {}
        for segment, free_pixels, own_nearness in claims:
            new = free_pixels[(own_nearness == nearness[free_pixels]) & ~mine[free_pixels]]
            mine[new] = True
            bands[segment.id] = self._band(segment.shape, new, nearness)
        return bands

    def _pace(self, shape: Shape) -> float:
        """The percent of its own width by which it changes, for one percent of the mean width."""
        return min(self.mean_width_px / _drawn_width([shape]), _MOST_PACE)

    def _band(self, shape: Shape, new: Ints, nearness: Floats) -> Band:
        old = shape.pixels
        pixels = np.concatenate([old, new])
        depths = 1 / np.maximum(nearness[pixels], 1e-3)
        if self.to_walls:
            percents = 100 * depths
        else:
            # By rank, so that the area follows the percentage exactly, and 100% is the outline as it is.
            order = np.concatenate([np.argsort(depths[: len(old)]), len(old) + np.argsort(depths[len(old) :])])
            percents = np.empty(len(pixels))
            percents[order] = 100 * (np.arange(len(pixels)) + 0.5) / len(old)
        percents = np.where(depths > 0, 100 + (percents - 100) / self._pace(shape), 0)
        percents[depths[: len(old)].argmin()] = 0
        usable = np.flatnonzero((percents <= MOST_PERCENT) | (np.arange(len(pixels)) < len(old)))
        usable = usable[np.argsort(pixels[usable], kind="stable")]
        return Band(pixels[usable].astype(np.int32), np.ceil(percents[usable].clip(0, _NEVER)).astype(np.uint8))

    def _part_classes(self, flags: Bytes) -> None:
        """Background that two classes grow into goes to the one that is there first, or they would seem to cross."""
        earliest = np.zeros(flags.size, np.uint16)
        ranks = {
            key: (_NEVER - band.percents).astype(np.uint16) << 3 | FLAGS[self.segments[key].label]
            for key, band in self.bands.items()
        }
        for key, band in self.bands.items():
            earliest[band.pixels] = np.maximum(earliest[band.pixels], ranks[key])
        for key, band in self.bands.items():
            band.percents[(flags[band.pixels] == 0) & (earliest[band.pixels] != ranks[key])] = _NEVER


@dataclass(frozen=True)
class ChooseOutline:
    """Move the edges to one of these outlines, which may be from before earlier choices among them."""

    outlines: Outlines
    percent: int

    def change(self, vessels: VesselMap) -> Change:
        chosen = self.outlines.segments | {each.id: each for each in self.outlines.at(self.percent)}
        moved = (
            replace(vessels.segments[key], shape=each.shape)
            for key, each in chosen.items()
            if not np.array_equal(each.shape.pixels, vessels.segments[key].shape.pixels)
        )
        return Change.replacing(MOVE_EDGES, vessels, moved)


def _drawn_width(shapes: Sequence[Shape]) -> float:
    lengths = sum(each.length + each.width / 2 for each in shapes)
    return max(sum(len(each.pixels) for each in shapes) / max(lengths, 1), 1)


def _skeleton(pixels: Ints, size: tuple[int, int]) -> Ints:
    mask = np.zeros(size, np.uint8)
    mask.reshape(-1)[pixels] = 1
    left, top, width, height = cv2.boundingRect(mask)
    return from_patch(
        skeletonize(mask[top : top + height, left : left + width].view(bool)), np.array([left, top]), size
    )
