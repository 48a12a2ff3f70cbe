"""The readings of 0.1.0 and 0.2.0 do not say by what light their photo was taken, and have widths of their own kind.

What is stored stays as it is. While a photo's file is missing, its map is used as it was stored.
"""

from dataclasses import replace

from avviewer.analysis.model import shipped_network
from avviewer.measure.widths.walls import measure_walls
from avviewer.network.inputs import FIELD_PX
from avviewer.photo.field import Field, frame_field
from avviewer.photo.modality import find_modality
from avviewer.photo.read import UnreadablePhotoError
from avviewer.study.photos import PhotoRecord
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.review.worklist import load_photo


def with_modality(vessels: VesselMap, photo: PhotoRecord) -> VesselMap:
    if vessels.modality or (rgb := _picture(vessels, photo)) is None:
        return vessels
    frame = frame_field(rgb, Field(vessels.field_outline), FIELD_PX)
    return replace(vessels, modality=find_modality(frame, vessels.disc))


def comparable(vessels: VesselMap, photo: PhotoRecord) -> VesselMap:
    """For a change between visits, which would otherwise measure the difference between two methods."""
    vessels = with_modality(vessels, photo)
    if not vessels.earlier_widths or (rgb := _picture(vessels, photo)) is None:
        return vessels
    segments, seen = vessels.segments.values(), shipped_network()(rgb, Field(vessels.field_outline))
    shapes, blur_px = measure_walls(rgb, [each.shape for each in segments], seen)
    measured = (replace(each, shape=shape) for each, shape in zip(segments, shapes, strict=True))
    return replace(vessels, blur_px=blur_px, earlier_widths=False).with_segments(measured)


def _picture(vessels: VesselMap, photo: PhotoRecord) -> Bytes | None:
    if vessels.flaw:
        return None
    try:
        rgb = load_photo(photo)
    except UnreadablePhotoError:
        return None
    return rgb if rgb.shape[:2] == vessels.size else None
