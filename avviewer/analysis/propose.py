"""From a photo to a proposal."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from avviewer.analysis.landmarks import confirmed_disc, find_fovea, find_side
from avviewer.analysis.model import Model, shipped_network
from avviewer.analysis.other_pictures import why_no_fundus
from avviewer.analysis.suggestions import with_suggestions
from avviewer.assets import asset
from avviewer.classify.features import FIELD_PX, Features, segment_features
from avviewer.classify.joint import Links, links_of
from avviewer.graph.faults import leads_somewhere
from avviewer.measure.calibers.avr import METHOD_VERSION
from avviewer.measure.widths.walls import measure_walls
from avviewer.network.inputs import FIELD_PX as NETWORK_FIELD_PX
from avviewer.network.overview import WEIGHTS, overview_of
from avviewer.photo.evidence import Evidence, Segmenter
from avviewer.photo.field import Field, Frame, find_field, frame_field
from avviewer.photo.modality import find_modality
from avviewer.photo.quality import A_MASK, OVEREXPOSED, TOO_DARK, TOO_HAZY, is_mask, judge_quality
from avviewer.segmenters.lbp_mlp import LbpMlpSegmenter
from avviewer.segmenters.matched_filter import segment_by_matched_filter
from avviewer.tracing.from_labels import segments_from_labels
from avviewer.tracing.trace import trace_evidence, tracing_grid
from avviewer.vessels.arrays import Bytes, Floats, Mask
from avviewer.vessels.disc import Disc
from avviewer.vessels.segment import Label, Segment, Shape
from avviewer.vessels.vessel_map import GRID_PX, VesselMap

# Raise this with any change that alters proposals: studies then make their cached ones again.
_PIPELINE_VERSION = 11


@cache
def shipped_lbp_mlp(extended: bool = True) -> LbpMlpSegmenter:
    return LbpMlpSegmenter.from_bytes(asset("lbp-mlp.npz" if extended else "lbp-mlp-paper.npz").read_bytes())


@cache
def _shipped_version() -> str:
    """A model's name covers its own network, but not these. A stored proposal carries its AVR."""
    digest = hashlib.sha256(asset(WEIGHTS).read_bytes() + asset("lbp-mlp.npz").read_bytes())
    return f"{_PIPELINE_VERSION}.{METHOD_VERSION}.{digest.hexdigest()[:8]}"


SEGMENTERS: dict[str, Callable[[Model], Segmenter]] = {
    "network": lambda model: model.evidence,
    "matched-filter": lambda _: segment_by_matched_filter,
    "lbp-mlp": lambda _: shipped_lbp_mlp(),
}


@dataclass(frozen=True)
class Proposer:
    model: Model
    method: str = "network"

    @property
    def name(self) -> str:
        return f"{self.method} {self.model.name}"

    @property
    def maker(self) -> str:
        """Equal for two proposers only if their proposals are."""
        return f"{self.name} {_shipped_version()}"

    @property
    def segmenter(self) -> Segmenter:
        return SEGMENTERS[self.method](self.model)

    def __call__(self, rgb: Bytes, disc: Disc | None = None) -> VesselMap:
        """Without `disc`, the networks look for one. Raises NoFieldError for a picture without a retina."""
        field = find_field(rgb)
        response = self.model.network.respond(rgb, field)
        standard = self.model.standard_evidence(rgb, field, response)
        seen = response.evidence(self.model.thresholds)
        if standard and self.model.field_px != NETWORK_FIELD_PX:  # it has learned the disc's size at the usual one
            seen = replace(seen, disc=standard.disc, two_discs=standard.two_discs)
        return self.from_seen(rgb, field, seen, disc, standard)

    def from_seen(
        self, rgb: Bytes, field: Field, seen: Evidence, disc: Disc | None = None, standard: Evidence | None = None
    ) -> VesselMap:
        """`seen` is the evidence of the model's network, by which the photo is judged under every method.

        Its quality and its widths go by the `standard` evidence, if there is one, so that learning moves neither.
        """
        overview = overview_of(seen.frame)
        seen = replace(seen, disc=disc or confirmed_disc(seen.disc, overview))
        evidence = seen if self.method == "network" else replace(self.segmenter(rgb, field), disc=seen.disc)
        vessels = self.from_evidence(rgb, field, evidence, standard or seen)
        modality = find_modality(seen.frame, seen.disc)
        if reason := A_MASK if is_mask(rgb) else why_no_fundus(overview, modality, seen.disc, field):
            return replace(vessels, flaw=reason, suggestions={})
        quality, fovea = judge_quality(replace(standard or seen, disc=seen.disc)), find_fovea(overview, seen.disc)
        side = find_side(overview, seen.disc, fovea)
        if quality.flaw in (TOO_DARK, TOO_HAZY, OVEREXPOSED):
            # Where little can be seen, the fovea is only a guess from the disc, and without that so is the side.
            fovea, side = None, side if seen.disc else None
        return replace(vessels, flaw=quality.flaw, quality=quality.score, fovea=fovea, side=side, modality=modality)

    def from_evidence(self, rgb: Bytes, field: Field, evidence: Evidence, standard: Evidence) -> VesselMap:
        """The vessels alone, around the disc that `evidence` has."""
        if (found := find_segments(rgb, field, evidence)) is None:
            return VesselMap(rgb.shape[:2], field.outline, {}, evidence.disc, self.name)
        shapes, blur = measure_walls(rgb, found.shapes, standard)
        segments = labeled(shapes, self.model.ensemble.probabilities(found.features, found.links))
        vessels = VesselMap(rgb.shape[:2], field.outline, {}, evidence.disc, self.name, blur).with_segments(segments)
        return vessels if evidence.probability is None else with_suggestions(vessels, found.mapped, evidence, field)


