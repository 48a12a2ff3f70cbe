"""The readings of 0.1.0 and 0.2.0 do not say by what light their photo was taken."""

from dataclasses import replace

from avviewer.network.inputs import FIELD_PX
from avviewer.photo.field import Field, frame_field
from avviewer.photo.modality import find_modality
from avviewer.photo.read import UnreadablePhotoError
from avviewer.study.photos import PhotoRecord
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.review.worklist import load_photo


def with_modality(vessels: VesselMap, photo: PhotoRecord) -> VesselMap:
    """It stays unknown while the photo's file is missing."""
    if vessels.modality or vessels.flaw:
        return vessels
    try:
        rgb = load_photo(photo)
    except UnreadablePhotoError:
        return vessels
    if rgb.shape[:2] != vessels.size:
        return vessels
    frame = frame_field(rgb, Field(vessels.field_outline), FIELD_PX)
    return replace(vessels, modality=find_modality(frame, vessels.disc))
