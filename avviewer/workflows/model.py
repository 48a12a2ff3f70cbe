"""A model, which is an ensemble and the network under it, and its file."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from avviewer.assets import asset
from avviewer.classify.ensemble import Ensemble
from avviewer.network.inference import NetworkSegmenter
from avviewer.network.weights import Weights, checked_weights, shipped_weights
from avviewer.vessels.arrays import Floats
from avviewer.vessels.errors import UserError

FORMAT_VERSION = 1
SUFFIX = ".avmodel"
_MAX_BYTES = 100_000_000
_NETWORK = "network."


@dataclass(frozen=True, eq=False)
class Model:
    ensemble: Ensemble
    weights: Weights | None = None  # None for the shipped network

    @cached_property
    def name(self) -> str:
        """Equal for equal numbers, wherever they are stored."""
        return _digest(self._arrays())

    @cached_property
    def network_name(self) -> str:
        return _digest(self.weights or shipped_weights())

    @cached_property
    def network(self) -> NetworkSegmenter:
        return NetworkSegmenter(self.weights) if self.weights else shipped_network()

    def to_bytes(self) -> bytes:
        header = json.dumps({"format": "AV Viewer model", "version": FORMAT_VERSION}).encode()
        buffer = io.BytesIO()
        np.savez_compressed(buffer, allow_pickle=False, header=np.frombuffer(header, np.uint8), **self._arrays())
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes, source: str) -> "Model":
        foreign = UserError(f"{source} is not an AV Viewer model.")
        if not content.startswith(b"PK"):
            raise foreign
        try:
            archive = zipfile.ZipFile(io.BytesIO(content))
            if "header.npy" not in archive.namelist():
                raise foreign
            _check_size(sum(member.file_size for member in archive.infolist()), source)
            with np.load(io.BytesIO(content), allow_pickle=False) as stored:
                if json.loads(bytes(stored["header"]))["version"] > FORMAT_VERSION:
                    raise UserError(f"{source} was made by a newer AV Viewer. Update AV Viewer to use it.")
                arrays = {key: np.asarray(value) for key, value in stored.items()}
            weights = {key.removeprefix(_NETWORK): value for key, value in arrays.items() if key.startswith(_NETWORK)}
            return cls(Ensemble.from_arrays(arrays), checked_weights(weights) if weights else None)
        except (
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            LookupError,
            MemoryError,
            RuntimeError,
            TypeError,
            ValueError,
        ) as error:
            raise UserError(f"{source} is cut short or damaged. Export or copy it again.") from error

    def _arrays(self) -> dict[str, Floats]:
        return self.ensemble.arrays() | {_NETWORK + name: value for name, value in (self.weights or {}).items()}


@cache
def shipped_network() -> NetworkSegmenter:
    return NetworkSegmenter(shipped_weights())


@cache
def shipped_model() -> Model:
    return read_model(asset("ensemble.npz"))


def read_model(path: Path) -> Model:
    if not path.is_file():
        raise UserError(f"There is no model file at {path}.")
    _check_size(path.stat().st_size, path.name)
    return Model.from_bytes(path.read_bytes(), path.name)


def write_model(model: Model, path: Path) -> None:
    """A file already at `path` stays whole until the new one is."""
    partial = path.with_name(path.name + ".partial")
    partial.write_bytes(model.to_bytes())
    partial.replace(path)


def _check_size(size: int, source: str) -> None:
    if size > _MAX_BYTES:
        raise UserError(f"{source} is larger than the limit of {_MAX_BYTES // 10**6} MB for a model.")


def _digest(arrays: Mapping[str, Floats]) -> str:
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()[:8]
