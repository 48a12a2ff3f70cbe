"""Material Design Icons (pictogrammers.com/library/mdi), from the font that QtAwesome ships.

QtAwesome itself is not imported. That would add 0.3 s and 29 MB to the launch, and on Windows it would install all its
fonts into the user's profile.
"""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPainter, QPixmap

from avviewer.gui.widgets import theme

SIZE = 22  # screen units
_SCALES = (1, 2, 3)  # of screens; Qt reduces the next larger one for those between
_DISABLED_OPACITY = 0.35


@cache
def icon(name: str, color: str = theme.TEXT, ground: str = "") -> QIcon:
    """`ground` is the color of a circle behind it, which shows through its letter or sign."""
    result = QIcon()
    for scale in _SCALES:
        for mode, opacity in ((QIcon.Mode.Normal, 1), (QIcon.Mode.Disabled, _DISABLED_OPACITY)):
            pixmap = QPixmap(SIZE * scale, SIZE * scale)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                painter.setOpacity(opacity)
                if ground:
                    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                    painter.setPen(Qt.PenStyle.NoPen)
                    painter.setBrush(QColor(ground))
                    painter.drawEllipse(pixmap.rect().adjusted(scale, scale, -scale, -scale))
                family, characters = _font()
                font = QFont(family)
                font.setPixelSize(pixmap.height())
                font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
                painter.setFont(font)
                painter.setPen(QColor(color))
                painter.drawText(pixmap.rect(), Qt.AlignmentFlag.AlignCenter, chr(int(characters[name], 16)))
            result.addPixmap(pixmap, mode)
    return result


@cache
def _font() -> tuple[str, dict[str, str]]:
    """Its family, and each icon's character in hexadecimal."""
    package = find_spec("qtawesome")
    assert package is not None
    assert package.submodule_search_locations
    fonts = Path(package.submodule_search_locations[0], "fonts")
    (font,), (characters,) = (fonts.glob(f"materialdesignicons6-*.{suffix}") for suffix in ("ttf", "json"))
    (family, *_) = QFontDatabase.applicationFontFamilies(QFontDatabase.addApplicationFontFromData(font.read_bytes()))
    return family, json.loads(characters.read_bytes())
