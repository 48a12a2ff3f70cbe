"""LBP features, a small perceptron and a morphological clean-up (Zabihi et al., sections 2.2 and 2.3)."""

import io
from collections.abc import Iterable
from dataclasses import dataclass, fields

import cv2
import numpy as np

from avviewer.photo.contrast import shrink
from avviewer.photo.enhance import PAPER_FIELD_PX, enhancement_gain, stretch_colors
from avviewer.photo.evidence import Evidence
from avviewer.photo.field import Field, Frame, find_field, frame_field
from avviewer.photo.lbp import pixel_features
from avviewer.segment.skeleton import without_specks
from avviewer.vessels.arrays import Bytes, Floats, Mask

_HIDDEN_NEURONS = 5
_LEAST_AREA_PX = 20
_SAMPLES_PER_PHOTO = 8000


@dataclass(frozen=True, eq=False)
class LbpMlpSegmenter:
    hidden_weights: Floats
    hidden_bias: Floats
    output_weights: Floats
    output_bias: Floats  # includes the threshold

    def __call__(self, rgb: Bytes, field: Field) -> Evidence:
        frame = frame_field(rgb, field, PAPER_FIELD_PX)
        vessel = _clean_up(self._score(_features(frame)) > 0, frame)
        return Evidence(frame, cv2.GaussianBlur(vessel.view(np.uint8) * 255, (0, 0), 0.6))

    def _score(self, features: Floats) -> Floats:
        hidden = np.tanh(features @ self.hidden_weights + self.hidden_bias)
        return np.asarray(hidden @ self.output_weights + self.output_bias)

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, **{field.name: getattr(self, field.name) for field in fields(self)})
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "LbpMlpSegmenter":
        return cls(**np.load(io.BytesIO(content)))

    @classmethod
    def fit(cls, photos: Iterable[tuple[Bytes, Mask]], seed: int = 0) -> "LbpMlpSegmenter":
        """Train on photos with their vessel masks, and set the threshold for the best Dice on them."""
        from sklearn.neural_network import MLPClassifier  # noqa: PLC0415 - slow to import

        random = np.random.default_rng(seed)
        examples, rows, answers = [], [], []
        for rgb, vessel in photos:
            frame = frame_field(rgb, find_field(rgb), PAPER_FIELD_PX)
            features, truth = _features(frame), frame.cut(vessel.astype(np.uint8) * 255) > 127
            chosen = random.choice(np.flatnonzero(frame.inside), _SAMPLES_PER_PHOTO)
            examples.append((frame, features, truth))
            rows.append(features.reshape(truth.size, -1)[chosen])
            answers.append(truth.ravel()[chosen])
        mlp = MLPClassifier((_HIDDEN_NEURONS,), "tanh", batch_size=500, learning_rate_init=0.01, random_state=seed).fit(
            np.concatenate(rows), np.concatenate(answers)
        )
        weights = (mlp.coefs_[0], mlp.intercepts_[0], mlp.coefs_[1][:, 0])
        scores = [cls(*weights, mlp.intercepts_[1])._score(features) for _, features, _ in examples]

        def dice(threshold: float) -> float:
            pairs = [
                (_clean_up(score > threshold, frame), truth)
                for score, (frame, _, truth) in zip(scores, examples, strict=True)
            ]
            return float(np.mean([(found & truth).sum() / (found.sum() + truth.sum()) for found, truth in pairs]))

        return cls(*weights, mlp.intercepts_[1] - max(np.arange(-2.5, 0.5, 0.1), key=dice))


def _features(frame: Frame) -> Floats:
    """The paper's six features of the enhanced green channel, standardized within the photo."""
    green = stretch_colors(frame.rgb, enhancement_gain(frame.rgb, frame.inside))[..., 1]
    features = pixel_features(cv2.GaussianBlur(green, (0, 0), 0.8))
    within = features[frame.inside]
    return np.asarray((features - within.mean(0)) / (within.std(0) + 1e-6))


def _clean_up(vessel: Mask, frame: Frame) -> Mask:
    disk = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (3, 3))
    eroded = cv2.erode((vessel & shrink(frame.inside, 5)).view(np.uint8), disk).view(bool)
    return cv2.dilate(without_specks(eroded, _LEAST_AREA_PX).view(np.uint8), disk).view(bool)
