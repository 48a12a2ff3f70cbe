"""Every key of the window on one sheet, made from its menus."""

from html import escape

from PySide6.QtWidgets import QDialog, QMainWindow, QMenu, QTextBrowser, QVBoxLayout

from avviewer.gui.widgets import theme
from avviewer.gui.widgets.actions import Actions, key_of
from avviewer.gui.widgets.keys import CTRL, SHIFT

_COLUMNS = (
    ("Review", "Edit", "Help"),
    ("Tools", "Graders"),
    ("View", "More views", "Mouse", "Keyboard cursor"),
    ("File", "Model", "For research: find vessels with", "Signs"),
)
_MOUSE = (
    ("Wheel, pinch", "Zoom"),
    ("Right-drag", "Pan"),
    ("Right click", "A vessel's menu"),
    (f"{SHIFT}-click", "With branches"),
    (f"{CTRL}-click", "Whole tree"),
)


_OF_REVIEW = (
    "check_next",
    "artery",
    "vein",
    "swap",
    "undo",
    "view_even",
    "next_crossing",
    "findings",
    "checked",
    "next",
    "visits",
    "report",
)
_OF_DRAW = (
    "check_next",
    "artery",
    "vein",
    "not_vessel",
    "pen",
    "shape",
    "scissors",
    "eraser",
    "edges",
    "view_even",
    "undo",
    "accept",
)


def show_keys(window: QMainWindow, actions: Actions, drawing: bool) -> None:
    """Those of the job in hand come first."""
    sections = {"Mouse": list(_MOUSE)}
    for menu in window.menuBar().findChildren(QMenu):
        sections[menu.title().replace("&", "")] = [
            (key_of(action), action.data().rstrip("…")) for action in menu.actions() if not action.shortcut().isEmpty()
        ]

    def rows(title: str) -> str:
        lines = (f"<tr>{_key_cells(key, text)}</tr>" for key, text in sections[title])
        return f"<tr><td></td><td><br><b>{title}</b></td></tr>{''.join(lines)}"

    dialog, sheet = QDialog(window), QTextBrowser()
    columns = "".join(f"<td><table>{''.join(map(rows, titles))}</table></td>" for titles in _COLUMNS)
    job = [
        _key_cells(key_of(each), each.data().rstrip("…"))
        for each in map(actions.__getitem__, _OF_DRAW if drawing else _OF_REVIEW)
    ]
    leading = "".join(f"<tr>{''.join(job[row::3])}</tr>" for row in range(3))
    heading = f"<h3>For {'drawing a map' if drawing else 'reviewing'}</h3>"
    sheet.setHtml(f'{heading}<table width="98%">{leading}</table><hr><table width="98%"><tr>{columns}</tr></table>')
    sheet.setAccessibleName("Keys")
    dialog.setWindowTitle("Keys")
    dialog.resize(window.size() * 0.96)
    QVBoxLayout(dialog).addWidget(sheet)
    dialog.exec()
    dialog.deleteLater()


def _key_cells(key: str, text: str) -> str:
    return f'<td align="right" style="color: {theme.WARNING}">{escape(key)}&nbsp;</td><td>{escape(text)}</td>'
