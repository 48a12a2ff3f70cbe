"""Remake the docs' screenshots from the real window."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
from PIL import Image, ImageQt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from avviewer.assets import asset
from avviewer.editing.zone.forks import fork_of
from avviewer.gui.compare.visits.patient import PatientWindow
from avviewer.gui.exchange.report import write_report
from avviewer.gui.shell.app import prepare
from avviewer.gui.shell.window import Window
from avviewer.photo.read import read_photo
from avviewer.study.study import Study
from avviewer.vessels.segment import Label
from avviewer.workflows.review.follow_up import FollowUp
from avviewer.workflows.review.worklist import add_photo, study_proposer
from benchmarks.accuracy import rotated
from benchmarks.visits.changes import narrowed
from benchmarks.window import gaps_until

_MOST_BYTES = 160_000
_JPEG_QUALITIES = range(90, 30, -5)


def save(widget: QWidget, name: str) -> None:
    """At the best quality that is small enough. Colors keep their full resolution, or thin lines would lose theirs."""
    picture, path = ImageQt.fromqpixmap(widget.grab()).convert("RGB"), Path(__file__).with_name(f"{name}.jpg")
    for quality in _JPEG_QUALITIES:
        picture.save(path, quality=quality, subsampling="4:4:4", optimize=True, progressive=True)
        if path.stat().st_size <= _MOST_BYTES:
            break


@contextmanager
def sample_window() -> Iterator[Window]:
    prepare(QApplication([]))
    with tempfile.TemporaryDirectory() as home:
        window = Window(Path(home))
        window.resize(1366, 768)
        window.show()
        window.open([asset("sample.jpg")])
        gaps_until(lambda: window.session.review and window.session.entry and window.session.entry.summary)
        yield window
        window.close()


def main() -> None:
    with sample_window() as window:
        review = window.session.review
        assert review is not None
        found = review.calibers.vessels
        forking = next(each for each in review.calibers.counted if fork_of(each, found))
        scenes = {
            "window": window.canvas.fit,
            "check-next": window.attention.ask_next,
            "vessel": lambda: window.attention.pick(forking),
        }
        for name, show in scenes.items():
            show()
            QTest.qWait(300)
            save(window, name)
            if name == "window":
                measures = window.panel.measures
                box = measures.rect()
                box.setBottom(measures.meaning.geometry().bottom() + 4)
                measures.grab(box).save(str(Path(__file__).with_name("scale.png")))
    with tempfile.TemporaryDirectory() as home:
        follow_up(Path(home))


def follow_up(home: Path) -> None:
    """The sample photo, and two later visits and another eye that are made from it."""
    rgb = read_photo(asset("sample.jpg")).rgb
    with Study(home / "follow-up.avstudy", create=True) as study:
        vessels = study_proposer(study)(rgb)
        for year, factor in enumerate((1, 0.95, 0.9)):
            later = rotated(narrowed(rgb, vessels, Label.ARTERY, factor=factor), 2.5 * year, cv2.INTER_CUBIC)
            Image.fromarray(later).save(path := home / f"sample-{year + 1}.png")
            study.photos.describe([add_photo(study, path)], {"patient": "P1", "visit": f"year {year}"})
        Image.fromarray(rgb[:, ::-1]).save(path := home / "mirrored.png")
        study.photos.describe([add_photo(study, path)], {"patient": "P1", "visit": "year 2"})
    window = Window(home)
    window.resize(1366, 768)
    window.show()
    window.open([study.path])
    gaps_until(lambda: window.session.review)
    catalog, entry = window.session.catalog, window.session.entry
    assert catalog is not None
    assert entry is not None
    gaps_until(lambda: all(each.summary for each in catalog.entries.values()))
    patient = PatientWindow(window, catalog, entry, window.canvas.look, window.files.ask_pdf)
    patient.tabs.setCurrentWidget(patient.change)
    patient.show()
    gaps_until(lambda: patient.change.visits.points)
    QTest.qWait(300)
    save(patient, "follow-up")
    patient.reject()
    report(window, home)
    window.close()


def report(window: Window, home: Path) -> None:
    """Its first page, by poppler's pdftoppm."""
    catalog = window.session.catalog
    follow_up = FollowUp(catalog.study, catalog.proposer, list(catalog.entries.values()))
    write_report(home / "report.pdf", catalog.study, follow_up, None, window.canvas.look)
    picture = Path(__file__).with_name("report")
    subprocess.run(["pdftoppm", "-jpeg", "-r", "75", "-singlefile", home / "report.pdf", picture], check=True)


if __name__ == "__main__":
    main()
