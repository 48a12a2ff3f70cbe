"""Draw the photo and the labels for one viewport. The cost follows the screen's size, not the photo's."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, lru_cache

import cv2
import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from avviewer.drawing.look import Look, Style
from avviewer.drawing.viewport import Viewport
from avviewer.photo.field import NoFieldError, find_field
from avviewer.photo.lighting import GAIN_STEPS, evenly_lit, lighting_gain
from avviewer.vessels.arrays import Bytes, Floats, Ints
from avviewer.vessels.change import Change
from avviewer.vessels.label_image import ARTERY, CROSSING, FLAGS, UNDECIDED, VEIN
from avviewer.vessels.segment import Label, Segment, SegmentId
from avviewer.vessels.vessel_map import VesselMap

_VESSEL = CROSSING | UNDECIDED
_UNCERTAIN, _REJECTED = 8, 16
_SURROUND = (14, 15, 17)


class Pyramid:
    """A photo and its halvings."""

    def __init__(self, rgb: Bytes) -> None:
        self.rgb = rgb
        self._levels = [rgb]
        while min((last := self._levels[-1]).shape[:2]) > 800:
            self._levels.append(cv2.resize(last, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))

    def render(self, viewport: Viewport, channel: int | None = None, even: bool = False) -> Bytes:
        level = int(np.clip(np.floor(-np.log2(viewport.zoom * viewport.ratio) + 0.3), 0, len(self._levels) - 1))
        matrix = viewport.matrix(2**level)
        shown = cv2.warpAffine(self._levels[level], matrix, viewport.device_size, borderValue=_SURROUND)
        if even and (gain := self._lighting_gain) is not None:
            matrix = viewport.matrix(self.rgb.shape[1] / gain.shape[1])
            shown = evenly_lit(shown, cv2.warpAffine(gain, matrix, viewport.device_size, borderValue=(GAIN_STEPS,) * 3))
        return shown if channel is None else cv2.cvtColor(cv2.extractChannel(shown, channel), cv2.COLOR_GRAY2RGB)

    @cached_property
    def _lighting_gain(self) -> Ints | None:
        try:
            return lighting_gain(self._levels[-1], find_field(self._levels[-1]))
        except NoFieldError:
            return None


class Overlay:
    """A map as two photo-sized images: flags to draw, and segment ids to hit."""

    def __init__(self, vessels: VesselMap) -> None:
        self._vessels = vessels
        self._flags = np.zeros(vessels.size, np.uint8)
        self._ids = np.zeros(vessels.size, np.int32)  # one more than the id; zero for none
        self._overlapping = DisjointSet()
        self._trial: Bytes | None = None  # flags that are drawn instead, while an edit is tried out
        self._paint(vessels.segments.values())

    def update(self, vessels: VesselMap, change: Change) -> None:
        self._vessels, self._trial = vessels, None
        for segment in change.before:
            self._flags.reshape(-1)[segment.shape.pixels] = self._ids.reshape(-1)[segment.shape.pixels] = 0
        # Clearing a crossing also took it from the other vessel.
        touched = {key for segment in change.before for key in self._overlapping.subset(segment.id)}
        touched |= {segment.id for segment in change.after}
        self._paint(segment for key, segment in vessels.segments.items() if key in touched)

    def try_out(self, segment: Segment, pixels: Ints, present: bool) -> None:
        """Draw a segment with or without these pixels, until the next update or `end_trial`."""
        if self._trial is None:
            self._trial = self._flags.copy()
        if present:
            self._trial.reshape(-1)[pixels] |= _flags_of(segment)
        else:
            self._trial.reshape(-1)[pixels] &= ~np.uint8(_flags_of(segment))

    def end_trial(self) -> None:
        self._trial = None

    def segment_near(self, point: Floats, tolerance_px: float) -> SegmentId | None:
        reach = int(np.ceil(tolerance_px))
        x, y = np.rint(point).astype(int).tolist()
        top, left = max(y - reach, 0), max(x - reach, 0)
        window = self._ids[top : max(y + reach + 1, 0), left : max(x + reach + 1, 0)]
        rows, columns = np.nonzero(window)
        distances = np.hypot(columns + left - point[0], rows + top - point[1])
        if not len(rows) or distances.min() > max(tolerance_px, 0.75):
            return None
        return int(window[rows[distances.argmin()], columns[distances.argmin()]]) - 1

    def segments_along(self, path: Floats) -> set[SegmentId]:
        steps = np.append(0, np.cumsum(np.hypot(*np.diff(path, axis=0).T)))
        x, y = (np.rint(np.interp(np.arange(0, steps[-1], 0.5), steps, values)).astype(int) for values in path.T)
        within = (x >= 0) & (x < self._ids.shape[1]) & (y >= 0) & (y < self._ids.shape[0])
        return {key - 1 for key in np.unique(self._ids[y[within], x[within]]).tolist() if key}

    def render(self, viewport: Viewport, look: Look) -> Bytes:
        """Premultiplied RGBA, at full opacity."""
        # Flags cannot be averaged, so thin vessels are kept smooth by drawing finer and averaging the colors.
        finer = viewport.ratio < 1.5 and viewport.zoom < 3 and viewport.width * viewport.height < 1_500_000
        fine = replace(viewport, ratio=viewport.ratio * (1 + finer))
        flags = self._centerlines(fine) if look.style is Style.CENTERLINE else self._sampled(fine)
        if look.style is Style.OUTLINE:
            pen = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(fine.ratio) + 1,) * 2)
            flags = cv2.dilate(flags, pen) * (flags == 0)
        flags |= _stripes(flags.shape, fine.ratio)
        rgba = cv2.LUT(flags, _color_table(look.color_blind)).view(np.uint8).reshape(*flags.shape, 4)
        return cv2.resize(rgba, viewport.device_size, interpolation=cv2.INTER_AREA) if finer else rgba

    def render_mask(self, viewport: Viewport) -> Bytes:
        return cv2.cvtColor((self._sampled(viewport) & _VESSEL > 0).view(np.uint8) * 255, cv2.COLOR_GRAY2RGB)

    def _paint(self, segments: Iterable[Segment]) -> None:
        for segment in segments:
            self._overlapping.add(segment.id)
            under = self._ids.reshape(-1)[segment.shape.pixels]
            for other in set(under[(under > 0) & (under != segment.id + 1)].tolist()):
                self._overlapping.merge(segment.id, other - 1)
            self._flags.reshape(-1)[segment.shape.pixels] |= _flags_of(segment)
            self._ids.reshape(-1)[segment.shape.pixels] = segment.id + 1

    def _sampled(self, viewport: Viewport) -> Bytes:
        flags = self._flags if self._trial is None else self._trial
        return cv2.warpAffine(flags, viewport.matrix(), viewport.device_size, flags=cv2.INTER_NEAREST)

    def _centerlines(self, viewport: Viewport) -> Bytes:
        flags = np.zeros(viewport.device_size[::-1], np.uint8)
        for segment in self._vessels.segments.values():
            line = np.rint((viewport.to_screen(segment.shape.centerline) * viewport.ratio - 0.5) * 8).astype(np.int32)
            cv2.polylines(flags, [line], False, (_flags_of(segment),), round(1.5 * viewport.ratio), shift=3)
        return flags


def _flags_of(segment: Segment) -> int:
    return (FLAGS[segment.label] or _REJECTED) | _UNCERTAIN * segment.uncertain


_ON_STRIPE = 32


@lru_cache(maxsize=2)
def _stripes(shape: tuple[int, int], ratio: float) -> Bytes:
    """A checker, which breaks up a line whatever its direction."""
    rows, columns = ((np.arange(count) / (3 * ratio)).astype(int).astype(np.uint8) & 1 for count in shape)
    return (rows[:, None] ^ columns) * np.uint8(_ON_STRIPE)


@lru_cache(maxsize=2)
def _color_table(color_blind: bool) -> Ints:
    look = Look(color_blind=color_blind)
    colors = {ARTERY: look.color(Label.ARTERY), VEIN: look.color(Label.VEIN), CROSSING: look.crossing}
    table = np.zeros((256, 4), np.uint8)
    for flags in range(256):
        if flags & _VESSEL:
            color = np.array([*colors.get(flags & CROSSING, look.color(Label.UNDECIDED)), 255])
            table[flags] = (color + 3 * 255) // 4 if flags & _UNCERTAIN and flags & _ON_STRIPE else color
        elif flags & _REJECTED and flags & _ON_STRIPE:
            table[flags] = (0, 0, 0, 90)
    return table.view(np.int32)
