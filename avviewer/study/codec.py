"""Maps and changes as JSON and plain arrays. docs/formats.md describes both.

A new field of `VesselMap`, `Segment` or `Change` needs a default and an entry in one of the tables below,
and no new format: what was stored without it is read with the default.
"""

import io
import json
import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, replace
from typing import Any, NamedTuple

import numpy as np

from avviewer.study.old_parents import with_parent_as_ties
from avviewer.vessels.change import Change
from avviewer.vessels.disc import Disc
from avviewer.vessels.landmarks import Fovea, Landmark, Side
from avviewer.vessels.modality import Modality
from avviewer.vessels.segment import Concern, Counting, Label, Provenance, Segment, Shape
from avviewer.vessels.signs import Caliper, Finding, Grade, Mark, Sign, Signs
from avviewer.vessels.vessel_map import Tie, VesselMap


class Encoded(NamedTuple):
    facts: str
    geometry: bytes


class DamagedStepError(ValueError):
    pass


class _Conversion(NamedTuple):
    """To JSON's values and back. None needs neither."""

    to_json: Callable[[Any], Any] = lambda value: value
    from_json: Callable[[Any], Any] = lambda value: value

    def write(self, value: Any) -> Any:
        return None if value is None else self.to_json(value)

    def read(self, stored: Any) -> Any:
        return None if stored is None else self.from_json(stored)


_AS_IT_IS = _Conversion()
# Fields of a map, by name.
_MAP_FACTS = {
    "disc": _Conversion(astuple, lambda values: Disc(*values)),
    "model": _AS_IT_IS,
    "blur_px": _AS_IT_IS,
    "flaw": _AS_IT_IS,
    "overruled": _AS_IT_IS,
    "fovea": _Conversion(lambda fovea: (float(fovea.x), float(fovea.y), fovea.vouched), lambda values: Fovea(*values)),
    "side": _Conversion(str, Side),
    "judged": _Conversion(sorted, lambda names: frozenset(map(Landmark, names))),
    "quality": _Conversion(float, float),
    "modality": _Conversion(str, Modality),
    "earlier_widths": _AS_IT_IS,
    "signs": _Conversion(
        lambda signs: {
            "marks": [(sign, float(x), float(y)) for sign, x, y in signs.marks],
            "sought": sorted(signs.sought),
            "grade": signs.grade,
            "findings": sorted(signs.findings),
            "calipers": signs.calipers,
        },
        lambda stored: Signs(
            tuple(Mark(Sign(sign), float(x), float(y)) for sign, x, y in stored["marks"]),
            frozenset(map(Sign, stored["sought"])),
            Grade(stored["grade"]) if stored.get("grade") else None,
            frozenset(map(Finding, stored.get("findings", ()))),
            tuple(Caliper(*map(float, each)) for each in stored.get("calipers", ())),
        ),
    ),
    "ties": _Conversion(
        lambda ties: [[(place.real, place.imag) for place in tie if place is not None] for tie in ties],
        lambda stored: tuple(Tie(complex(*end), complex(*to[0]) if to else None) for end, *to in stored),
    ),
}
# Those of them that an edit can change, each with the field of `Change` that holds its values before and after.
_CHANGED_FACTS = {
    "disc": "discs",
    "flaw": "flaws",
    "fovea": "foveas",
    "side": "sides",
    "judged": "judged",
    "signs": "signs",
    "ties": "ties",
}
# Fields of a segment that are stored only where they differ from their defaults.
_SEGMENT_FACTS = {
    "pinned": _Conversion(sorted, frozenset),
    "counting": _Conversion(str, Counting),
    "dismissed": _Conversion(sorted, lambda names: frozenset(map(Concern, names))),
}
# Fields of a map that hold segments by id, each with the prefix of its arrays.
_SEGMENT_SETS = {"segments": "", "suggestions": "suggestions."}


def encode_map(vessels: VesselMap) -> Encoded:
    facts = {"size": vessels.size, "field": vessels.field_outline.tolist()}
    facts |= {name: conversion.write(getattr(vessels, name)) for name, conversion in _MAP_FACTS.items()}
    arrays: dict[str, Any] = {}
    for name, prefix in _SEGMENT_SETS.items():
        segments = getattr(vessels, name).values()
        facts[name] = [_facts(segment) for segment in segments]
        arrays |= _shape_arrays([segment.shape for segment in segments], prefix)
    return Encoded(json.dumps(facts), _pack(arrays))


def decode_map(encoded: Encoded) -> VesselMap:
    facts, arrays = json.loads(encoded.facts), _unpack(encoded.geometry)
    fields = {name: conversion.read(facts[name]) for name, conversion in _MAP_FACTS.items() if name in facts}
    for name in _SEGMENT_SETS.keys() & facts.keys():
        pairs = zip(facts[name], _shapes(arrays, _SEGMENT_SETS[name]), strict=True)
        fields[name] = {each["id"]: _segment(each, shape) for each, shape in pairs}
    fields.setdefault("earlier_widths", True)
    height, width = facts["size"]
    return VesselMap((height, width), np.array(facts["field"]), **fields)


