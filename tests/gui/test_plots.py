import subprocess
import sys

import numpy as np
from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QApplication

from avviewer.gui.cohort.avr_bins import bin_counts
from avviewer.gui.cohort.histogram_plot import HistogramPlot
from avviewer.gui.review.profile_plot import ProfilePlot
from avviewer.measure.calibers.profile import Profile


class Paints(QObject):
    count = 0

    def eventFilter(self, watched, event):
        self.count += event.type() == QEvent.Type.Paint
        return False


def test_a_plot_is_painted_again_only_when_it_changes(qtbot):
    offsets, histogram, profile = np.linspace(-20, 20, 81), HistogramPlot(), ProfilePlot()
    shows = {
        histogram: lambda value: histogram.show_counts(bin_counts([0.6, value / 10]), None),
        profile: lambda value: profile.show_profile(Profile(offsets, offsets**2, (-5, value), {}, {}), None, False),
    }
    for plot, show in shows.items():
        qtbot.addWidget(plot)
        plot.show()
        plot.view.viewport().installEventFilter(paints := Paints(plot))
        painted = []
        for value in (7, 7, 8):
            paints.count = 0
            show(value)
            for _ in range(20):
                QApplication.processEvents()
            painted.append(paints.count > 0)
        assert painted == [True, False, True]


def test_the_launch_does_not_wait_for_pyqtgraph():
    code = "import sys, avviewer.gui.shell.app; sys.exit('pyqtgraph' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
