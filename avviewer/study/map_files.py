"""Maps kept as files, so that a cohort's can be compared and drawn without all being in memory."""

import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

from avviewer.study.codec import Encoded, decode_map, encode_map
from avviewer.vessels.vessel_map import VesselMap


def map_bytes(vessels: VesselMap) -> bytes:
    """Without the suggestions, which are never measured."""
    facts, geometry = encode_map(replace(vessels, suggestions={}))
    return facts.encode() + b"\n" + geometry


def read_map(path: Path) -> VesselMap | None:
    """None if the file is missing or damaged."""
    try:
        facts, _, geometry = path.read_bytes().partition(b"\n")
        return decode_map(Encoded(facts.decode(), geometry))
    except (OSError, EOFError, LookupError, ValueError, zipfile.BadZipFile, zlib.error):
        return None
