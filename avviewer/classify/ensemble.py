"""The LBP ensemble: a probability of artery for each segment."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from avviewer.classify.features import APPEARANCE_COUNT, EVIDENCE_COUNT, Features
from avviewer.classify.forest import Forest
from avviewer.classify.joint import Links, joint_logits, resemblance
from avviewer.vessels.arrays import Floats

STACKED_COUNT = APPEARANCE_COUNT + EVIDENCE_COUNT

# These were set together with the first shipped network. benchmarks.accuracy shows their effect, on the labels and on
# how well the stated doubts hold. Lengths are pixels of the features' frame, and logits are natural log odds.
_MOST_LEANING_LOGIT = 3  # of one segment, so that a few sure ones do not set the photo's leaning
_LEANING_REMOVED = 0.7  # the share of that leaning which is put down to the camera
_MOST_LINEAR_LOGIT = 10
_SUREST_FOREST = 0.98  # a probability; a forest whose trees all agree would otherwise give an infinite logit
_PLAIN_WEIGHT = 2  # of the forest's logit, where it votes without a network
_TYPICAL_LENGTH_PX, _TYPICAL_TRUST = 30, 0.45  # the factor on the logit of a segment of that length
_TRUST_EXPONENT = 0.4  # of the length; less than a root, since the errors along a segment are not independent
_RESEMBLANCE_LENGTH_PX = 40  # a segment of this length is one observation of its photo's colors
_RESEMBLANCE_WEIGHT = 3  # logits, for a segment that looks just like its photo's other arteries
_CALIBRATION_KNEE = 4.0  # the logit beyond which calibrated ones grow only logarithmically
_CALIBRATION_SCALE = 3.0  # logits


@dataclass(frozen=True, eq=False)
class Ensemble:
    plain: Forest  # appearance to the probability of an artery, for the papers' segmenters
    stacked: Forest  # the same from appearance and the network's evidence
    linear: Floats  # log odds from the stacked features and a constant. Only the models of 0.1.0 and 0.2.0 weigh it
    blend: Floats  # the weights of the network's evidence, of `stacked` and of `linear`
    # Segments of the public data: stacked features, 1 for an artery, and a weight. Retraining mixes them in.
    summary: Floats

    def logits(self, features: Features) -> Floats:
        """Each segment's log odds of being an artery, judged by itself."""
        if features.evidence is None:
            return _trust(features.lengths) * _PLAIN_WEIGHT * _log_odds(self.plain.predict(features.rows))
        # Nearly half of an eye's vessels are arteries, so a leaning of the whole photo is mostly the camera's.
        network = features.evidence[:, 0]
        leaning = np.average(network.clip(-_MOST_LEANING_LOGIT, _MOST_LEANING_LOGIT), weights=features.lengths)
        votes = [
            network - _LEANING_REMOVED * leaning,
            _log_odds(self.stacked.predict(features.rows)),
            (features.rows @ self.linear[:-1] + self.linear[-1]).clip(-_MOST_LINEAR_LOGIT, _MOST_LINEAR_LOGIT),
        ]
        return _trust(features.lengths) * (self.blend @ votes)

    def probabilities(self, features: Features, links: Links) -> Floats:
        """Each segment's probability of being an artery, given its whole tree and the rest of its photo."""
        logits = self.logits(features)
        alike = resemblance(features.colors, features.lengths / _RESEMBLANCE_LENGTH_PX, joint_logits(logits, links))
        joint = joint_logits(logits + _RESEMBLANCE_WEIGHT * _trust(features.lengths) * alike, links)
        # Neighbors err together, which propagation takes for agreement: large logits promise too much.
        return expit(_CALIBRATION_SCALE * np.arcsinh(joint / _CALIBRATION_KNEE))

    def arrays(self) -> dict[str, Floats]:
        arrays = {"linear": self.linear, "blend": self.blend, "summary": self.summary}
        for kind, forest in (("plain", self.plain), ("stacked", self.stacked)):
            arrays |= {f"{kind}.{name}": array for name, array in forest.arrays().items()}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats]) -> "Ensemble":
        """Raises KeyError or ValueError for arrays that are not an ensemble's."""
        plain, stacked = (
            Forest.from_arrays({key.removeprefix(kind): array for key, array in arrays.items()}, count)
            for kind, count in (("plain.", APPEARANCE_COUNT), ("stacked.", STACKED_COUNT))
        )
        linear, blend, summary = rest = [arrays[name] for name in ("linear", "blend", "summary")]
        shapes = (linear.shape, blend.shape, summary.shape[1:])
        if shapes != ((STACKED_COUNT + 1,), (3,), (STACKED_COUNT + 2,)) or not all(np.isfinite(a).all() for a in rest):
            raise ValueError("not an ensemble")
        return cls(plain, stacked, linear, blend, summary)


def _log_odds(probabilities: Floats) -> Floats:
    return logit(probabilities.clip(1 - _SUREST_FOREST, _SUREST_FOREST))


def _trust(lengths: Floats) -> Floats:
    """A short segment's evidence says less."""
    return _TYPICAL_TRUST * (lengths / _TYPICAL_LENGTH_PX) ** _TRUST_EXPONENT
