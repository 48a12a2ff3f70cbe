"""What may be a vessel stays in the proposal, outside its map and its measures."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from avviewer.photo.evidence import Evidence
from avviewer.photo.field import Field
from avviewer.photo.sample import sample
from avviewer.tracing.faint import faint_shapes
from avviewer.tracing.trace import tracing_grid
from avviewer.vessels.arrays import Mask
from avviewer.vessels.segment import Label, Segment
from avviewer.vessels.vessel_map import VesselMap


def with_suggestions(vessels: VesselMap, mapped: Mask, evidence: Evidence, field: Field) -> VesselMap:
    """Take all but the `mapped` segments out of the map, and add the network's faint candidates to them."""
    assert evidence.probability is not None
    assert evidence.artery_logit is not None
    suggestions = {
        each.id: each for each, is_kept in zip(vessels.segments.values(), mapped, strict=True) if not is_kept
    }
    kept = vessels.updated((), removed=suggestions)
    faint = faint_shapes(evidence.probability, evidence.vessel, tracing_grid(evidence.frame, field), vessels.size)
    for key, shape in enumerate(faint, vessels.next_id):
        logit = float(np.mean(sample(evidence.artery_logit, evidence.frame.from_photo(shape.centerline))))
        suggestions[key] = Segment(key, shape, Label.ARTERY if logit > 0 else Label.VEIN, round(float(expit(logit)), 4))
    return replace(kept, suggestions=suggestions)
