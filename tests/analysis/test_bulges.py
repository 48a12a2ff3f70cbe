from dataclasses import replace

import numpy as np
import pytest

from avviewer.editing.zone.answers import answers_to, in_words
from avviewer.measure.calibers.avr import measure_calibers
from avviewer.measure.calibers.check_next import questions_for_avr
from avviewer.vessels.segment import Label
from tests.drawn import radial, zone_map

ALONG = np.arange(60, 221, 2)
BUMP = np.exp(-(((ALONG - 125) / 16) ** 2))
NOTCHED = np.where(np.abs(np.abs(ALONG - 125) - 20) < 6, 6.4, 11)


def with_vein(widths):
    vein = radial(20, Label.VEIN, 10, 5.6, (60, 220), artery_probability=0.001)
    vein = replace(vein, shape=replace(vein.shape, walls=np.float32(widths[:, None] * (-0.5, 0.5))))
    return zone_map(np.arange(6, 12), np.arange(7, 13), [vein])


def width_and_questions(vessels):
    calibers = measure_calibers(vessels)
    (vein,) = (each for each in calibers.vessels if each.first == 20)
    return vein.width, [each for each in questions_for_avr(vessels, calibers) if "bulges" in in_words(each)]


def test_a_bulge_is_left_out_until_a_grader_says_that_it_is_the_vessel():
    vessels = with_vein(10 + 12 * BUMP)
    width, (question,) = width_and_questions(vessels)
    assert width == pytest.approx(10, rel=0.03)
    assert np.hypot(*(question.place - 300)) == pytest.approx(125, abs=4)
    kept_out, counted = (each.edit.change(vessels).applied_to(vessels) for each in answers_to(question, vessels))
    assert width_and_questions(kept_out) == (pytest.approx(width), [])
    assert width_and_questions(counted) == (pytest.approx(12.8, abs=0.5), [])


@pytest.mark.parametrize(
    "widths",
    [
        np.linspace(18, 8, len(ALONG)),
        np.where(ALONG < 120, 18, 10),
        10 + 3 * BUMP,
        NOTCHED,
    ],
    ids=["taper", "wide trunk", "slight swelling", "between two narrowings"],
)
def test_what_vessels_do_by_themselves_is_no_bulge(widths):
    assert not width_and_questions(with_vein(widths))[1]
