"""Maps and changes as JSON and plain arrays. docs/formats.md describes both."""

import io
import json
from collections.abc import Sequence
from dataclasses import astuple
from typing import Any, NamedTuple

import numpy as np

from avviewer.vessels.change import Change
from avviewer.vessels.disc import Disc
from avviewer.vessels.segment import Label, Provenance, Segment, Shape
from avviewer.vessels.vessel_map import VesselMap


class Encoded(NamedTuple):
    facts: str
    geometry: bytes


def encode_map(vessels: VesselMap) -> Encoded:
    facts = {
        "size": vessels.size,
        "field": vessels.field_outline.tolist(),
        "disc": vessels.disc and astuple(vessels.disc),
        "model": vessels.model,
        "blur_px": vessels.blur_px,
        "flaw": vessels.flaw,
        "segments": [_facts(segment) for segment in vessels.segments.values()],
    }
    return Encoded(json.dumps(facts), _encode_shapes([segment.shape for segment in vessels.segments.values()]))


def decode_map(encoded: Encoded) -> VesselMap:
    facts = json.loads(encoded.facts)
    segments = [_segment(*pair) for pair in zip(facts["segments"], _decode_shapes(encoded.geometry), strict=True)]
    height, width = facts["size"]
    vessels = VesselMap(
        (height, width),
        np.array(facts["field"]),
        {},
        _disc(facts["disc"]),
        facts["model"],
        facts["blur_px"],
        facts["flaw"],
    )
    return vessels.with_segments(segments)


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
    if change.discs is not None:
        facts["disc"] = change.discs[1] and astuple(change.discs[1])
    if change.flaws is not None:
        facts["flaw"] = change.flaws[1]
    return Encoded(json.dumps(facts), _encode_shapes([segment.shape for segment in reshaped]))


def decode_change(encoded: Encoded, vessels: VesselMap) -> Change:
    facts = json.loads(encoded.facts)
    shapes = dict(zip(facts["reshaped"], _decode_shapes(encoded.geometry), strict=True))
    after = [_segment(each, shapes.get(each["id"]) or vessels.segments[each["id"]].shape) for each in facts["segments"]]
    replaced = [segment.id for segment in after if segment.id in vessels.segments] + facts["removed"]
    discs = (vessels.disc, _disc(facts["disc"])) if "disc" in facts else None
    flaws = (vessels.flaw, facts["flaw"]) if "flaw" in facts else None
    return Change(facts["title"], tuple(vessels.segments[key] for key in replaced), tuple(after), discs, flaws)


def replay(steps: Sequence[Encoded]) -> list[VesselMap]:
    """The map after each step of a reading. Raises ValueError if one of them is damaged."""
    try:
        maps = [decode_map(steps[0])]
        for step in steps[1:]:
            maps.append(decode_change(step, maps[-1]).applied_to(maps[-1]))
    except Exception as error:  # zipfile, zlib, json and NumPy each have their own ways to fail on broken bytes
        raise ValueError("a step is damaged") from error
    return maps


def _disc(values: list[Any] | None) -> Disc | None:
    return Disc(*values) if values else None


def _facts(segment: Segment) -> dict[str, Any]:
    return {
        "id": segment.id,
        "label": segment.label,
        "artery_probability": segment.artery_probability,
        "provenance": segment.provenance,
        "parent": segment.parent,
        "excluded": sorted(segment.excluded),
    }


def _segment(facts: dict[str, Any], shape: Shape) -> Segment:
    return Segment(
        facts["id"],
        shape,
        Label(facts["label"]),
        facts["artery_probability"],
        Provenance(facts["provenance"]),
        facts["parent"],
        frozenset(facts["excluded"]),
    )


def _encode_shapes(shapes: Sequence[Shape]) -> bytes:
    if not shapes:
        return b""
    points = [np.column_stack([shape.centerline, shape.widths, shape.walls]) for shape in shapes]
    buffer = io.BytesIO()
    np.savez_compressed(
        buffer,
        counts=np.array([(len(shape.centerline), len(shape.pixels)) for shape in shapes], np.int32),
        points=np.concatenate(points).astype(np.float32),
        # Nearly all differences are 1, which compresses to almost nothing.
        pixel_steps=np.diff(np.concatenate([shape.pixels for shape in shapes]), prepend=0).astype(np.int32),
    )
    return buffer.getvalue()


def _decode_shapes(geometry: bytes) -> list[Shape]:
    if not geometry:
        return []
    arrays = np.load(io.BytesIO(geometry), allow_pickle=False)
    point_ends, pixel_ends = np.cumsum(arrays["counts"], axis=0)[:-1].T
    points = np.split(arrays["points"], point_ends)
    pixels = np.split(np.cumsum(arrays["pixel_steps"], dtype=np.int32), pixel_ends)
    return [Shape(part[:, :2], part[:, 2], own, part[:, 3:]) for part, own in zip(points, pixels, strict=True)]
