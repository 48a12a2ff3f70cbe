"""Where graders disagree on the fovea or the side, and what a reference keeps of both."""

import math
from dataclasses import replace

from avviewer.editing.marking import agreed_signs
from avviewer.photo.field import Field
from avviewer.vessels.landmarks import Landmark
from avviewer.vessels.vessel_map import VesselMap

# Of the field's diameter: about a disc's radius at 45°, which is also how near a proposed fovea counts as right.
_FOVEA_SLACK = 1 / 15


def disputed_landmarks(first: VesselMap, second: VesselMap) -> list[Landmark]:
    """Those that differ, and that a grader had a hand in. Two proposals, or a proposal and none, dispute nothing."""
    differs = {Landmark.FOVEA: _foveas_differ(first, second), Landmark.SIDE: first.side != second.side}
    return [each for each in Landmark if differs[each] and each in first.judged | second.judged]


def answers_for_landmark(vessels: VesselMap, landmark: Landmark, accepted: bool) -> bool:
    """To accept a map that never had a fovea or a side is not to say that the photo has none."""
    return landmark in vessels.judged or (accepted and getattr(vessels, landmark) is not None)


def landmark_in_words(vessels: VesselMap, landmark: Landmark) -> str:
    if landmark is Landmark.FOVEA:
        return "this fovea" if vessels.fovea else "no fovea"
    return vessels.side.in_words if vessels.side else "the eye is not known"


def with_landmark_chosen(vessels: VesselMap, landmark: Landmark, winner: VesselMap) -> VesselMap:
    judged = vessels.judged | {landmark}
    if landmark is Landmark.FOVEA:
        return replace(vessels, fovea=winner.fovea and replace(winner.fovea, vouched=True), judged=judged)
    return replace(vessels, side=winner.side, judged=judged)


def with_landmarks_completed(vessels: VesselMap, other: VesselMap) -> VesselMap:
    """Take from the other map what only its grader judged, and what this one lacks."""
    for landmark in other.judged - vessels.judged:
        vessels = with_landmark_chosen(vessels, landmark, other)
    return replace(
        vessels,
        fovea=vessels.fovea if Landmark.FOVEA in vessels.judged else vessels.fovea or other.fovea,
        side=vessels.side if Landmark.SIDE in vessels.judged else vessels.side or other.side,
        quality=other.quality if vessels.quality is None else vessels.quality,
        signs=agreed_signs(vessels, other),
    )


def _foveas_differ(first: VesselMap, second: VesselMap) -> bool:
    one, other = first.fovea, second.fovea
    if one is None or other is None:
        return one is not other
    return math.dist((one.x, one.y), (other.x, other.y)) > _FOVEA_SLACK * Field(first.field_outline).diameter
