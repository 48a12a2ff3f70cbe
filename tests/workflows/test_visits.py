from itertools import combinations, permutations
from typing import NamedTuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from avviewer.photo.details import When
from avviewer.workflows.rules.visits import eye_series, in_order, is_before, why_unordered


class Photo(NamedTuple):
    name: str
    patient: str
    eye: str
    visit: str

    @property
    def when(self):
        return When(self.visit)


ORDERED = [
    ["2023-12-31", "2024-02-01", "2024-10-01"],
    ["March 2023", "11/2023", "2024-01-15", "Feb 2024", "2024-03", "Sep-24", "Jan-25", "April 2025"],
    ["Visit 2", "visit_9", "visit 10"],
    ["1", "2", "10"],
    ["2019", "2021"],
    ["screening", "Baseline", "30 min", "2 h", "day 1", "week 6", "3 months", "2 years", "final"],
    ["week 6", "M12", "2 years"],
    ["screening (day -14)", "day -7", "baseline", "Day 1", "visit 3 week 2", "1 year", "1 year 6 months", "year 2"],
    ["Enrollment", "month 6"],
    ["V0", "V1", "6 months"],
    ["baseline", "Visit 1", "follow-up"],
    ["baseline", "FU1", "follow-up 2", "3rd follow-up"],
    ["pre-op", "post-op"],
    ["preoperative", "postoperative"],
    ["pretreatment", "posttreatment"],
    ["2 weeks before surgery", "1 day pre-op", "1 day post-op", "POST OP week 1", "3 months after surgery"],
    ["6 months prior to surgery", "1 month prior to surgery", "after the surgery"],
    ["Day –14", "Day −7", "baseline", "end of treatment", "end of study"],
    ["baseline", "after baseline"],
    ["first", "second", "third", "fourth"],
]


@pytest.mark.parametrize("visits", ORDERED)
def test_names_that_state_an_order_give_it(visits):
    for earlier, later in combinations(map(When, visits), 2):
        assert (is_before(earlier, later), is_before(later, earlier)) == (True, False), (earlier, later)
    photos = [Photo(str(-place), "P", "OD", visit) for place, visit in enumerate(visits)]
    assert in_order(photos[::-1]) == photos


@pytest.mark.parametrize(
    "visits",
    [
        ("A", "B"),
        ("dilated", "undilated"),
        ("spring", "autumn"),
        ("camera 1", "camera 2"),
        ("Sep", "Jan"),
        ("Sep 24", "Jan 25"),
        ("9/24", "1/25"),
        ("150324", "200125"),
        ("30 m", "2 h"),
        ("baseline", "pre-op"),
        ("baseline", "day 0"),
        ("post-op", "pre-injection"),
        ("post-op", "month 6"),
        ("visit 3", "month 6"),
        ("visit 2", "follow-up 3"),
        ("cycle 1 day 8", "cycle 2 day 1"),
        ("1 month after first injection", "1 week after second injection"),
        ("after injection 1", "before injection 2"),
        ("1 week", "1 day after reoperation"),
        ("Day 1 pre-dose", "Day 8 pre-dose"),
        ("Day 1 post-dose", "Day 8 pre-dose"),
        ("End of treatment", "4 weeks post treatment"),
        ("D-14", "D-7"),
        ("T-30", "T-10"),
        ("0,5 h", "1 h"),
        (".5 h", "1 h"),
        ("1/2 h", "1 h"),
        ("2 years ago", "1 year ago"),
        ("September 2024", "2024-09-15"),
        ("month 6", "month 6"),
        ("baseline", ""),
        ("", ""),
    ],
)
def test_other_names_give_no_order_and_say_so(visits):
    for first, second in permutations(map(When, visits)):
        assert not is_before(first, second)
        assert "not known which came first" in why_unordered(first, second)


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (When("final", "2024-09-01"), When("baseline", "2025-01-10")),
        (When("b", taken="2024-09-01 09:30:00"), When("a", taken="2025-01-10")),
        (When(date="2020-01-01", taken="2026-01-02"), When(date="2020-06-01", taken="2025-01-02")),
        (When(date="2024-03-25"), When(taken="2024-09-01")),
        (When(taken="2024-09-01 09:30:00"), When(taken="2024-09-01 11:00:00")),
        # An anonymizer has given both the same day, and left their times.
        (When("baseline", taken="2000-06-01 16:00:00"), When("month 6", taken="2000-06-01 08:00:00")),
        (When("B", turn=0), When("A", turn=1)),
        (When(date="2024-03-25", turn=1), When(date="2024-03-26", turn=0)),
    ],
)
def test_dates_go_before_a_persons_word_and_that_before_names(earlier, later):
    assert (is_before(earlier, later), is_before(later, earlier)) == (True, False)


@given(st.lists(st.sampled_from(sorted({*" ".join(map(" ".join, ORDERED)).split()})), min_size=4))
def test_no_two_names_are_each_before_the_other(words):
    first, second = When(" ".join(words[::2])), When(" ".join(words[1::2]))
    assert not (is_before(first, second) and is_before(second, first))
    assert not is_before(first, first)


def test_photos_are_grouped_by_the_given_eye_or_else_the_one_they_show():
    photos = [
        Photo("a10", "A", "OD", "1"),
        Photo("a9", "A", "OD", "1"),
        Photo("left", "A", "", "2"),
        Photo("unclear", "A", "", "2"),
        Photo("b2", "B", "", "2"),
        Photo("b1", "B", "OD", "1"),
        Photo("nobody", "", "OD", "1"),
    ]
    series = eye_series(photos, lambda photo: "OS" if photo.name in ("left", "a9") else "")
    assert {key: [photo.name for photo in own] for key, own in series.items()} == {
        ("A", "OD"): ["a9", "a10"],
        ("A", "OS"): ["left"],
        ("A", ""): ["unclear"],
        ("B", "OD"): ["b1", "b2"],
    }