def encode_change(change: Change) -> Encoded:
    """Only what is new is stored. What it replaced is in the map that the change is applied to."""
    old = {segment.id: segment.shape for segment in change.before}
    reshaped = [segment for segment in change.after if old.get(segment.id) is not segment.shape]
    facts: dict[str, Any] = {
        "title": change.title,
        "segments": [_facts(segment) for segment in change.after],
        "reshaped": [segment.id for segment in reshaped],
        "removed": sorted(old.keys() - {segment.id for segment in change.after}),
    }
    for name, field in _CHANGED_FACTS.items():
        if (values := getattr(change, field)) is not None:
            facts[name] = _MAP_FACTS[name].write(values[1])
    return Encoded(json.dumps(facts), _pack(_shape_arrays([segment.shape for segment in reshaped])))


def decode_change(encoded: Encoded, vessels: VesselMap) -> Change:
    facts = json.loads(encoded.facts)
    shapes = dict(zip(facts["reshaped"], _shapes(_unpack(encoded.geometry)), strict=True))
    after = [_segment(each, shapes.get(each["id"]) or vessels.segments[each["id"]].shape) for each in facts["segments"]]
    replaced = [segment.id for segment in after if segment.id in vessels.segments] + facts["removed"]
    changed: dict[str, Any] = {
        field: (getattr(vessels, name), _MAP_FACTS[name].read(facts[name]))
        for name, field in _CHANGED_FACTS.items()
        if name in facts
    }
    return Change(facts["title"], tuple(vessels.segments[key] for key in replaced), tuple(after), **changed)


def decode_steps(steps: Sequence[Encoded]) -> tuple[VesselMap, list[Change]]:
    """The map that a reading began with, and its changes. Raises DamagedStepError."""
    try:
        first = latest = decode_map(steps[0])
        changes = []
        for number, step in enumerate(steps[1:], 1):
            change = decode_change(step, latest)
            changes.append(with_parent_as_ties(change, latest, (each.facts for each in steps[number::-1])))
            latest = changes[-1].applied_to(latest)
    except Exception as error:  # zipfile, zlib, json and NumPy each have their own ways to fail on broken bytes
        raise DamagedStepError from error
    return first, changes


def meaning(steps: Sequence[Encoded]) -> list[Encoded]:
    """Equal for steps that say the same, whichever release or computer wrote them. Raises DamagedStepError."""
    first, changes = decode_steps(steps)
    return [encode_map(first), *(encode_change(replace(change, title="")) for change in changes)]


def _facts(segment: Segment) -> dict[str, Any]:
    unusual = (name for name in _SEGMENT_FACTS if getattr(segment, name) != getattr(Segment, name))
    return {
        "id": segment.id,
        "label": segment.label,
        "artery_probability": segment.artery_probability,
        "provenance": segment.provenance,
        "excluded": sorted(segment.excluded),
        **{name: _SEGMENT_FACTS[name].write(getattr(segment, name)) for name in unusual},
    }


def _segment(facts: dict[str, Any], shape: Shape) -> Segment:
    return Segment(
        facts["id"],
        shape,
        Label(facts["label"]),
        facts["artery_probability"],
        Provenance(facts["provenance"]),
        frozenset(facts["excluded"]),
        **{name: conversion.read(facts[name]) for name, conversion in _SEGMENT_FACTS.items() if name in facts},
    )


def _shape_arrays(shapes: Sequence[Shape], prefix: str = "") -> dict[str, Any]:
    if not shapes:
        return {}
    points = [np.column_stack([shape.centerline, shape.widths, shape.walls]) for shape in shapes]
    pixels = np.concatenate([shape.pixels for shape in shapes])
    return {
        f"{prefix}counts": np.array([(len(shape.centerline), len(shape.pixels)) for shape in shapes], np.int32),
        f"{prefix}points": np.concatenate(points).astype(np.float32),
        # Nearly all differences are 1, which compresses to almost nothing.
        f"{prefix}pixel_steps": np.diff(pixels, prepend=0).astype(np.int32),
    }


def _shapes(arrays: Mapping[str, Any], prefix: str = "") -> list[Shape]:
    if f"{prefix}counts" not in arrays:
        return []
    point_ends, pixel_ends = np.cumsum(arrays[f"{prefix}counts"], axis=0)[:-1].T
    # Copies, or one shape in a cache would keep the arrays of its whole map in memory.
    points = map(np.copy, np.split(arrays[f"{prefix}points"], point_ends))
    pixels = map(np.copy, np.split(np.cumsum(arrays[f"{prefix}pixel_steps"], dtype=np.int32), pixel_ends))
    return [Shape(part[:, :2], part[:, 2], own, part[:, 3:]) for part, own in zip(points, pixels, strict=True)]


def _pack(arrays: Mapping[str, Any]) -> bytes:
    if not arrays:
        return b""
    # As `np.savez_compressed`, whose level of compression takes four times as long for a tenth less.
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)
    return buffer.getvalue()


def _unpack(geometry: bytes) -> Mapping[str, Any]:
    return np.load(io.BytesIO(geometry), allow_pickle=False) if geometry else {}
