"""A photo with its labels, disc, zone and the names of its counted vessels, as an array."""

import cv2
import numpy as np

from avviewer.drawing.look import Look
from avviewer.drawing.render import Overlay, Pyramid
from avviewer.drawing.viewport import Viewport
from avviewer.measure.calibers.avr import Calibers, measure_calibers
from avviewer.measure.calibers.zone import Zone
from avviewer.measure.wording import headline
from avviewer.vessels.arrays import Bytes, Floats
from avviewer.vessels.disc import Disc
from avviewer.vessels.vessel_map import VesselMap

_LOOK = Look(opacity=0.6)
_LANDMARK, _WHITE, _DARK = (120, 255, 230), (255, 255, 255), (20, 20, 24)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_LEAST_NAMED_PX = 700  # in a smaller picture, names would hide the vessels


def plain_picture(rgb: Bytes, side_px: int) -> Bytes:
    shrink = min(side_px / max(rgb.shape), 1)
    size = [max(round(side * shrink), 1) for side in rgb.shape[1::-1]]
    return cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)


def labeled_picture(rgb: Bytes | None, vessels: VesselMap, zone: Zone, side_px: int) -> Bytes:
    """The field, with a longer side of `side_px`. Without `rgb`, the labels lie on black."""
    extent = np.ptp(vessels.field_outline, axis=0).clip(1)
    width, height = np.rint(extent * side_px / extent.max()).clip(1).astype(int).tolist()
    viewport = Viewport(width, height).showing(np.asarray(vessels.field_outline))
    labels = Overlay(vessels).render(viewport, _LOOK).astype(np.float32) * (1 if rgb is None else _LOOK.opacity)
    photo = 0 if rgb is None else Pyramid(rgb).render(viewport)
    picture = np.ascontiguousarray(photo * (1 - labels[..., 3:] / 255) + labels[..., :3], np.uint8)
    if fovea := vessels.fovea:
        cv2.drawMarker(picture, _pixel(viewport, np.array([fovea.x, fovea.y])), _LANDMARK, markerSize=side_px // 50)
    if disc := vessels.disc:
        center = _pixel(viewport, np.array([disc.x, disc.y]))
        for radius, color in zip((disc.diameter / 2, *zone.radii(disc)), (_LANDMARK, _WHITE, _WHITE), strict=True):
            cv2.circle(picture, center, round(radius * viewport.zoom), color, 1, cv2.LINE_AA)
    if side_px >= _LEAST_NAMED_PX:
        calibers = measure_calibers(vessels, zone)
        if disc:
            _name_vessels(picture, viewport, disc, calibers)
        title = "Ungradable" if vessels.flaw else headline(calibers).replace("–", "-")  # the font has ASCII only
        _tag(picture, title, np.array([12, 28]), 0.7, _DARK)
    return picture


def encoded(picture: Bytes, suffix: str) -> bytes:
    return cv2.imencode(suffix, picture[..., ::-1])[1].tobytes()


def _name_vessels(picture: Bytes, viewport: Viewport, disc: Disc, calibers: Calibers) -> None:
    placed: list[Floats] = []
    for vessel in calibers.counted:
        points = vessel.course.points[vessel.used]
        tip = points[np.hypot(*points.T).argmax()]
        start, outward = viewport.to_screen(tip * disc.diameter + (disc.x, disc.y)), tip / np.hypot(*tip)
        for distance in range(24, 100, 4):
            place = start + distance * (outward + 0.6 * outward[::-1] * (1, -1))
            place = place.clip(16, (viewport.width - 16, viewport.height - 16))
            if all((np.abs(place - other) > (30, 20)).any() for other in placed):
                break
        placed.append(place)
        cv2.line(picture, *np.rint([start, place]).astype(int).tolist(), _WHITE, 1, cv2.LINE_AA)
    for vessel, place in zip(calibers.counted, placed, strict=True):
        _tag(picture, vessel.name, np.add(place, (-9, 5)), 0.45, _LOOK.color(vessel.label))


def _tag(picture: Bytes, text: str, start: Floats, size: float, border: tuple[int, int, int]) -> None:
    (width, height), _ = cv2.getTextSize(text, _FONT, size, 1)
    x, y = np.rint(start).astype(int).tolist()
    for color, thickness in ((_DARK, cv2.FILLED), (border, 1)):
        cv2.rectangle(picture, (x - 3, y - height - 3), (x + width + 3, y + 4), color, thickness)
    cv2.putText(picture, text, (x, y), _FONT, size, _WHITE, 1, cv2.LINE_AA)


def _pixel(viewport: Viewport, point: Floats) -> list[int]:
    return np.rint(viewport.to_screen(point)).astype(int).tolist()
