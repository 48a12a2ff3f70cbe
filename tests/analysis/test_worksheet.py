import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from avviewer.measure.calibers.avr import measure_calibers
from avviewer.measure.calibers.knudtson import central_equivalent
from avviewer.measure.worksheet import worksheet
from avviewer.vessels.segment import Label
from tests.drawn import ARTERIES, radial, zone_map

NUMBER = r"\d+\.?\d*"


def redone(text):
    """Each sum of a worksheet as it is printed, and as a pocket calculator gives it."""
    for line in text.splitlines():
        numbers = [float(each) for each in re.findall(NUMBER, re.sub(r"\([^(]*[AV]\d.*?\)", "", line))]
        if "√" in line:
            yield numbers[3], numbers[0] * np.hypot(*numbers[1:3])
        elif "% ×" in line:
            yield numbers[0], np.dot(numbers[1::2], numbers[2::2]) / 100
        elif "×" in line:
            yield numbers[2], numbers[0] * numbers[1]


def test_the_worked_example_is_shown_step_by_step():
    text = worksheet(measure_calibers(zone_map()), Label.ARTERY, None)
    assert text.splitlines()[1:7] == [f"    {width:.1f} (A{rank})" for rank, width in enumerate(ARTERIES, 1)]
    assert "0.88 × √(100.0² + 60.0²) = 102.6" in text
    assert text.endswith(f"CRAE = {central_equivalent(ARTERIES, Label.ARTERY):.1f} px")


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.integers(60, 140), min_size=4, max_size=7), st.integers(105, 145), st.sampled_from([599, 440, 380]))
def test_every_line_adds_up_with_short_missing_and_cut_off_vessels(arteries, end, edge):
    vessels = zone_map(np.divide(arteries, 10), np.arange(9, 15), [radial(30, Label.ARTERY, 11.3, 6, (60, end))])
    vessels = replace(vessels, field_outline=np.array([[0, 0], [edge, 0], [edge, 599], [0, 599]], float))
    calibers = measure_calibers(vessels)
    text = worksheet(calibers, Label.ARTERY, 10)
    printed, calculated = np.transpose(list(redone(text)))
    assert printed == pytest.approx(calculated, abs=0.2)
    assert printed[-1] == pytest.approx(10 * calibers.ratio.crae_px, abs=0.06)
    assert ("out of view" in text) is (edge < 400)
    assert all(each.name in text for each in calibers.of(Label.ARTERY) if each.counted)
