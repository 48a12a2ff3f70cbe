"""A model, which is an ensemble, the network under it and that network's thresholds, and its file."""

import hashlib
import io
import json
import secrets
import zipfile
import zlib
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from avviewer.assets import asset
from avviewer.classify.ensemble import Ensemble
from avviewer.classify.features import FEATURE_SET
from avviewer.formats.file_errors import check_replaceable
from avviewer.network.inference import NetworkSegmenter, Response
from avviewer.network.inputs import FIELD_PX, FINER_FIELD_PX
from avviewer.network.thresholds import AS_SHIPPED, Thresholds
from avviewer.network.weights import (
    DESIGNS,
    Design,
    Weights,
    checked_weights,
    released_weights,
    shipped_design,
    values_hash,
)
from avviewer.photo.evidence import Evidence
from avviewer.photo.field import Field
from avviewer.vessels.arrays import Bytes, Floats
from avviewer.vessels.errors import UserError

FORMAT_VERSION = 3
SUFFIX = ".avmodel"
_FORMAT = "AV Viewer model"
_MAX_BYTES = 100_000_000
_NETWORK, _RELEASED = "network.", "released."
_NAME_DIGITS = 8
_MOST_THRESHOLD = 10  # logits
# How zipfile, zlib, json and NumPy fail on broken bytes.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, MemoryError, RuntimeError, TypeError, ValueError)


class Basis(NamedTuple):
    """What an ensemble was fitted on. On anything else its answers mean nothing."""

    design: str
    weights: str  # their `values_hash`
    features: str


# Format 1 names none, since there was only this one. An adapted model has its own weights in place of these.
_FIRST_BASIS = Basis("unet-1", "463d6b89082a098d4ed38bd6553791af37a42f2954f5ba42ac42fe9604cb618f", "lbp-1")


@dataclass(frozen=True, eq=False)
class Model:
    ensemble: Ensemble
    weights: Weights | None = None  # None unless the network was adapted
    design: Design = field(default_factory=shipped_design)
    thresholds: Thresholds = AS_SHIPPED
    released: Weights | None = None  # those that its design was released with, if they are no longer shipped
    field_px: int = FIELD_PX  # the width at which its network sees a photo's field

    @cached_property
    def name(self) -> str:
        """Equal for equal numbers on the same network, wherever they are stored."""
        numbers = values_hash(self._arrays())
        # Studies and tables know the models of format 1 by the hash of their numbers alone.
        if self.basis == _basis_in_format_1(self.weights):
            return numbers[:_NAME_DIGITS]
        return hashlib.sha256(" ".join([numbers, *self.basis]).encode()).hexdigest()[:_NAME_DIGITS]

    @cached_property
    def basis(self) -> Basis:
        own = self.weights or self.released
        return Basis(self.design.name, values_hash(own) if own else _released_hash(self.design), FEATURE_SET)

    @property
    def network_weights(self) -> Weights:
        return self.weights or self.released or released_weights(self.design)

    @cached_property
    def network(self) -> NetworkSegmenter:
        own = self.weights or self.released
        if own or self.field_px != FIELD_PX:
            return NetworkSegmenter(own, self.design, self.field_px)
        return _released_network(self.design)

    def evidence(self, rgb: Bytes, field: Field) -> Evidence:
        return self.network.respond(rgb, field).evidence(self.thresholds)

    def standard_evidence(self, rgb: Bytes, field: Field, response: Response) -> Evidence | None:
        """The shipped network's, which has learned no clinic's way of drawing. None if that is this model's own."""
        if self.weights or self.design != shipped_design():
            return shipped_network()(rgb, field)
        return None if self.thresholds == AS_SHIPPED else response.evidence()

    def to_bytes(self, for_this_release: bool = False) -> bytes:
        """With its network's weights, so that no later release has to ship them. This release needs no shipped ones."""
        arrays = self._arrays()
        if not self.weights and (self.released or not for_this_release):
            arrays |= {_RELEASED + name: _halved(value) for name, value in self.network_weights.items()}
        header = json.dumps({"format": _FORMAT, "version": FORMAT_VERSION, **self.basis._asdict()}).encode()
        buffer = io.BytesIO()
        np.savez_compressed(buffer, allow_pickle=False, header=np.frombuffer(header, np.uint8), **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes, source: str) -> "Model":
        """Raises UserError unless the model can run on the very network and features that it was fitted on."""
        try:
            header, arrays = _unpack(content, source)
            weights, released = _named(_NETWORK, arrays), _named(_RELEASED, arrays)
            basis = _basis_in_format_1(weights) if header["version"] == 1 else Basis(*map(header.get, Basis._fields))
            design = _design_for(basis, bool(weights or released), source)
            model = cls(Ensemble.from_arrays(arrays), None, design, _thresholds(arrays), field_px=_field_px(arrays))
            if weights:
                model = replace(model, weights=checked_weights(weights, design))
            elif basis.weights != _released_hash(design):
                model = replace(model, released=checked_weights(released, design))
            if model.basis != basis:
                raise ValueError("other weights than the header names")
        except _DAMAGE as error:
            raise UserError(f"{source} is cut short or damaged. Get a new copy of it, or use another model.") from error
        return model

    def _arrays(self) -> dict[str, Floats]:
        arrays = self.ensemble.arrays() | {_NETWORK + name: value for name, value in (self.weights or {}).items()}
        if self.field_px != FIELD_PX:
            arrays["field_px"] = np.array([self.field_px], float)
        return arrays if self.thresholds == AS_SHIPPED else arrays | {"thresholds": np.array(self.thresholds, float)}


