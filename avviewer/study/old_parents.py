"""Formats 1 and 2 stored each segment's parent. Their cuts and joins are read as ties.

Merges know steps by their bytes, so those are not rewritten.
"""

import json
from collections.abc import Iterator
from dataclasses import replace

from avviewer.graph.ties import CUT, JOIN, Cut, Join
from avviewer.graph.trees import trees_of
from avviewer.vessels.change import Change
from avviewer.vessels.segment import SegmentId
from avviewer.vessels.vessel_map import VesselMap


def with_parent_as_ties(change: Change, vessels: VesselMap, stored: Iterator[str]) -> Change:
    """`stored` gives the facts of this step, and then of those before it."""
    if change.title not in (CUT, JOIN) or change.ties or not change.after:
        return change
    key, trees = change.after[0].id, trees_of(vessels)
    parents = (each.get("parent") for facts in stored for each in json.loads(facts)["segments"] if each["id"] == key)
    if (trunk := next(parents)) is not None:
        is_joined = key in trees.upstream(trunk)
        return change if is_joined else replace(change, ties=Join(key, trunk).change(vessels).ties)
    former: SegmentId | None = next(parents, None)
    if former is None or former not in trees.tree(key):
        return change
    # A loose tree may now be rooted at its other end.
    way = trees.upstream(former)
    lower = way[way.index(key) - 1] if key in way else key
    return replace(change, ties=Cut(lower).change(vessels).ties)
