"""Work the real window with mouse and keys."""

import numpy as np
from PySide6.QtCore import QEvent, QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QFileDialog, QLineEdit

from avviewer.gui.shell.window import Window
from avviewer.gui.widgets.painting.marks import vessel_tags
from avviewer.vessels.reading import State

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class Driver:
    def __init__(self, qtbot, home):
        self.qtbot, self.home = qtbot, home
        self.start()

    def start(self):
        self.window = Window(self.home)
        self.session, self.canvas = self.window.session, self.window.canvas
        self.window.resize(1366, 768)
        self.window.show()
        self.activate()

    def activate(self):
        self.window.activateWindow()
        self.wait(self.window.isActiveWindow)

    def restart(self):
        self.window.close()
        self.window.deleteLater()
        self.start()
        self.press("Return")  # on the button that continues
        self.wait_for_review()

    @property
    def vessels(self):
        return self.session.review.vessels

    @property
    def banner(self):
        return self.window.banner.label.text() if self.window.banner.isVisible() else ""

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=90_000)

    def wait_for_review(self):
        self.wait(lambda: self.session.review)

    def wait_for_jobs(self):
        self.wait(lambda: not self.session.catalog.jobs.running)

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        for kind in (QDragEnterEvent, QDropEvent):
            QApplication.sendEvent(self.window, kind(QPointF(400, 300), Qt.DropAction.CopyAction, data, LEFT, PLAIN))

    def press(self, *keys):
        for key in keys:
            combination = QKeySequence(key)[0]
            QTest.keyClick(
                QApplication.focusWidget() or self.window, combination.key(), combination.keyboardModifiers()
            )

    def longest(self, count):
        return sorted(self.vessels.segments.values(), key=lambda segment: -segment.shape.length)[:count]

    def middle(self, segment):
        """The point nearest its middle at which neither a name tag nor a crossing vessel would take a click."""
        line, viewport = segment.shape.centerline, self.canvas.viewport
        tags = [
            tag.box.adjusted(-2, -2, 2, 2) for tag in vessel_tags(viewport, self.vessels, self.session.review.calibers)
        ]

        def is_free(point):
            at = self.screen(point)
            under = self.session.overlay.segment_near(viewport.to_photo(np.array(at.toTuple())), 2 / viewport.zoom)
            return under == segment.id and not any(tag.contains(at) for tag in tags)

        points = line[np.argsort(np.abs(np.arange(len(line)) - len(line) // 2), kind="stable")]
        return next(filter(is_free, points), points[0])

    def screen(self, point):
        return QPointF(*self.canvas.viewport.to_screen(np.array(point))).toPoint()

    def hover(self, point, buttons=Qt.MouseButton.NoButton, modifiers=PLAIN):
        at = QPointF(self.screen(point))
        event = QMouseEvent(QMouseEvent.Type.MouseMove, at, at, Qt.MouseButton.NoButton, buttons, modifiers)
        QApplication.sendEvent(self.canvas, event)

    def click(self, segment, modifiers=PLAIN):
        QTest.mouseClick(self.canvas, LEFT, modifiers, self.screen(self.middle(segment)))

    def drag(self, *points, button=LEFT, modifiers=PLAIN):
        QTest.mousePress(self.canvas, button, modifiers, self.screen(points[0]))
        for point in points[1:]:
            self.hover(point, button, modifiers)
            self.canvas.repaint()
        QTest.mouseRelease(self.canvas, button, modifiers, self.screen(points[-1]))

    def choose_tool(self, name):
        QApplication.sendEvent(self.canvas, QEvent(QEvent.Type.Leave))
        toolbar, action = self.window.toolbar, self.window.commands[name]
        for job in range(toolbar.jobs.count()):
            if toolbar.widgetForAction(action) is None:
                self.choose_job(job)
        QTest.mouseClick(toolbar.widgetForAction(action), LEFT)

    def choose_job(self, index):
        jobs = self.window.toolbar.jobs
        QTest.mouseClick(jobs, LEFT, pos=jobs.tabRect(index).center())
        QApplication.processEvents()

    def answer(self, key, button="", text="", then=""):
        """Press a key that opens a dialog, type `text` into that, and press `button` or Enter.

        `then` is typed into the dialog that follows.
        """

        def respond(text=text, then=then):
            dialog = QApplication.activeModalWidget()
            if then:
                dialog.finished.connect(lambda: QTimer.singleShot(0, lambda: respond(then, "")))
            field = dialog.findChild(QLineEdit, "fileNameEdit" if isinstance(dialog, QFileDialog) else None)
            if isinstance(dialog, QFileDialog):
                field.setText(str(text))  # typing would open the completer, which swallows Enter
            elif text:
                if not isinstance(field.parent(), QComboBox):
                    field.selectAll()
                QTest.keyClicks(field, str(text))
            if button:
                (chosen,) = (
                    each for each in dialog.findChildren(QAbstractButton) if each.text().replace("&", "") == button
                )
                QTest.mouseClick(chosen, LEFT)
            else:
                QTest.keyClick(field, Qt.Key.Key_Return)

        QTimer.singleShot(0, respond)
        key() if callable(key) else self.press(key)
        self.activate()

    def accept(self):
        """Press M, and go past an open question if it stops at one."""

        def confirm():
            if dialog := QApplication.activeModalWidget():
                QTest.mouseClick(next(each for each in dialog.buttons() if each.text() == "Accept"), LEFT)

        review = self.session.review
        for _ in range(2):
            if review.state is not State.ACCEPTED:
                QTimer.singleShot(0, confirm)
                self.press("M")
                QApplication.processEvents()
        self.activate()

    def picture(self):
        return self.canvas.grab().toImage()
