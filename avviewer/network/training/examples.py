"""Labeled photos, prepared for the network."""

from dataclasses import dataclass

import cv2
import numpy as np
from skimage.morphology import skeletonize

from avviewer.network.inputs import FIELD_PX, Levels, network_input
from avviewer.photo.evidence import Evidence
from avviewer.photo.field import Frame, find_field, frame_field, resize
from avviewer.vessels.arrays import Bytes, Floats, Mask
from avviewer.vessels.disc import Disc
from avviewer.vessels.label_image import ARTERY, VEIN
from avviewer.vessels.truth import Truth

_OWN_CAMERA_ZOOMS = (0.85, 1.2)
_ACROSS_AN_EDGE = np.ones((9, 9), np.uint8)
_MOST_UNDRAWN = 0.25


@dataclass(eq=False)
class Example:
    """A photo and its targets. `sharp`, `vessel` and `classes` have twice the frame's resolution."""

    frame: Frame
    levels: Levels
    sharp: Bytes
    vessel: Bytes
    classes: Bytes  # artery only, vein only, crossing
    disc: Floats | None  # x, y and diameter in frame pixels
    zooms: tuple[float, float]  # the least and greatest magnification to train at
    share: float  # how often it is drawn, relative to the others
    model_labelled: bool  # its classes and disc come from the network itself
    known: Bytes | None = None  # how far `vessel` holds, as large as that; None for everywhere
    spots: Floats | None = None  # x and y in frame pixels, at which half of the crops are centered


def make_example(
    rgb: Bytes,
    vessel: Mask,
    artery_and_vein: tuple[Mask, Mask] | None,
    disc: Disc | None,
    zooms: tuple[float, float],
    share: float,
) -> Example:
    frame = frame_field(rgb, find_field(rgb), FIELD_PX)
    artery, vein = artery_and_vein or (np.zeros_like(vessel),) * 2
    classes = np.dstack([artery & ~vein, vein & ~artery, artery & vein])
    circle = None
    if disc is not None:
        circle = np.append(frame.from_photo(np.array([disc.x, disc.y])), disc.diameter * frame.scale)
    return Example(
        frame=frame,
        levels=network_input(frame.rgb, frame.inside)[1],
        sharp=frame.cut(rgb, 2),
        vessel=frame.cut(vessel.astype(np.uint8) * 255, 2),
        classes=frame.cut(classes.astype(np.uint8) * 255, 2),
        disc=circle,
        zooms=zooms,
        share=share,
        model_labelled=artery_and_vein is None,
    )


def adopt_model_labels(example: Example, artery_logit: Floats, disc: Floats | None) -> None:
    """Label the known vessels where the network, averaged along the vessel, is sure of them."""
    size = example.vessel.shape[::-1]
    weight = example.vessel.astype(np.float32)
    logit = cv2.resize(artery_logit, size)
    smooth = cv2.GaussianBlur(logit * weight, (0, 0), 8) / (cv2.GaussianBlur(weight, (0, 0), 8) + 1e-3)
    example.classes[..., 0] = example.vessel * (np.minimum(smooth, logit) > 1.2)
    example.classes[..., 1] = example.vessel * (np.maximum(smooth, logit) < -1.2)
    example.disc = disc


def vouched_example(rgb: Bytes, truth: Truth, evidence: Evidence) -> Example:
    """Targets from what a grader vouched for. Everywhere else the target is `evidence`, so nothing is learned."""
    frame, flags = evidence.frame, truth.vouched
    classes = (flags & ARTERY > 0, flags & VEIN > 0)
    example = make_example(rgb, flags > 0, classes, truth.disc or evidence.disc, _OWN_CAMERA_ZOOMS, 1)
    assert evidence.probability is not None
    seen = resize(evidence.vessel, example.vessel.shape[::-1])
    touched = frame.cut((truth.marks > 0).view(np.uint8) * 255, 2) > 127
    beside = cv2.dilate(example.vessel, _ACROSS_AN_EDGE) > 60
    undrawn = (seen > 127) & ~beside & ~touched
    # A map that leaves out much of what the network sees was drawn to some least width, or only in part.
    if not truth.independent or skeletonize(undrawn).sum() > _MOST_UNDRAWN * skeletonize(seen > 127).sum():
        unreviewed = frame.cut(((truth.shown > 0) & (flags == 0)).view(np.uint8) * 255, 2) > 0
        known = (beside | touched) & (cv2.dilate((undrawn | unreviewed).view(np.uint8), _ACROSS_AN_EDGE) == 0) | touched
        example.vessel = np.where(known, example.vessel, resize(evidence.probability, seen.shape[::-1]))
        example.known = known.view(np.uint8) * 255
    if not truth.independent and touched.any():
        example.spots = np.argwhere(touched)[:, ::-1] / 2
    return example
