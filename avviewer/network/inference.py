"""The network's evidence for a photo."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from avviewer.network.disc import fit_disc, shows_two_discs
from avviewer.network.inputs import FIELD_PX, as_batch, network_input
from avviewer.network.runtime import Runner
from avviewer.network.thresholds import AS_SHIPPED, Thresholds, VesselPeaks
from avviewer.network.weights import Design, Weights, released_weights, shipped_design
from avviewer.photo.evidence import Evidence
from avviewer.photo.field import Field, Frame, frame_field, resize
from avviewer.vessels.arrays import Bytes, Floats
from avviewer.vessels.disc import Disc

OUTPUTS = ("vessel", "artery", "crossing", "disc")
# The network is trained on mirrored photos too, yet errs differently on each view.
_MIRRORINGS: tuple[tuple[int, ...], ...] = ((), (2, 3))


@dataclass(frozen=True, eq=False)
class Response:
    """What the network says of a photo, before any threshold."""

    frame: Frame
    vessel_logit: Floats  # at twice the frame's resolution
    artery_logit: Floats
    crossing_logit: Floats
    disc: Disc | None
    design: Design
    two_discs: bool = False

    @cached_property
    def ridges(self) -> VesselPeaks:
        return VesselPeaks.of(_probability(self.vessel_logit, -self.design.vessel_logit))

    def evidence(self, thresholds: Thresholds = AS_SHIPPED) -> Evidence:
        # Suggestions and the Pen go by the probability, and so become as much bolder as the map.
        probability = cv2.convertScaleAbs(_probability(self.vessel_logit, thresholds.sensitivity), alpha=255)
        vessel = self.ridges.vessel(thresholds)
        return Evidence(
            self.frame, vessel, self.artery_logit, self.disc, probability, self.crossing_logit, self.two_discs
        )


class NetworkSegmenter:
    def __init__(self, weights: Weights | None, design: Design | None = None, field_px: int = FIELD_PX) -> None:
        """Without `weights`, it has those that the design was released with."""
        self._design = design = design or shipped_design()
        self._field_px = field_px
        if weights is None and design.quantized:
            self._run = Runner(design.quantized, {})
        else:
            self._run = Runner(design.graph, weights or released_weights(design))

    def __call__(self, rgb: Bytes, field: Field) -> Evidence:
        return self.respond(rgb, field).evidence()

    def respond(self, rgb: Bytes, field: Field) -> Response:
        """In the usual frame, at whatever size it has seen the photo."""
        seen = self.respond_at_own_size(rgb, field)
        if self._field_px == FIELD_PX:
            return seen
        frame = frame_field(rgb, field, FIELD_PX)
        height, width = frame.inside.shape
        return replace(
            seen,
            frame=frame,
            vessel_logit=resize(seen.vessel_logit, (2 * width, 2 * height)),
            artery_logit=resize(seen.artery_logit, (width, height)),
            crossing_logit=resize(seen.crossing_logit, (width, height)),
        )

    def respond_at_own_size(self, rgb: Bytes, field: Field) -> Response:
        frame = frame_field(rgb, field, self._field_px)
        height, width = frame.inside.shape
        vessel, artery, crossing, disc = self._logits(as_batch(network_input(frame.rgb, frame.inside)[0]))
        disc = disc[: round(height / 8), : round(width / 8)]
        circle = fit_disc(disc, frame.inside)
        found = None
        if circle is not None:
            x, y = frame.to_photo(circle[:2]).tolist()
            found = Disc(x, y, float(circle[2] / frame.scale))
        logits = vessel[: 2 * height, : 2 * width], artery[:height, :width], crossing[:height, :width]
        return Response(frame, *logits, found, self._design, shows_two_discs(disc))

    def _logits(self, batch: Floats) -> list[Floats]:
        views = []
        for axes in _MIRRORINGS:
            outputs = self._run(np.flip(batch, axes), OUTPUTS)
            views.append([np.flip(output, axes)[0, 0] for output in outputs])
        return [sum(outputs[1:], outputs[0]) / len(views) for outputs in zip(*views, strict=True)]


def _probability(logit: Floats, shift: float) -> Floats:
    """As `scipy.special.expit`, in a third of its time and without its copies."""
    values = np.multiply(logit, 0.5)
    values += shift / 2
    np.tanh(values, out=values)
    values += 1
    values /= 2
    return values
