"""The readings of 0.1.0 and 0.2.0 do not say by what light their photo was taken."""

from dataclasses import replace

from avviewer.network.inputs import FIELD_PX
from avviewer.photo.field import Field, frame_field
from avviewer.photo.modality import find_modality
from avviewer.photo.read import UnreadablePhotoError, hash_if_readable, read_photo
from avviewer.study.photos import PhotoRecord
from avviewer.vessels.vessel_map import VesselMap


def with_modality(vessels: VesselMap, photo: PhotoRecord) -> VesselMap:
    """It stays unknown while the photo's file is missing."""
    if vessels.modality or vessels.flaw or hash_if_readable(photo.path) != photo.hash:
        return vessels
    try:
        rgb = read_photo(photo.path).rgb
    except UnreadablePhotoError:
        return vessels
    if rgb.shape[:2] != vessels.size:
        return vessels
    frame = frame_field(rgb, Field(vessels.field_outline), FIELD_PX)
    return replace(vessels, modality=find_modality(frame, vessels.disc))
