"""The Help menu: the manual, the keys, the guide and the credits."""

from functools import partial

from PySide6.QtWidgets import QMenu

from avviewer.gui.shell.key_sheet import show_keys
from avviewer.gui.shell.manual import show_manual
from avviewer.gui.shell.menus.parts import Parts
from avviewer.gui.widgets import dialogs


# fmt: off
def fill(menu: QMenu, parts: Parts) -> None:
    add = partial(parts.actions.add, menu)
    add("manual", "Manual", "Ctrl+Shift+F1", "How to do each job, step by step", partial(show_manual, parts.window))
    add("keys", "Keys", "F1 ?", "Every key on one sheet",
        lambda: show_keys(parts.window, parts.actions, parts.attention.whole_map))
    add("guide", "Take the guide", "Ctrl+F1", "Two minutes on the sample photo", parts.start_guide)
    add("about", "About AV Viewer", "Shift+F1", "Version and credits", partial(dialogs.show_about, parts.window))
# fmt: on
