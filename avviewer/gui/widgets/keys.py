"""The names of keys as this computer's keyboard shows them: "Ctrl+Z" on Windows and Linux, "⌘Z" on a Mac."""

from PySide6.QtGui import QKeySequence

_ARROWS = {"Left": "←", "Right": "→", "Up": "↑", "Down": "↓"}


def key_name(keys: str | QKeySequence) -> str:
    """`keys` is a shortcut as Qt spells it, such as "Ctrl+Shift+Z"."""
    name = QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText).replace("Return", "Enter")
    modifiers, plus, key = name.rpartition("+")
    return f"{modifiers}{plus}{_ARROWS.get(key, key)}"


def modifier_name(modifier: str) -> str:
    """The name of "Ctrl", "Shift" or "Alt" alone, as in "Ctrl-click"."""
    return key_name(f"{modifier}+A").removesuffix("A").removesuffix("+")


# For clicks. Qt's "Ctrl" is ⌘ on a Mac, where a click with the Control key is a right click.
CTRL, SHIFT = modifier_name("Ctrl"), modifier_name("Shift")
