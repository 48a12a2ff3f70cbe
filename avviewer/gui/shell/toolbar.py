"""The toolbar."""

from PySide6.QtWidgets import QMenu, QToolBar, QToolButton

from avviewer.gui.widgets.actions import Actions


def build_toolbar(actions: Actions, view: QMenu) -> QToolBar:
    toolbar = QToolBar("Tools", movable=False)
    toolbar.toggleViewAction().setVisible(False)
    labels = ["swap", "artery", "vein", "undecided", "not_vessel"]
    drawing = ["mend", "trace", "brush", "eraser", "split", "edges"]
    for names in (["open_photos", "undo", "redo"], labels, drawing, ["junction", "disc", "fovea", "measure"]):
        toolbar.addActions([actions[name] for name in names])
        toolbar.addSeparator()
    button = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
    button.setText("View ▾")
    button.setMenu(view)
    toolbar.addWidget(button)
    toolbar.addSeparator()
    toolbar.addActions([actions["retrain"], actions["export"]])
    return toolbar
