"""A study's readings as plain values, to compare what two releases read. It imports neither of them."""

import hashlib
import json

import numpy as np


def fingerprint(vessels, parents):
    """Of a map's pixels, labels, links, walls and disc."""
    digest = hashlib.sha256()
    for key, each in sorted(vessels.segments.items()):
        facts = [key, each.label, each.provenance, parents[key], each.artery_probability, sorted(each.excluded)]
        digest.update(json.dumps(facts).encode())
        for array in (each.shape.pixels, each.shape.centerline, each.shape.widths, each.shape.walls):
            digest.update(np.nan_to_num(array.astype("<f8")).tobytes())
    disc = vessels.disc
    digest.update(json.dumps([disc and (disc.x, disc.y, disc.diameter, disc.vouched), vessels.flaw]).encode())
    return digest.hexdigest()[:12]


def described_readings(study):
    """Each with the map at every step of its history, undone steps included."""
    readings = []
    for record in study.readings.all():
        history, remarks = study.readings.history(record.id)[1], study.notebook.remarks(record.key)
        vessels = history.vessels
        for change in reversed(history.changes[: history.position]):
            vessels = change.inverse().applied_to(vessels)
        maps = [vessels]
        for change in history.changes:
            maps.append(change.applied_to(maps[-1]))
        # Formats 1 and 2 stored each segment's parent, and their fixtures' fingerprints hold it.
        parents, fingerprints = {}, []
        steps = study.database.rows("SELECT facts FROM steps WHERE reading = ? ORDER BY position", record.id)
        for each, (facts,) in zip(maps, steps, strict=True):
            parents |= {segment["id"]: segment.get("parent") for segment in json.loads(facts)["segments"]}
            fingerprints.append(fingerprint(each, parents))
        readings.append(
            record.key._asdict()
            | {"id": record.id, "state": record.state, "avr": record.summary.avr, "position": history.position}
            | {"size": vessels.size, "remarks": remarks[:3], "edits": [change.title for change in history.changes]}
            | {"maps": fingerprints}
        )
    return json.loads(json.dumps(readings))
