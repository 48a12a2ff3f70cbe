"""A study's readings as plain values, to compare what two releases read. It imports neither of them."""

import hashlib
import json

import numpy as np


def fingerprint(vessels):
    """Of a map's pixels, labels, links, walls and disc."""
    digest = hashlib.sha256()
    for key, each in sorted(vessels.segments.items()):
        facts = [key, each.label, each.provenance, each.parent, each.artery_probability, sorted(each.excluded)]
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
        readings.append(
            record.key._asdict()
            | {"id": record.id, "state": record.state, "avr": record.summary.avr, "position": history.position}
            | {"size": vessels.size, "remarks": remarks[:3], "edits": [change.title for change in history.changes]}
            | {"maps": [fingerprint(each) for each in maps]}
        )
    return json.loads(json.dumps(readings))
