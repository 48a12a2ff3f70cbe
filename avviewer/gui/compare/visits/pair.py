"""Two visits, made ready to be shown in the first one's pixels."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from avviewer.align.warp import Warp
from avviewer.analysis.follow_up import Comparison, VesselChange
from avviewer.drawing.render import Pyramid
from avviewer.photo.read import UnreadablePhotoError
from avviewer.study.photos import PhotoId
from avviewer.vessels.arrays import Bytes, Floats, Ints
from avviewer.vessels.segment import Label, SegmentId
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.review.follow_up import FollowUp, Visit, zone_vessel_of
from avviewer.workflows.review.worklist import load_photo

_GRID_PX = 16  # between the points at which a warp is worked out; it is all but linear between them
_BAND_PX = 512  # rows that are warped at once, to bound the memory
_BRIDGED = 6  # centerline points between two compared ones, up to which a line is drawn through
_LIT = 20  # the level from which a pixel belongs to the fundus


@dataclass(frozen=True)
class Picture:
    visit: Visit
    pyramid: Pyramid | None
    problem: str  # why there is no pyramid
    size: tuple[int, int]
    outline: Floats | None  # of the field
    gains: tuple[float, ...] = (1, 1, 1)  # for red, green and blue, that make it as bright as the first


class NamedChange(NamedTuple):
    name: str
    vessel: VesselChange
    lines: list[Floats]
    counted: bool  # for the first photo's AVR
    width_px: float  # as the first photo's panel has it, or else along the compared stretches

    @property
    def folded(self) -> bool:
        return self.vessel.twig and not self.counted


@dataclass(frozen=True)
class ShownPair:
    pictures: list[Picture]  # one for a single visit
    comparison: Comparison
    vessels: list[NamedChange]  # those that count, the other named ones, the rest, and then the folded ones


def load_pair(follow_up: FollowUp, baseline: PhotoId, later: PhotoId | None) -> ShownPair:
    first = _picture(follow_up.visit(baseline))
    if later is None:
        reason = "This eye has only one photo. Give a later one the same patient code and eye (F2) to compare them."
        return ShownPair([first], Comparison(reason=reason), [])
    second, comparison = _picture(follow_up.visit(later)), follow_up.comparison(baseline, later)
    if comparison.alignment is None or (review := first.visit.review) is None:
        return ShownPair([first, second], comparison, [])
    second = replace(second, size=first.size, outline=first.outline)
    if second.pyramid:
        rgb = _warped(second.pyramid.rgb, comparison.alignment.warp, first.size)
        gains = _gains(first.pyramid.rgb, rgb) if first.pyramid else second.gains
        second = replace(second, pyramid=Pyramid(rgb), gains=gains)
    vessels: list[NamedChange] = []
    for vessel in comparison.vessels:
        own, lines = zone_vessel_of(vessel, review.calibers), _lines(review.vessels, vessel.baseline)
        if own is None or any(each.name == own.name for each in vessels):
            vessels.append(NamedChange("", vessel, lines, False, vessel.width_px))
        else:
            vessels.append(NamedChange(own.name, vessel, lines, own in review.calibers.counted, own.width))
    vessels.sort(key=lambda each: (each.vessel.label is Label.VEIN, len(each.name), each.name))
    vessels.sort(key=lambda each: (each.folded, not each.counted, not each.name))
    return ShownPair([first, second], comparison, vessels)


def _picture(visit: Visit) -> Picture:
    outline = visit.review.vessels.field_outline if visit.review else None
    try:
        rgb = load_photo(visit.entry.photo)
    except UnreadablePhotoError as error:
        return Picture(visit, None, str(error), visit.review.vessels.size if visit.review else (1, 1), outline)
    return Picture(visit, Pyramid(rgb), "", (rgb.shape[0], rgb.shape[1]), outline)


def _warped(rgb: Bytes, warp: Warp, size: tuple[int, int]) -> Bytes:
    height, width = size
    grid = np.stack(np.meshgrid(*(np.arange(0.0, end + _GRID_PX, _GRID_PX) for end in (width, height))), 2)
    points = grid.reshape(-1, 2)
    with np.errstate(all="ignore"):
        sources = warp.back(points)
        sources[~(np.hypot(*(warp(sources) - points).T) < 1)] = -10 * max(rgb.shape)  # nothing leads there
    coarse, bands = sources.reshape(grid.shape).astype(np.float32), []
    for top in range(0, height, _BAND_PX):
        matrix = np.array([[_GRID_PX, 0, 0], [0, _GRID_PX, -top]], float)
        fine = cv2.warpAffine(coarse, matrix, (width, min(_BAND_PX, height - top)), borderMode=cv2.BORDER_REPLICATE)
        bands.append(cv2.remap(rgb, fine, None, cv2.INTER_CUBIC))
    return np.concatenate(bands)


def _gains(first: Bytes, second: Bytes) -> tuple[float, ...]:
    first, second = first[::_GRID_PX, ::_GRID_PX], second[::_GRID_PX, ::_GRID_PX]
    lit = (first.max(2) > _LIT) & (second.max(2) > _LIT)
    return tuple(((first[lit].sum(0) + 1) / (second[lit].sum(0) + 1)).tolist())


def _lines(vessels: VesselMap, compared: dict[SegmentId, Ints]) -> list[Floats]:
    return [
        vessels.segments[key].shape.centerline[run[0] : run[-1] + 1]
        for key, at in compared.items()
        for run in np.split(at, np.flatnonzero(np.diff(at) > _BRIDGED) + 1)
    ]
