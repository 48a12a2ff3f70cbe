"""Every key of the window on one sheet, made from its menus."""

from html import escape

from PySide6.QtWidgets import QDialog, QMainWindow, QMenu, QTextBrowser, QVBoxLayout

from avviewer.gui.widgets import theme
from avviewer.gui.widgets.actions import key_of
from avviewer.gui.widgets.keys import CTRL, SHIFT

_COLUMNS = (
    ("Review", "Edit", "Help"),
    ("Tools", "Graders"),
    ("View", "Mouse", "Keyboard cursor"),
    ("File", "Model", "Signs"),
)
_MOUSE = (
    ("Wheel, pinch", "Zoom"),
    ("Right-drag", "Pan"),
    (f"{SHIFT}-click", "With branches"),
    (f"{CTRL}-click", "Whole tree"),
)


def show_keys(window: QMainWindow) -> None:
    sections = {"Mouse": list(_MOUSE)}
    for menu in window.menuBar().findChildren(QMenu):
        sections[menu.title().replace("&", "")] = [
            (key_of(action), action.data().rstrip("…")) for action in menu.actions() if not action.shortcut().isEmpty()
        ]

    def rows(title: str) -> str:
        lines = (
            f'<tr><td align="right" style="color: {theme.WARNING}">{escape(key)}&nbsp;</td><td>{escape(text)}</td></tr>'
            for key, text in sections[title]
        )
        return f"<tr><td></td><td><br><b>{title}</b></td></tr>{''.join(lines)}"

    dialog, sheet = QDialog(window), QTextBrowser()
    columns = "".join(f"<td><table>{''.join(map(rows, titles))}</table></td>" for titles in _COLUMNS)
    sheet.setHtml(f'<table width="98%"><tr>{columns}</tr></table>')
    sheet.setAccessibleName("Keys")
    dialog.setWindowTitle("Keys")
    dialog.resize(window.size() * 0.96)
    QVBoxLayout(dialog).addWidget(sheet)
    dialog.exec()
    dialog.deleteLater()
