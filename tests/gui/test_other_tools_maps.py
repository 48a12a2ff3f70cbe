import numpy as np
from PIL import Image
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QLabel

from avviewer.formats.label_maps import Origin, read_label_map, read_stamp
from avviewer.vessels.label_image import flags_of
from avviewer.vessels.reading import State
from avviewer.vessels.segment import Label


def test_the_values_of_a_map_are_asked_for_with_a_preview_and_remembered(sample, tmp_path):
    numbers = np.ones((800, 800), np.uint8)
    numbers[300:310, 200:600], numbers[400:410, 200:500] = 3, 2
    (tmp_path / "maps").mkdir()
    Image.fromarray(numbers).save(tmp_path / "maps/photo_Simple Segmentation.png")
    seen = []

    def respond():
        dialog = QApplication.activeModalWidget()
        if dialog is None or dialog.windowTitle() != "Classes":
            QTimer.singleShot(20, respond)
            return
        boxes = {each.accessibleName(): each for each in dialog.findChildren(QComboBox)}
        preview = next(each for each in dialog.findChildren(QLabel) if not each.pixmap().isNull())
        for name, key in (("3", "v"), ("2", "u")):
            QTest.keyClick(dialog, Qt.Key.Key_Return)
            QTest.keyClicks(boxes[name], key)
            seen.append((dialog.isVisible(), preview.pixmap().toImage().pixelColor(220, 167).getRgb()))
        QTest.keyClick(dialog, Qt.Key.Key_Return)

    sample.answer("Ctrl+I", text=tmp_path / "maps", then="Grader 1")
    respond()
    sample.wait_for_jobs()
    sample.wait_for_review()
    assert [(waits, blue > red) for waits, (red, _, blue, _) in seen] == [(True, True)] * 2
    assert {each.label for each in sample.vessels.segments.values()} == {Label.VEIN, Label.UNDECIDED}
    assert sample.session.review.state is State.ACCEPTED
    assert sample.session.catalog.study.settings.classes == "vein=3,undecided=2"


def test_one_photos_map_and_picture_are_saved(sample, tmp_path):
    for what in ("map", "picture"):
        sample.answer(sample.window.commands[f"save_{what}"].trigger, text=tmp_path / what)
    shown = flags_of(sample.vessels)
    assert (read_label_map(tmp_path / "map.png", shown.shape) == shown).all()
    assert read_stamp(tmp_path / "map.png").origin is Origin.PROPOSAL
    picture = np.asarray(Image.open(tmp_path / "picture.png").convert("RGB")).astype(int)
    assert (picture.shape, (picture[..., 2] > picture[..., 0] + 40).mean() > 0.005) == ((1800, 1800, 3), True)
