"""Keep all readings of a photo on one picture.

Studies and packets of format 1 hold readings of a TIFF's preview page, or of a DICOM file's oblong pixels.
A photo keeps the picture that its first reading was made on, and a reading that comes later is brought to it.
"""

import json
from dataclasses import replace

import cv2
import numpy as np

from avviewer.photo.field import Field, NoFieldError, find_field
from avviewer.study.codec import Encoded, decode_steps, encode_map
from avviewer.study.photos import PhotoId
from avviewer.study.study import Study
from avviewer.vessels.arrays import Bytes, Floats, Ints, Mask
from avviewer.vessels.change import after_changes
from avviewer.vessels.segment import Shape
from avviewer.vessels.signs import Mark
from avviewer.vessels.vessel_map import Tie, VesselMap

_MOST_LEFT_OUT = 0.03  # of the field's area; its dim rim alone accounts for less


def fitted_map(study: Study, photo: PhotoId, vessels: VesselMap) -> VesselMap:
    """A map from elsewhere, ready to be stored as a reading of `photo`."""
    size = study.photos.settle_size(photo, vessels.size)
    return vessels if size == vessels.size else _resized(vessels, size)


def fitted_steps(study: Study, photo: PhotoId, steps: list[Encoded]) -> list[Encoded]:
    """The same for a reading's steps. One that has to be resized keeps its outcome, without the steps to undo."""
    height, width = json.loads(steps[0].facts)["size"]
    if (size := study.photos.settle_size(photo, (height, width))) == (height, width):
        return steps
    return [encode_map(_resized(after_changes(*decode_steps(steps)), size))]


def within_field(rgb: Bytes, vessels: VesselMap) -> Bytes:
    """The photo, blackened beyond the reading's field if that left out retina: the reading says nothing of it."""
    inside = Field(vessels.field_outline).mask(rgb.shape)
    return rgb * inside[..., None] if _leaves_out_retina(rgb, inside) else rgb


def _leaves_out_retina(rgb: Bytes, inside: Mask) -> bool:
    try:
        found = find_field(rgb).mask(rgb.shape)
    except NoFieldError:
        return True
    return bool(np.count_nonzero(found & ~inside) > _MOST_LEFT_OUT * np.count_nonzero(found))


def _resized(vessels: VesselMap, size: tuple[int, int]) -> VesselMap:
    scales = np.divide(size, vessels.size)[::-1]

    def moved(points: Floats) -> Floats:
        return (points + 0.5) * scales - 0.5

    def moved_place(place: complex) -> complex:
        return complex(*moved(np.array([place.real, place.imag])))

    def reshaped(shape: Shape) -> Shape:
        # A width lies across the vessel, so it grows as the area does, less the growth along the vessel.
        across = scales.prod() / np.hypot(*(shape.normals[:, ::-1] * scales).T)
        pixels = _resized_pixels(shape.pixels, vessels.size, size)
        return Shape(moved(shape.centerline), shape.widths * across, pixels, shape.walls * across[:, None])

    mean_scale, disc = float(np.sqrt(scales.prod())), vessels.disc
    if disc:
        x, y = moved(np.array([disc.x, disc.y])).tolist()
        disc = replace(disc, x=x, y=y, diameter=disc.diameter * mean_scale)
    if fovea := vessels.fovea:
        x, y = moved(np.array([fovea.x, fovea.y])).tolist()
        fovea = replace(fovea, x=x, y=y)
    suggestions = {key: replace(each, shape=reshaped(each.shape)) for key, each in vessels.suggestions.items()}
    outline, blur_px = moved(vessels.field_outline), vessels.blur_px * mean_scale
    resized = replace(
        vessels, size=size, field_outline=outline, disc=disc, blur_px=blur_px, fovea=fovea, suggestions=suggestions
    )
    marks = tuple(Mark(sign, *moved(np.array([x, y])).tolist()) for sign, x, y in vessels.signs.marks)
    ties = tuple(Tie(moved_place(end), None if to is None else moved_place(to)) for end, to in vessels.ties)
    resized = replace(resized, signs=replace(vessels.signs, marks=marks), ties=ties)
    return resized.with_segments(replace(each, shape=reshaped(each.shape)) for each in vessels.segments.values())


def _resized_pixels(pixels: Ints, old: tuple[int, int], new: tuple[int, int]) -> Ints:
    mask = np.zeros(old, np.uint8)
    mask.ravel()[pixels] = 255
    resized = cv2.resize(mask, new[::-1], interpolation=cv2.INTER_AREA if new < old else cv2.INTER_LINEAR)
    # A vessel that has become thinner than a pixel keeps the pixels that it covers most.
    return np.flatnonzero(resized > resized.max() // 2).astype(np.int32)
