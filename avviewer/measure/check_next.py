"""Which vessel a reviewer should look at next."""

from dataclasses import dataclass

import numpy as np

from avviewer.measure.avr import Calibers, chance_of_artery
from avviewer.measure.knudtson import ratios
from avviewer.vessels.segment import Label, SegmentId
from avviewer.vessels.vessel_map import VesselMap

_EFFECT_OF_LOSING_THE_AVR = 0.2  # counted as a change of the AVR by this much
_LEAST_DOUBT_FOR_MAP = 0.05  # the chance of a wrong label


@dataclass(frozen=True)
class Question:
    label: Label
    shown: tuple[SegmentId, ...]  # what the reviewer looks at, and a confirmation vouches for
    flipped: tuple[SegmentId, ...]  # what changes with it if its label is wrong
    weight: float  # the expected effect on the AVR, or the expected wrong length in pixels


def questions_for_avr(vessels: VesselMap, calibers: Calibers) -> list[Question]:
    """The unconfirmed vessels in the zone, by their expected effect on the AVR."""
    measured = [vessel for vessel in calibers.vessels if vessel.width is not None]
    widths = np.array([vessel.width for vessel in measured], float)
    artery, vein = (np.array([each.label is label for each in measured], bool) for label in (Label.ARTERY, Label.VEIN))
    own = np.eye(len(measured), dtype=bool)
    effects = np.abs(ratios(widths, artery | own, vein & ~own) - ratios(widths, artery & ~own, vein | own))
    questions = []
    for vessel, effect in zip(measured, np.nan_to_num(effects, nan=_EFFECT_OF_LOSING_THE_AVR).tolist(), strict=True):
        if vessel.vouched:
            continue
        chance = chance_of_artery(vessel)
        shown = tuple(vessel.sections)
        questions.append(Question(vessel.label, shown, _followers(vessels, shown), min(chance, 1 - chance) * effect))
    return sorted((question for question in questions if question.weight > 0), key=lambda question: -question.weight)


def questions_for_map(vessels: VesselMap) -> list[Question]:
    """Runs of doubtful segments, by their expected wrong length."""
    runs: dict[SegmentId, list[SegmentId]] = {}
    heads: dict[SegmentId | None, SegmentId] = {}
    for root in vessels.children[None]:
        for key in vessels.downstream(root):
            segment = vessels.segments[key]
            if segment.doubt < _LEAST_DOUBT_FOR_MAP:
                continue
            head = heads.get(segment.parent, key)
            heads[key] = head if vessels.segments[head].label is segment.label else key
            runs.setdefault(heads[key], []).append(key)
    questions = [
        Question(
            vessels.segments[head].label,
            tuple(run),
            tuple(run),
            sum(vessels.segments[key].doubt * vessels.segments[key].shape.length for key in run),
        )
        for head, run in runs.items()
    ]
    return sorted(questions, key=lambda question: -question.weight)


def _followers(vessels: VesselMap, shown: tuple[SegmentId, ...]) -> tuple[SegmentId, ...]:
    """A vessel, its stem back to the last fork, and its branches as far as nobody has vouched for them."""
    label = vessels.segments[shown[0]].label

    def follows(key: SegmentId) -> bool:
        return key in shown or (vessels.segments[key].label is label and not vessels.segments[key].vouched)

    top = shown[0]
    while (
        (parent := vessels.segments[top].parent) is not None and follows(parent) and len(vessels.children[parent]) == 1
    ):
        top = parent
    found = [top]
    for key in found:
        found.extend(filter(follows, vessels.children[key]))
    return tuple(dict.fromkeys([*found, *shown]))
