from dataclasses import replace

import cv2
import numpy as np
import pytest
from skimage import data

from avviewer.analysis.landmarks import confirmed_disc, find_fovea, find_side
from avviewer.analysis.model import shipped_model, shipped_network
from avviewer.analysis.propose import Proposer
from avviewer.network.overview import Overview, Sighting
from avviewer.photo import quality
from avviewer.photo.field import find_field
from avviewer.photo.quality import LEAST_QUALITY, judge_quality
from avviewer.vessels.disc import Disc
from avviewer.vessels.landmarks import Fovea, Side
from benchmarks import degraded

DISC = Disc(100, 300, 100)


def overview(disc=(100, 300, 1), fovea=(360, 320, 1), temporal=(1, 0.1)):
    sightings = (Sighting(np.array(each[:2], float), each[2]) for each in (disc, fovea))
    return Overview(np.eye(5)[0], *sightings, np.array(temporal))


def test_the_sample_is_a_good_photo_of_a_left_eye_and_its_mirror_image_of_a_right_one(fundus, proposal):
    mirrored = Proposer(shipped_model())(np.ascontiguousarray(np.fliplr(fundus)))
    assert (proposal.side, mirrored.side) == (Side.OS, Side.OD)
    assert (proposal.fovea.x, proposal.fovea.y) == pytest.approx((396, 395), abs=20)
    assert (799 - mirrored.fovea.x, mirrored.fovea.y) == pytest.approx((proposal.fovea.x, proposal.fovea.y), abs=4)
    assert proposal.quality > 0.9


def test_suggestions_lie_outside_the_map(proposal):
    drawn = np.concatenate([each.shape.pixels for each in proposal.segments.values()])
    suggested = np.concatenate([each.shape.pixels for each in proposal.suggestions.values()])
    assert proposal.suggestions.keys().isdisjoint(proposal.segments)
    assert np.isin(suggested, drawn).mean() < 0.05


def test_a_glare_spot_is_no_disc(fundus):
    rgb = np.ascontiguousarray(fundus[150:650, 260:720])
    spot = cv2.GaussianBlur(cv2.circle(np.zeros(rgb.shape[:2], np.float32), (300, 330), 52, 1, -1), (0, 0), 5)
    glared = (rgb + spot[..., None] * (np.array([255, 215, 140]) - rgb) * 0.8).astype(np.uint8)
    assert Proposer(shipped_model())(glared).disc is None


@pytest.mark.parametrize(
    ("seen", "believed"), [((130, 300, 0.9), True), ((300, 300, 0.9), False), ((100, 300, 0.1), False)]
)
def test_a_disc_is_believed_only_where_both_networks_see_it(seen, believed):
    assert confirmed_disc(DISC, overview(disc=seen)) == (DISC if believed else None)


@pytest.mark.parametrize("seen", [(360, 320, 0.4), (180, 300, 1), (700, 300, 1)])
def test_a_fovea_that_is_unsure_or_at_an_impossible_distance_is_not_given(seen):
    assert find_fovea(overview(), DISC) == Fovea(360, 320)
    assert find_fovea(overview(fovea=seen), DISC) is None


@pytest.mark.parametrize(
    ("temporal", "fovea", "side"),
    [((-0.9, 0), None, Side.OD), ((0.3, 0), None, None), ((0.1, 1), None, None), ((-0.9, 0), Fovea(360, 320), None)],
)
def test_the_side_needs_no_fovea_but_is_not_given_if_unsure_upright_or_contradicted(temporal, fovea, side):
    assert find_side(overview(temporal=temporal), DISC, fovea) == side


@pytest.mark.parametrize(
    ("change", "step", "reason"),
    [
        (degraded.blurred, 6, quality.TOO_BLURRED),
        (degraded.exposed, 0.06, quality.TOO_DARK),
        (degraded.exposed, 3.5, quality.OVEREXPOSED),
        (degraded.hazy, 0.95, quality.TOO_HAZY),
    ],
)
def test_a_poor_photo_is_refused_for_its_true_reason(fundus, change, step, reason):
    vessels = Proposer(shipped_model())(change(fundus, step))
    assert vessels.flaw == reason
    assert vessels.side is not Side.OD
    assert 0 <= vessels.quality < LEAST_QUALITY


def test_an_animal_s_shining_fundus_is_not_told_to_use_less_light(fundus):
    assert Proposer(shipped_model())(degraded.exposed(fundus[..., [1, 0, 2]], 1.5)).flaw == quality.NOT_HUMAN


def test_quality_is_judged_around_the_disc(fundus):
    evidence = shipped_network()(fundus, find_field(fundus))

    def with_shadow(columns):
        rgb = evidence.frame.rgb.copy()
        rgb[:, columns] //= 20
        return judge_quality(replace(evidence, frame=replace(evidence.frame, rgb=rgb)))

    assert with_shadow(np.s_[450:]).score > 0.9
    assert with_shadow(np.s_[:450]).flaw == quality.TOO_DARK


def test_a_very_wide_field_without_a_disc_is_refused(fundus):
    assert Proposer(shipped_model())(degraded.impostors(fundus)["ultra-widefield"]).flaw == quality.TOO_SMALL


def test_a_picture_that_is_no_fundus_photo_gets_no_landmark_and_no_quality():
    vessels = Proposer(shipped_model())(data.astronaut())
    assert "not look like a fundus photo" in vessels.flaw
    assert (vessels.disc, vessels.fovea, vessels.side, vessels.quality, vessels.suggestions) == (*[None] * 4, {})