class FoundSegments(NamedTuple):
    shapes: list[Shape]
    links: Links
    mapped: Mask  # the others lead nowhere, and are only suggested
    features: Features
    frame: Frame  # the one that the features were taken in


def find_segments(rgb: Bytes, field: Field, evidence: Evidence) -> FoundSegments | None:
    """What the ensemble is given, both to propose and to learn. None where there is no vessel."""
    if not (segments := trace(rgb, field, evidence)):
        return None
    traced = VesselMap(rgb.shape[:2], field.outline, {}, evidence.disc).with_segments(segments)
    shapes, frame = [each.shape for each in segments], feature_frame(rgb, field, evidence)
    mapped = leads_somewhere(traced) | (evidence.probability is None)
    return FoundSegments(
        shapes, links_of(traced), mapped, segment_features(shapes, frame, evidence.artery_logit), frame
    )


def trace(rgb: Bytes, field: Field, evidence: Evidence) -> list[Segment]:
    return trace_evidence(evidence, tracing_grid(evidence.frame, field), rgb.shape)


def feature_frame(rgb: Bytes, field: Field, evidence: Evidence) -> Frame:
    fits = abs(field.diameter * evidence.frame.scale - FIELD_PX) < 2
    return evidence.frame if fits else frame_field(rgb, field, FIELD_PX)


def describe(rgb: Bytes, field: Field, evidence: Evidence, shapes: Sequence[Shape]) -> Features:
    return segment_features(shapes, feature_frame(rgb, field, evidence), evidence.artery_logit)


def labeled(shapes: Sequence[Shape], probabilities: Floats) -> list[Segment]:
    return [
        Segment(key, shape, Label.ARTERY if probability > 0.5 else Label.VEIN, round(probability, 4))
        for key, (shape, probability) in enumerate(zip(shapes, probabilities.tolist(), strict=True))
    ]


def map_from_labels(rgb: Bytes, flags: Bytes, disc: Disc | None, seen: Evidence | None = None) -> VesselMap:
    """Trace and measure a given label map. `seen` is the shipped network's evidence, if that is at hand."""
    field = find_field(rgb)
    seen = seen or shipped_network()(rgb, field)
    overview = overview_of(frame := seen.frame)
    disc = disc or confirmed_disc(seen.disc, overview)
    segments = segments_from_labels(flags, frame_field(rgb, field, GRID_PX))
    shapes, blur = measure_walls(rgb, [segment.shape for segment in segments], seen)
    measured = (replace(segment, shape=shape) for segment, shape in zip(segments, shapes, strict=True))
    modality = find_modality(frame, disc)
    vessels = VesselMap(rgb.shape[:2], field.outline, {}, disc, blur_px=blur, modality=modality).with_segments(measured)
    if why_no_fundus(overview, modality, disc, field):
        return vessels
    fovea = find_fovea(overview, disc)
    return replace(vessels, fovea=fovea, side=find_side(overview, disc, fovea))
