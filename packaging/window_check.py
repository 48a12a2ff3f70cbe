"""Frozen with the app's own modules and files, but not shipped: open the window on a study, a plot and the manual."""

import importlib
import pkgutil
import sys
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QImageReader

import avviewer
from avviewer.gui.shell.app import prepare
from avviewer.gui.shell.application import Application
from avviewer.gui.shell.window import Window
from avviewer.gui.widgets.plot import Plot

study, home = map(Path, sys.argv[1:])
application = Application(["check", "-platform", "offscreen"])
prepare(application)
failures = []
sys.excepthook = lambda *error: (failures.append(error), sys.__excepthook__(*error), application.exit(1))

# Many modules are imported only when a command needs them.
for module in pkgutil.walk_packages(avviewer.__path__, "avviewer."):
    if not module.name.startswith("avviewer.network.training."):
        importlib.import_module(module.name)
assert {b"jpeg", b"svg"} <= {each.data() for each in QImageReader.supportedImageFormats()}

window = Window(home)
window.show()
window.files.open([study])
timer = QTimer(interval=50)
timer.timeout.connect(lambda: window.session.review and application.exit())
timer.start()
application.exec()

window.commands["manual"].trigger()
plot = Plot("Check", "x", "y", str)
plot.item.plot([0, 1], [0, 1], symbol="o")
assert not any(widget.grab().isNull() for widget in (window, plot))
window.close()
assert not failures
assert "torch" not in sys.modules, "PyTorch belongs in the process that fine-tunes"
