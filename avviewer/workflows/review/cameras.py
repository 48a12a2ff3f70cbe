"""Settle the scale of each camera of a study, from the discs of its proposals."""

from avviewer.jobs.progress import Progress, counted
from avviewer.study.codec import decode_map
from avviewer.study.study import Study
from avviewer.workflows.review.worklist import study_scale
from avviewer.workflows.rules.camera_scale import seen_disc, settle_cameras


def settle_study_cameras(study: Study, maker: str, progress: Progress) -> list[str]:
    """Returns what the user should be told. A photo without a proposal has no say."""
    discs = [
        seen_disc(decode_map(stored), photo.patient, photo.eye, study_scale(study, photo).axial_length_mm)
        for photo in counted(study.photos.all(), progress)
        if (stored := study.photos.proposal(photo.id, maker))
    ]
    return settle_cameras(study, discs)
