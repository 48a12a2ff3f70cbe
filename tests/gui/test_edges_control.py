import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from tests.drawn import facts
from tests.gui.driver import LEFT, PLAIN


def area(vessels):
    return sum(len(each.shape.pixels) for each in vessels.segments.values())


def test_the_slider_shows_at_once_what_its_release_makes_one_undo_step(doubtful):
    bar, control, review = doubtful.window.panel.edges, doubtful.window.edges, doubtful.session.review
    first, avr, slider = doubtful.vessels, review.calibers.ratio.avr, bar.width_slider

    def mask():
        return doubtful.session.overlay.render_mask(doubtful.canvas.viewport)

    doubtful.press("Shift+W")
    doubtful.wait(lambda: control.outlines)
    middle, before = slider.rect().center(), mask()
    QTest.mousePress(slider, LEFT, PLAIN, middle)
    for step in (40, -90, -60):
        QTest.mouseMove(slider, middle + QPoint(step, 0))
    tried = mask()
    assert doubtful.vessels is first
    assert tried.sum() < 0.9 * before.sum()
    QTest.mouseRelease(slider, LEFT, PLAIN, middle + QPoint(-60, 0))
    assert np.array_equal(mask(), tried)
    assert area(doubtful.vessels) / area(first) == pytest.approx(slider.value() / 100, abs=0.02)
    assert review.calibers.ratio.avr == avr
    doubtful.press("Ctrl+Z")
    assert (facts(doubtful.vessels), slider.value(), review.next_undo) == (facts(first), 100, None)

    (segment,) = doubtful.longest(1)
    doubtful.click(segment)
    doubtful.press("]")  # before the outlines are there
    doubtful.wait(lambda: review.next_undo)
    assert [each.id for each in review.next_undo.after] == [segment.id]
    assert area(doubtful.vessels) > area(first)
    QTest.mouseClick(bar.snap, LEFT)
    doubtful.wait(lambda: control.outlines)
    QTest.mouseClick(bar.snap, LEFT)
    doubtful.wait(lambda: control.outlines)
    assert facts(doubtful.vessels) == facts(first)

    doubtful.click(segment)
    doubtful.press("]")  # again before the outlines are there
    doubtful.accept()
    assert (review.state, area(review.vessels) > area(first)) == ("accepted", True)
