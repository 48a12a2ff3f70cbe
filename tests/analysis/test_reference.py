from dataclasses import replace

import numpy as np
import pytest

from avviewer.analysis.row import measured_row
from avviewer.measure.calibers.avr import METHOD_VERSION, Ratio, measure_calibers
from avviewer.measure.calibers.zone import Zone
from avviewer.measure.reference import MeasuredEye, Reference, shipped_reference
from avviewer.measure.scale import Scale
from avviewer.vessels.errors import UserError
from avviewer.vessels.modality import Modality

NORMAL = Reference("drawn", "color", METHOD_VERSION, 100, 0.7, 0.05, 0.04)


def ratio(avr, reach=0.01):
    return Ratio(avr, 1, 6, avr - reach, avr + reach)


@pytest.mark.parametrize(
    ("avr", "reach", "words"),
    [
        (0.69, 0.01, "Like most eyes that were graded normal."),
        (0.58, 0.01, "Lower than in 9 of 10 eyes that were graded normal, over all of its range."),
        (0.62, 0.05, "Lower than in 9 of 10 eyes that were graded normal; given its range, at least 7 of 10."),
        (
            0.65,
            0.08,
            "Lower than in 8 of 10 eyes that were graded normal, but the measurement is too uncertain to be sure.",
        ),
        (0.80, 0.01, "Higher than in 9 of 10 eyes that were graded normal, over all of its range."),
    ],
)
def test_the_sentence_allows_for_the_range(avr, reach, words):
    assert NORMAL.sentence(ratio(avr, reach)) == words


def test_two_eyes_are_held_against_normal_pairs():
    assert (
        NORMAL.about_pair(ratio(0.7), ratio(0.6))
        == "The two eyes' AVRs differ by 0.10, more than in 9 of 10 normal pairs."
    )
    assert "not unusual" in NORMAL.about_pair(ratio(0.7), ratio(0.66))
    assert replace(NORMAL, pair_deviation=0).about_pair(ratio(0.7), ratio(0.6)) == ""


def test_a_reference_counts_each_eye_once_and_needs_enough_of_them():
    avrs = np.random.default_rng(0).normal(0.7, 0.05, (200, 2))
    eyes = [
        MeasuredEye(str(at), side, avr)
        for at, own in enumerate(avrs)
        for side, avr in zip(("OD", "OS"), own, strict=True)
    ]
    made = Reference.of("ours", Modality.COLOR, [*eyes, *[eyes[0]._replace(avr=0.3)] * 50])
    assert (made.eyes, made.mean, made.deviation, made.pair_deviation) == pytest.approx(
        (400, 0.7, 0.05, 0.071), abs=0.006
    )
    assert Reference.from_text(made.to_text()) == made
    with pytest.raises(UserError, match="have 29"):
        Reference.of("few", Modality.COLOR, eyes[:29] * 2)


@pytest.mark.parametrize(
    "text", ["", "[]", '{"name": 1}', replace(NORMAL, deviation=0).to_text(), replace(NORMAL, mean="x").to_text()]
)
def test_a_damaged_reference_is_refused(text):
    with pytest.raises(UserError):
        Reference.from_text(text)


def test_the_percentile_is_zone_bs_and_only_for_the_references_modality_and_method(proposal):
    def percentile(vessels, zone=Zone.B):
        return measured_row(vessels, measure_calibers(vessels, zone), Scale()).get("avr_percentile")

    expected = 100 * shipped_reference().share_lower(measure_calibers(proposal).ratio.avr)
    assert percentile(proposal) == percentile(proposal, Zone.C) == pytest.approx(expected, abs=0.05)
    assert percentile(replace(proposal, modality=Modality.INFRARED)) is None
    assert percentile(replace(proposal, earlier_widths=True)) is None