def shipped_network() -> NetworkSegmenter:
    return _released_network(shipped_design())


@cache
def shipped_model() -> Model:
    return read_model(asset("ensemble.npz"))


@cache
def earlier_shipped_model() -> Model:
    """That of 0.2.0. The rounds that were begun with it go on with it."""
    return read_model(asset("ensemble-unet-2.npz"))


def read_model(path: Path) -> Model:
    if not path.is_file():
        raise UserError(f"There is no model file at {path}.")
    _check_size(path.stat().st_size, path.name)
    return Model.from_bytes(path.read_bytes(), path.name)


def check_model_destination(path: Path) -> None:
    """Raises UserError if writing a model to `path` would destroy anything but another model."""
    if path.is_dir() or (path.exists() and path.stat().st_size and not _is_model_file(path)):
        raise UserError(
            f"{path} exists and is not an AV Viewer model, so it is not overwritten."
            f" Name a new file, such as my-camera{SUFFIX}."
        )
    check_replaceable([path])


def write_model(model: Model, path: Path) -> None:
    """A model already at `path` stays whole until the new one is."""
    check_model_destination(path)
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        partial.write_bytes(model.to_bytes())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@cache
def _released_network(design: Design) -> NetworkSegmenter:
    return NetworkSegmenter(None, design)


@cache
def _released_hash(design: Design) -> str:
    return values_hash(released_weights(design))


def _halved(values: Floats) -> Floats:
    """In half precision, unless that changes them."""
    half = values.astype(np.float16)
    return half if np.array_equal(half, values) else values


def _named(prefix: str, arrays: dict[str, Floats]) -> Weights:
    found = (key for key in arrays if key.startswith(prefix))
    return {key.removeprefix(prefix): arrays[key].astype(np.float32) for key in found}


def _thresholds(arrays: dict[str, Floats]) -> Thresholds:
    values = np.asarray(arrays.get("thresholds", AS_SHIPPED), float)
    if values.shape != (2,) or not (np.abs(values) < _MOST_THRESHOLD).all():
        raise ValueError("not thresholds")
    return Thresholds(*values.tolist())


def _field_px(arrays: dict[str, Floats]) -> int:
    if (field_px := np.asarray(arrays.get("field_px", FIELD_PX)).item()) not in (FIELD_PX, FINER_FIELD_PX):
        raise ValueError("not a size that a network is run at")
    return int(field_px)


def _basis_in_format_1(weights: Weights | None) -> Basis:
    return _FIRST_BASIS._replace(weights=values_hash(weights)) if weights else _FIRST_BASIS


def _design_for(basis: Basis, has_weights: bool, source: str) -> Design:
    design = next((each for each in DESIGNS if each.name == basis.design), None)
    if design is None:
        raise UserError(
            f"{source} was made for a network that this AV Viewer does not have. Update AV Viewer to use it."
        )
    if basis.features != FEATURE_SET or not (has_weights or basis.weights == _released_hash(design)):
        raise UserError(
            f"{source} was trained with another version of AV Viewer, and does not fit this one."
            " Retrain to get a model that does."
        )
    return design


def _unpack(content: bytes, source: str) -> tuple[Any, dict[str, Floats]]:
    """The header and the arrays."""
    members = zipfile.ZipFile(io.BytesIO(content)).infolist() if content.startswith(b"PK") else []
    if not any(member.filename == "header.npy" for member in members):
        raise UserError(f"{source} is not an AV Viewer model.")
    _check_size(sum(member.file_size for member in members), source)
    with np.load(io.BytesIO(content), allow_pickle=False) as stored:
        header = json.loads(bytes(stored["header"]))
        if header["version"] > FORMAT_VERSION:
            raise UserError(f"{source} was made by a newer AV Viewer. Update AV Viewer to use it.")
        return header, {key: np.asarray(value) for key, value in stored.items()}


def _is_model_file(path: Path) -> bool:
    """Whether or not this version can use it."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open("header.npy") as header:
            return _FORMAT.encode() in header.read(4096)
    except _DAMAGE:
        return False


def _check_size(size: int, source: str) -> None:
    if size > _MAX_BYTES:
        raise UserError(f"{source} is larger than the limit of {_MAX_BYTES // 10**6} MB for a model.")
