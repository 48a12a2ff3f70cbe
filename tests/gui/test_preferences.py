import pytest
from PySide6.QtCore import QByteArray

from avviewer.drawing.look import Look, Style, View
from avviewer.gui.state.preferences import Preferences, WindowLayout

FIRST_RELEASE = """[General]
geometry=@ByteArray(window)
columns=@ByteArray(columns)
opacity=0.4
view={view}
style=Outline
color_blind=true
measures=false
side_by_side=false
"""
WORDED_VIEWS = [
    *("Original", "Enhanced color", "Red", "Green", "Blue"),
    *("Enhanced red", "Enhanced green", "Enhanced blue", "Vessel mask"),
]


def test_a_look_that_the_first_release_stored_in_the_menus_words_is_kept(tmp_path):
    for worded, view in zip(WORDED_VIEWS, View, strict=False):
        (path := tmp_path / f"{worded}.ini").write_text(FIRST_RELEASE.format(view=worded))
        assert Preferences(path).layout().look == Look(view, Style.OUTLINE, 0.4, color_blind=True, measures=False)


def test_every_view_comes_back(tmp_path):
    for view in View:
        layout = WindowLayout(QByteArray(b"window"), QByteArray(b"columns"), Look(view, Style.CENTERLINE))
        Preferences(tmp_path / "settings.ini").save_layout(layout)
        assert Preferences(tmp_path / "settings.ini").layout() == layout


@pytest.mark.parametrize("view", ["Purple", "a, b", ""])
def test_an_edited_file_gives_the_default_layout(tmp_path, view):
    (path := tmp_path / "settings.ini").write_text(FIRST_RELEASE.format(view=view))
    assert Preferences(path).layout() is None


def test_keys_on_the_start_page_leave_the_look_alone(app):
    look = app.canvas.look
    app.press("Shift+C", "O")
    assert app.canvas.look == look
