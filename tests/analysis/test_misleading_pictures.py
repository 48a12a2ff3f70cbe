"""Pictures that look measurable, and would give a wrong number."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from avviewer.analysis.model import shipped_model
from avviewer.analysis.propose import Proposer
from avviewer.measure.calibers.avr import SETTLED_RISK, measure_calibers, risk_of
from avviewer.photo import quality
from avviewer.photo.field import SEVERAL, find_field
from avviewer.workflows.review.open_points import cannot_be_settled
from benchmarks import degraded


def small(rgb):
    return cv2.resize(rgb, (224, 224), interpolation=cv2.INTER_AREA)


def stereo_pair(rgb):
    return np.hstack([rgb[220:560, left : left + 260] for left in (25, 33)])


def in_a_wide_field(rgb):
    """Bare retina all around it, as in an infant."""
    rgb = np.pad(cv2.resize(rgb, (480, 480), interpolation=cv2.INTER_AREA), ((140, 140), (140, 140), (0, 0)))
    distance = np.hypot(*(np.indices((760, 760)) - 380))[..., None]
    own = ((232 - distance) / 20).clip(0, 1)
    return ((own * rgb + (1 - own) * np.array([190, 80, 55])) * (distance < 378)).astype(np.uint8)


def enhanced_on_gray(rgb):
    inside = cv2.erode(find_field(rgb).mask(rgb.shape).view(np.uint8), np.ones((21, 21), np.uint8))
    detail = 4 * (rgb - cv2.GaussianBlur(rgb.astype(np.float32), (0, 0), 20))
    return (128 + detail * inside[..., None]).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize(
    ("form", "reason"),
    [
        (small, quality.TOO_COARSE),
        (stereo_pair, SEVERAL),
        (in_a_wide_field, quality.TOO_WIDE),
        (enhanced_on_gray, quality.PROCESSED),
    ],
)
def test_it_gets_its_true_reason_and_no_number(fundus, form, reason):
    calibers = measure_calibers(Proposer(shipped_model())(form(fundus)))
    assert (calibers.ratio, calibers.reason) == (None, reason)


def test_a_field_that_is_as_bright_as_its_gray_surround_is_found_whole(fundus):
    inside, gray = find_field(fundus).mask(fundus.shape), degraded.red_free(fundus)
    on_gray = np.where(inside[..., None], gray, np.median(gray[inside]).astype(np.uint8))
    for rgb in (on_gray, enhanced_on_gray(fundus)):
        assert find_field(rgb).mask(rgb.shape).sum() == pytest.approx(inside.sum(), rel=0.07)


def test_a_blurred_photo_is_not_settled_and_no_question_pretends_to_settle_it(fundus, proposal):
    sharp, soft = measure_calibers(proposal), measure_calibers(Proposer(shipped_model())(degraded.blurred(fundus, 2)))
    assert (soft.weakness, soft.settled) == ("the photo's blur or low resolution", False)
    assert risk_of([doubt for doubt in sharp.doubts if not doubt.open], sharp.ratio.avr) < SETTLED_RISK
    assert soft.ratio.low < sharp.ratio.avr < soft.ratio.high
    assert cannot_be_settled(replace(soft, doubts=[doubt for doubt in soft.doubts if not doubt.open]))
