"""The network's evidence for a photo."""

import cv2
import numpy as np
from scipy.special import expit

from avviewer.network.disc import fit_disc
from avviewer.network.inputs import FIELD_PX, as_batch, network_input
from avviewer.network.runtime import Runner
from avviewer.network.weights import Design, Weights, shipped_design
from avviewer.photo.evidence import Evidence
from avviewer.photo.field import Field, frame_field
from avviewer.vessels.arrays import Bytes, Floats
from avviewer.vessels.disc import Disc

OUTPUTS = ("vessel", "artery", "crossing", "disc")
# The network is trained on mirrored photos too, yet errs differently on each view.
_MIRRORINGS: tuple[tuple[int, ...], ...] = ((), (2, 3))
_FAINTEST_PEAK = 0.55
_EDGE_GAIN = 0.86  # on the share of its peak that a pixel has; the edge lies where that makes a half


class NetworkSegmenter:
    def __init__(self, weights: Weights, design: Design | None = None) -> None:
        design = design or shipped_design()
        self._run, self._vessel_logit = Runner(design.graph, weights), design.vessel_logit

    def __call__(self, rgb: Bytes, field: Field) -> Evidence:
        frame = frame_field(rgb, field, FIELD_PX)
        height, width = frame.inside.shape
        vessel, artery, crossing, disc = self._logits(as_batch(network_input(frame.rgb, frame.inside)[0]))
        circle = fit_disc(disc[: round(height / 8), : round(width / 8)], frame.inside)
        found = None
        if circle is not None:
            x, y = frame.to_photo(circle[:2]).tolist()
            found = Disc(x, y, float(circle[2] / frame.scale))
        vessel = vessel[: 2 * height, : 2 * width]
        return Evidence(
            frame,
            _against_peak(expit(vessel - self._vessel_logit)),
            artery[:height, :width],
            found,
            cv2.convertScaleAbs(expit(vessel), alpha=255),
            crossing[:height, :width],
        )

    def _logits(self, batch: Floats) -> list[Floats]:
        views = []
        for axes in _MIRRORINGS:
            outputs = self._run(np.flip(batch, axes), OUTPUTS)
            views.append([np.flip(output, axes)[0, 0] for output in outputs])
        return [np.add.reduce(outputs) / len(views) for outputs in zip(*views, strict=True)]


def _against_peak(probability: Floats) -> Bytes:
    """Put each vessel's edge near half of its own peak, which keeps faint vessels without widening strong ones."""
    probability = cv2.GaussianBlur(probability, (0, 0), 0.7)  # or a fading tip breaks into dots
    peak = cv2.GaussianBlur(cv2.dilate(probability, np.ones((7, 7), np.uint8)), (0, 0), 2)
    return cv2.divide(probability, np.maximum(peak, _FAINTEST_PEAK), scale=255 * _EDGE_GAIN, dtype=cv2.CV_8U)
