"""Draw the photo and the labels for one viewport. The cost follows the screen's size, not the photo's."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import cv2
import numpy as np

from avviewer.drawing.look import Look, Style
from avviewer.drawing.viewport import Viewport
from avviewer.photo.field import NoFieldError, find_field
from avviewer.photo.lighting import GAIN_STEPS, evenly_lit, lighting_gain
from avviewer.vessels.arrays import Bytes, Floats, Ints
from avviewer.vessels.change import Change
from avviewer.vessels.label_image import ARTERY, CROSSING, FLAGS, UNDECIDED, VEIN
from avviewer.vessels.segment import Label, Segment, SegmentId
from avviewer.vessels.strokes import union
from avviewer.vessels.vessel_map import VesselMap

_VESSEL = CROSSING | UNDECIDED
_UNCERTAIN, _REJECTED, _ON_STRIPE, _CASING = 8, 16, 32, 64
_CASING_COLOR = (0, 0, 0, 150)
_LINE_WHITE = 0.3  # the share of white in a thin line's color
_MOST_REDRAWN = 40  # changed shapes; more of them span most of the view
_LAST_SHORT_ID = 2**16 - 2  # up to which a pixel's id takes two bytes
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


@dataclass
class _Rendered:
    key: tuple[Viewport, Style, bool]
    rgba: Bytes
    outdated: list[Ints]  # the photo's pixels that have changed since


class Overlay:
    """A map as two photo-sized images: flags to draw, and segment ids to hit."""

    def __init__(self, vessels: VesselMap) -> None:
        self._vessels = vessels
        self._flags = np.zeros(vessels.size, np.uint8)
        self._ids = np.zeros(vessels.size, np.uint16)  # one more than the id; zero for none
        self._shared: dict[SegmentId, Ints] = {}  # at least those of its pixels that another segment has too
        self._rendered: _Rendered | None = None
        self._trial: Bytes | None = None  # flags that are drawn instead, while an edit is tried out
        self._paint(vessels.segments.values())

    def update(self, vessels: VesselMap, change: Change) -> None:
        self._vessels = vessels
        self.end_trial()
        unchanged = {*map(_appearance, change.before)} & {*map(_appearance, change.after)}
        gone = [each for each in change.before if _appearance(each) not in unchanged]
        new = [each for each in change.after if _appearance(each) not in unchanged]
        for segment in gone:
            pixels = segment.shape.pixels.astype(np.intp)
            self._flags.reshape(-1)[pixels] = self._ids.reshape(-1)[pixels] = 0
            self._shared.pop(segment.id, None)
        if not (changed := [each.shape.pixels for each in (*gone, *new) if len(each.shape.pixels)]):
            return
        span = min(int(each[0]) for each in changed), max(int(each[-1]) for each in changed) + 1
        # Clearing a crossing also took it from the other vessel.
        self._repaint_shared(*span)
        self._paint(new)
        self._repaint_shared(*span)
        if self._rendered:
            self._rendered.outdated += changed

    def try_out(self, segment: Segment, pixels: Ints, present: bool) -> None:
        """Draw a segment with or without these pixels, until the next update or `end_trial`."""
        if self._trial is None:
            self._trial = self._flags.copy()
        self._rendered, pixels = None, pixels.astype(np.intp)
        if present:
            self._trial.reshape(-1)[pixels] |= _flags_of(segment)
        else:
            self._trial.reshape(-1)[pixels] &= ~np.uint8(_flags_of(segment))

    def end_trial(self) -> None:
        if self._trial is not None:
            self._trial = self._rendered = None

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
        """Premultiplied RGBA, at full opacity. After an edit, only the part that it changed is drawn again."""
        key, last = (viewport, look.style, look.color_blind), self._rendered
        if last is None or last.key != key or look.style is not Style.FILLED or len(last.outdated) > _MOST_REDRAWN:
            whole = np.array([(0, 0), viewport.device_size])
            last = self._rendered = _Rendered(key, self._render(viewport, look, whole), [])
        elif last.outdated:
            rows, columns = np.divmod(np.concatenate(last.outdated), self._flags.shape[1])
            corners = np.array([(columns.min() - 1, rows.min() - 1), (columns.max() + 1, rows.max() + 1)])
            box = (viewport.to_screen(corners) * viewport.ratio + [[-2], [2]]).clip(0, viewport.device_size).astype(int)
            (left, top), (right, bottom) = box
            last = self._rendered = _Rendered(key, last.rgba.copy(), [])
            if left < right and top < bottom:
                last.rgba[top:bottom, left:right] = self._render(viewport, look, box)
        return last.rgba

    def _render(self, viewport: Viewport, look: Look, box: Ints) -> Bytes:
        """The device pixels between two corners. Only the filled style can be drawn in part."""
        # Flags cannot be averaged, so thin vessels are kept smooth by drawing finer and averaging the colors.
        finer = viewport.ratio < 1.5 and viewport.zoom < 3 and viewport.width * viewport.height < 1_500_000
        fine = replace(viewport, ratio=viewport.ratio * (1 + finer))
        (left, top), (right, bottom) = fine_box = box * (1 + finer)
        size = (1 + finer) * viewport.device_size[1], (1 + finer) * viewport.device_size[0]
        flags = self._centerlines(fine, size) if look.style is Style.CENTERLINE else self._sampled(fine, fine_box)
        if look.style is Style.OUTLINE:
            flags = _outlined(flags, fine.ratio)
        elif look.style is Style.CENTERLINE:
            flags = _cased(flags, fine.ratio)
        flags |= _stripes(size, fine.ratio)[top:bottom, left:right]
        rgba = (
            cv2.LUT(flags, _color_table(look.color_blind, look.style is Style.FILLED))
            .view(np.uint8)
            .reshape(*flags.shape, 4)
        )
        return cv2.resize(rgba, (box[1] - box[0]).tolist(), interpolation=cv2.INTER_AREA) if finer else rgba

    def render_mask(self, viewport: Viewport) -> Bytes:
        flags = self._sampled(viewport, np.array([(0, 0), viewport.device_size]))
        return cv2.cvtColor((flags & _VESSEL > 0).view(np.uint8) * 255, cv2.COLOR_GRAY2RGB)

    def _paint(self, segments: Iterable[Segment]) -> None:
        for segment in segments:
            if segment.id > _LAST_SHORT_ID:
                self._ids = self._ids.astype(np.uint32, copy=False)
            pixels = segment.shape.pixels.astype(np.intp)
            under = self._ids.reshape(-1)[pixels]
            if len(taken := np.flatnonzero(under)):
                shared, under = pixels[taken], under[taken] - 1
                self._shared[segment.id] = shared
                for other in set(under.tolist()):
                    self._shared[other] = union(self._shared.get(other, shared[:0]), shared[under == other])
            self._flags.reshape(-1)[pixels] |= _flags_of(segment)
            self._ids.reshape(-1)[pixels] = segment.id + 1

    def _repaint_shared(self, start: int, stop: int) -> None:
        """Between two pixels. In the map's order, so that a click on a crossing hits one vessel whatever was edited."""
        flags, ids = self._flags.reshape(-1), self._ids.reshape(-1)
        for key, segment in self._vessels.segments.items():
            if (pixels := self._shared.get(key)) is not None and pixels[0] < stop and pixels[-1] >= start:
                pixels = pixels[pixels.searchsorted(start) : pixels.searchsorted(stop)]
                flags[pixels] |= _flags_of(segment)
                ids[pixels] = key + 1

    def _sampled(self, viewport: Viewport, box: Ints) -> Bytes:
        flags, matrix = self._flags if self._trial is None else self._trial, viewport.matrix().copy()
        matrix[:, 2] -= box[0]
        return cv2.warpAffine(flags, matrix, (box[1] - box[0]).tolist(), flags=cv2.INTER_NEAREST)

    def _centerlines(self, viewport: Viewport, size: tuple[int, int]) -> Bytes:
        flags = np.zeros(size, np.uint8)
        for segment in self._vessels.segments.values():
            line = np.rint((viewport.to_screen(segment.shape.centerline) * viewport.ratio - 0.5) * 8).astype(np.int32)
            cv2.polylines(flags, [line], False, (_flags_of(segment),), round(1.5 * viewport.ratio), shift=3)
        return flags


