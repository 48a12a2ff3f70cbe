"""Labeled photos, prepared for the network."""

from dataclasses import dataclass

import cv2
import numpy as np

from avviewer.network.inputs import FIELD_PX, Levels, network_input
from avviewer.photo.field import Frame, find_field, frame_field
from avviewer.vessels.arrays import Bytes, Floats, Mask
from avviewer.vessels.disc import Disc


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
