import pytest

from avviewer.jobs.threads import in_threads


def test_results_and_failures_come_in_the_order_of_their_tasks():
    with in_threads(lambda number: 60 // number, [3, 0, *range(1, 7)], 2) as futures:
        first, second, *rest = futures
        with pytest.raises(ZeroDivisionError):
            second.result()
        assert [each.result() for each in (first, *rest)] == [20, 60, 30, 20, 15, 12, 10]


def test_a_job_that_stops_has_begun_only_a_few_tasks():
    begun = []
    with in_threads(begun.append, range(1000), 2) as futures:
        next(futures).result()
    assert 1 <= len(begun) <= 5
