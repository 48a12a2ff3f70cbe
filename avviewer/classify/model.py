"""The LBP ensemble: a probability of artery for each segment."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from avviewer.classify.features import APPEARANCE_COUNT, EVIDENCE_COUNT, Features
from avviewer.classify.forest import Forest, fit_forest
from avviewer.classify.joint import joint_logits, resemblance
from avviewer.vessels.arrays import Floats, Mask
from avviewer.vessels.errors import UserError
from avviewer.vessels.link import Link

FORMAT_VERSION = 1
_MAX_BYTES = 200_000_000
_TREES = 50
# Local trees get half the vote at this many segments, about five photos' worth.
_SEGMENTS_FOR_HALF_THE_VOTE = 1500
_ENSEMBLE_WEIGHT = 0.5
_RESEMBLANCE_WEIGHT = 3
_CALIBRATION = (3.0, 4.0)


@dataclass(frozen=True, eq=False)
class Lesson:
    """The segments of one photo whose labels are known."""

    photo_hash: str
    patient: str
    features: Features
    is_artery: Mask


@dataclass(frozen=True, eq=False)
class Model:
    plain: Forest  # appearance to the probability of an artery, for the papers' segmenters
    stacked: Forest  # the same from appearance and the network's evidence
    trained_on: tuple[tuple[str, str], ...] = ()  # each photo's hash and patient

    @cached_property
    def name(self) -> str:
        """Equal for equal trees, wherever they are stored."""
        digest = hashlib.sha256()
        for forest in (self.plain, self.stacked):
            for array in forest.arrays().values():
                digest.update(array.tobytes())
        return digest.hexdigest()[:8]

    def logits(self, features: Features) -> Floats:
        """Each segment's log odds of being an artery, judged by itself."""
        if features.evidence is None:
            return _trust(features.lengths) * 2 * _log_odds(self.plain.predict(features.appearance))
        # Nearly half of an eye's vessels are arteries, so a leaning of the whole photo is mostly the camera's.
        leaning = np.average(features.evidence[:, 0].clip(-3, 3), weights=features.lengths)
        trees = _log_odds(self.stacked.predict(np.hstack([features.appearance, features.evidence])))
        return _trust(features.lengths) * (features.evidence[:, 0] - 0.7 * leaning + _ENSEMBLE_WEIGHT * trees)

    def probabilities(self, features: Features, links: Sequence[Link]) -> Floats:
        """Each segment's probability of being an artery, given its whole tree and the rest of its photo."""
        logits = self.logits(features)
        alike = resemblance(features.colors, features.lengths / 40, joint_logits(logits, links))
        joint = joint_logits(logits + _RESEMBLANCE_WEIGHT * _trust(features.lengths) * alike, links)
        # Neighbors err together, which propagation takes for agreement: large logits promise too much.
        return expit(_CALIBRATION[0] * np.arcsinh(joint / _CALIBRATION[1]))

    def to_bytes(self) -> bytes:
        header = json.dumps({"version": FORMAT_VERSION, "trained_on": self.trained_on})
        arrays = {"header": np.frombuffer(header.encode(), np.uint8)}
        for kind, forest in (("plain", self.plain), ("stacked", self.stacked)):
            arrays |= {f"{kind}.{name}": array for name, array in forest.arrays().items()}
        buffer = io.BytesIO()
        np.savez_compressed(buffer, allow_pickle=False, **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes, source: str) -> "Model":
        try:
            if sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist()) > _MAX_BYTES:
                raise UserError(f"{source} is larger than the limit of {_MAX_BYTES // 10**6} MB for a model.")
            arrays = dict(np.load(io.BytesIO(content), allow_pickle=False))
            header = json.loads(arrays["header"].tobytes())
            if header["version"] > FORMAT_VERSION:
                raise UserError(f"{source} was made by a newer AV Viewer. Update AV Viewer to use it.")
            plain, stacked = (
                Forest.from_arrays({key.removeprefix(kind): array for key, array in arrays.items()}, count)
                for kind, count in (("plain.", APPEARANCE_COUNT), ("stacked.", APPEARANCE_COUNT + EVIDENCE_COUNT))
            )
            return cls(plain, stacked, tuple((photo, patient) for photo, patient in header["trained_on"]))
        except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError) as error:
            raise UserError(f"{source} is damaged or is not an AV Viewer model.") from error


def _log_odds(probabilities: Floats) -> Floats:
    return logit(probabilities.clip(0.02, 0.98))


def _trust(lengths: Floats) -> Floats:
    """A short segment's evidence says less."""
    return 0.45 * (lengths / 30) ** 0.4


def fit_model(lessons: Sequence[Lesson], on_step: Callable[[float], None]) -> Model:
    appearance = np.vstack([lesson.features.appearance for lesson in lessons])
    evidence = np.vstack([lesson.features.evidence for lesson in lessons if lesson.features.evidence is not None])
    is_artery = np.concatenate([lesson.is_artery for lesson in lessons]).astype(float)
    weights = np.sqrt(np.concatenate([lesson.features.lengths for lesson in lessons]))
    return Model(
        fit_forest(appearance, is_artery, weights, _TREES, lambda done: on_step(done / 2)),
        fit_forest(np.hstack([appearance, evidence]), is_artery, weights, _TREES, lambda done: on_step((1 + done) / 2)),
        tuple((lesson.photo_hash, lesson.patient) for lesson in lessons),
    )


def extend_model(base: Model, lessons: Sequence[Lesson], on_step: Callable[[float], None]) -> Model:
    """Add trees for `lessons`. Their vote grows with their number, so a few cannot undo the base."""
    local = fit_model(lessons, on_step)
    count = sum(len(lesson.is_artery) for lesson in lessons)
    share = count / (count + _SEGMENTS_FOR_HALF_THE_VOTE)
    return replace(
        local,
        plain=Forest.merged([base.plain, local.plain], [1 - share, share]),
        stacked=Forest.merged([base.stacked, local.stacked], [1 - share, share]),
    )