def _appearance(segment: Segment) -> tuple[SegmentId, int, int]:
    """Equal for two states of a segment that are drawn alike."""
    return segment.id, id(segment.shape.pixels), _flags_of(segment)


def _flags_of(segment: Segment) -> int:
    return (FLAGS[segment.label] or _REJECTED) | _UNCERTAIN * segment.uncertain


def _outlined(flags: Bytes, ratio: float) -> Bytes:
    """A line just outside each vessel, whose own pixels stay bare but where it meets the other class."""
    lines, classes = _cased(_widened(flags, 1.4 * ratio), ratio), flags & CROSSING
    beside = _widened(classes, ratio)
    cv2.bitwise_xor(lines, lines, dst=lines, mask=flags)
    return cv2.copyTo(beside, cv2.bitwise_and(cv2.compare(beside, classes, cv2.CMP_NE), classes), lines)


def _widened(flags: Bytes, ratio: float) -> Bytes:
    """By one screen unit."""
    return cv2.dilate(flags, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(ratio) + 1,) * 2))


def _cased(flags: Bytes, ratio: float) -> Bytes:
    """With a dark border. No one color stands out from an orange, a pale and a dark fundus, but light on dark does."""
    cased = _widened(flags, ratio)
    cased |= _CASING
    return cv2.copyTo(flags, flags, cased)


@lru_cache(maxsize=2)
def _stripes(shape: tuple[int, int], ratio: float) -> Bytes:
    """A checker, which breaks up a line whatever its direction."""
    rows, columns = ((np.arange(count) / (3 * ratio)).astype(int).astype(np.uint8) & 1 for count in shape)
    return (rows[:, None] ^ columns) * np.uint8(_ON_STRIPE)


@lru_cache(maxsize=4)
def _color_table(color_blind: bool, filled: bool) -> Ints:
    look = Look(color_blind=color_blind)
    colors = {ARTERY: look.color(Label.ARTERY), VEIN: look.color(Label.VEIN), CROSSING: look.crossing}
    table = np.zeros((256, 4), np.uint8)
    for flags in range(256):
        color = np.array([*colors.get(flags & CROSSING, look.color(Label.UNDECIDED)), 255])
        checkered = flags & _UNCERTAIN and flags & _ON_STRIPE
        if not flags & _VESSEL:
            table[flags] = (0, 0, 0, 90) if flags & _REJECTED and flags & _ON_STRIPE and not flags & _CASING else 0
        elif filled:
            table[flags] = (color + 3 * 255) // 4 if checkered else color
        elif flags & _CASING or checkered:
            table[flags] = _CASING_COLOR
        else:
            table[flags] = color + _LINE_WHITE * (255 - color)
    return table.view(np.int32)
