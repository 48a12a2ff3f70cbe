"""LBP features, a small perceptron and a morphological clean-up (Zabihi et al., sections 2.2 and 2.3)."""

import io
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from avviewer.photo.contrast import shrink, split_lighting
from avviewer.photo.enhance import PAPER_FIELD_PX, enhancement_gain, stretch_colors
from avviewer.photo.evidence import Evidence
from avviewer.photo.field import Field, Frame, find_field, frame_field
from avviewer.photo.lbp import pixel_features
from avviewer.photo.masks import without_specks
from avviewer.segmenters.matched_filter import filter_response
from avviewer.vessels.arrays import Bytes, Floats, Mask

PAPER_FPR = 0.034  # the false positive rate that the threshold is set to
_HIDDEN_NEURONS = 5
_LEAST_AREA_PX = 40
_RIM_PX = 3
_SAMPLES_PER_PHOTO = 8000
_ARRAYS = ("hidden_weights", "hidden_bias", "output_weights", "output_bias")


def enhanced_green(frame: Frame) -> Bytes:
    return stretch_colors(frame.rgb, enhancement_gain(frame.rgb, frame.inside))[..., 1]


@dataclass(frozen=True)
class LbpMlpRecipe:
    """`extended` adds two features that LBP is blind to, darkness and length, and keeps vessels under 3 pixels wide."""

    extended: bool = True
    enhance: Callable[[Frame], Bytes] = enhanced_green

    def features(self, frame: Frame) -> Floats:
        """(height, width, features), each standardized within the photo."""
        inside, green = shrink(frame.inside, _RIM_PX), np.ascontiguousarray(self.enhance(frame))
        features = pixel_features(cv2.GaussianBlur(green, (0, 0), 0.8) if self.extended else green)
        if self.extended:
            plain = np.ascontiguousarray(frame.rgb[..., 1])
            ground = cv2.medianBlur(plain, 21).astype(np.float32)
            lines = filter_response(split_lighting(frame.rgb, inside, 10)[0][..., 1], sigma_px=0.9, length_px=9)
            features = np.dstack([features, (plain - ground) / (ground + 10) * inside, lines])
        return np.asarray((features - features[inside].mean(0)) / (features[inside].std(0) + 1e-6))

    def clean_up(self, vessel: Mask, frame: Frame) -> Mask:
        vessel = vessel & shrink(frame.inside, _RIM_PX)
        if self.extended:
            return without_specks(vessel, _LEAST_AREA_PX)
        disk = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (3, 3))
        eroded = cv2.erode(vessel.view(np.uint8), disk).view(bool)
        return cv2.dilate(without_specks(eroded, _LEAST_AREA_PX // 2).view(np.uint8), disk).view(bool)


@dataclass(frozen=True, eq=False)
class LbpMlpSegmenter:
    hidden_weights: Floats
    hidden_bias: Floats
    output_weights: Floats
    output_bias: Floats  # includes the threshold
    recipe: LbpMlpRecipe

    def __call__(self, rgb: Bytes, field: Field) -> Evidence:
        frame = frame_field(rgb, field, PAPER_FIELD_PX)
        vessel = self.recipe.clean_up(self.score(self.recipe.features(frame)) > 0, frame)
        return Evidence(frame, vessel.view(np.uint8) * 255)

    def score(self, features: Floats) -> Floats:
        """Above zero for a vessel."""
        hidden = np.tanh(features @ self.hidden_weights + self.hidden_bias)
        return np.asarray(hidden @ self.output_weights + self.output_bias, np.float32)

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, extended=self.recipe.extended, **{name: getattr(self, name) for name in _ARRAYS})
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "LbpMlpSegmenter":
        arrays = np.load(io.BytesIO(content))
        return cls(**{name: arrays[name] for name in _ARRAYS}, recipe=LbpMlpRecipe(bool(arrays["extended"])))

    @classmethod
    def fit(cls, photos: Iterable[tuple[Bytes, Mask]], recipe: LbpMlpRecipe, seed: int = 0) -> "LbpMlpSegmenter":
        """Train on photos with their vessel masks, and set the threshold for the paper's FPR on them."""
        from sklearn.neural_network import MLPClassifier  # noqa: PLC0415 - slow to import

        random = np.random.default_rng(seed)
        examples, rows, answers = [], [], []
        for rgb, vessel in photos:
            frame = frame_field(rgb, find_field(rgb), PAPER_FIELD_PX)
            features, truth = recipe.features(frame), frame.cut(vessel.astype(np.uint8) * 255) > 127
            chosen = random.choice(np.flatnonzero(frame.inside), _SAMPLES_PER_PHOTO)
            examples.append((frame, features, frame.inside & ~truth))
            rows.append(features.reshape(truth.size, -1)[chosen])
            answers.append(truth.ravel()[chosen])
        mlp = MLPClassifier(
            (_HIDDEN_NEURONS,), "tanh", batch_size=500, learning_rate_init=0.01, max_iter=80, random_state=seed
        )
        warnings.filterwarnings("ignore", "Stochastic Optimizer: Maximum iterations", module="sklearn")
        mlp.fit(np.concatenate(rows), np.concatenate(answers))
        fitted = cls(mlp.coefs_[0], mlp.intercepts_[0], mlp.coefs_[1][:, 0], mlp.intercepts_[1], recipe)
        scored = [(frame, fitted.score(features), background) for frame, features, background in examples]
        thresholds = np.arange(1, -4, -0.25)
        rates = [
            np.mean([recipe.clean_up(score > at, frame)[background].mean() for frame, score, background in scored])
            for at in thresholds
        ]
        return replace(fitted, output_bias=fitted.output_bias - np.interp(PAPER_FPR, rates, thresholds))
