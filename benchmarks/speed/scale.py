"""What analysis costs, and how that grows with cores, with photos in a run, and with photos in a study."""

import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from PySide6.QtWidgets import QApplication

from avviewer.gui.shell.app import prepare
from avviewer.gui.shell.window import Window
from avviewer.photo.find import COHORT, find_photos
from avviewer.photo.read import hash_file
from avviewer.study.study import Study
from avviewer.vessels.reading import State
from benchmarks import common
from benchmarks.speed.running import WORKING_TREE, command_cost, copies
from benchmarks.window import gaps_until


def analyze(photos: Path, out: Path, jobs: int) -> tuple[float, int]:
    """Seconds, and the most megabytes of all its processes together."""
    cost = command_cost(WORKING_TREE, "-m", "avviewer", "analyze", photos, "--out", out, "--jobs", jobs)
    return cost.seconds, cost.megabytes


def grown(cohort: Path, count: int, path: Path, files: Path | None = None) -> Path:
    """A study of `count` photos, each with the thumbnail and the proposal of one of the cohort's.

    Without `files`, which are copies of the cohort's, only the first photos can be shown.
    """
    with Study(cohort / COHORT) as source, Study(path, create=True) as study, study.database.transaction():
        photos = sorted(source.photos.all(), key=lambda photo: photo.name)
        maker = source.database.value("SELECT maker FROM proposals")
        summaries, random = source.photos.proposal_summaries(maker), np.random.default_rng(0)
        for index in range(count):
            model = photos[index % len(photos)]
            file = files / f"{index:05}{model.path.suffix}" if files else model.path
            known = hash_file(file) if files or index < len(photos) else str(index)
            photo = study.photos.add(known, file, source.photos.thumbnail(model.id))
            study.photos.describe([photo], {"patient": f"P{index // 2:05}"})
            summary = summaries[model.id]._replace(risk=1 if index == 0 else random.random())
            study.photos.store_proposal(photo, maker, source.photos.proposal(model.id, maker), summary)
        study.settings.order = source.settings.order
    return path


def handle(study: Path, home: Path) -> list[float]:
    """Seconds to open the study with its first photo, to scroll, and to filter."""
    window = Window(home)
    window.show()
    QApplication.processEvents()
    start = time.perf_counter()
    window.open([study])
    gaps_until(lambda: window.session.review)
    times, worklist = [time.perf_counter() - start], window.worklist
    bar = worklist.list.verticalScrollBar()
    for change, values in (
        (bar.setValue, np.linspace(1, bar.maximum(), 10, dtype=int).tolist()),
        (worklist.filter.setText, ["p", "p0", "p00", "p000", "p0001", ""]),
    ):
        start = time.perf_counter()
        for value in values:
            change(value)
            QApplication.processEvents()
        times.append((time.perf_counter() - start) / len(values))
    window.close()
    return times


def review(study: Path, home: Path, count: int) -> list[int]:
    """Megabytes after each photo."""
    window, sizes = Window(home), []
    window.show()
    window.open([study])
    for _ in range(count):
        gaps_until(lambda: window.session.review)
        assert window.session.picture
        window.session.finish(State.CHECKED)
        sizes.append(psutil.Process().memory_info().rss >> 20)
    window.close()
    return sizes


def main() -> None:
    given = common.arguments(__doc__)
    prepare(QApplication([]))
    with tempfile.TemporaryDirectory() as folder:
        scratch, large = Path(folder), given.data / "hrf/images"
        one = analyze(large, scratch / "jobs1", 1)[0]
        two = analyze(large, scratch / "jobs2", 2)[0]
        print(f"Two jobs give {one / two:.2f} times the throughput of one, on hrf.", flush=True)
        studies = [grown(scratch / "jobs2", count, scratch / f"{count}.avstudy") for count in (100, 10_000)]
        few, many = np.median([[handle(study, scratch) for study in studies] for _ in range(5)], 0)
        print(
            "A study of 10,000 photos against one of 100: opening {:.2f}, scrolling {:.2f}, filtering {:.2f}.".format(
                *many / few
            ),
            flush=True,
        )
        sizes = review(
            grown(scratch / "jobs2", 201, scratch / "row.avstudy", copies(find_photos([large]), 201, scratch / "row")),
            scratch,
            200,
        )
        early, late = np.median(sizes[20:50]), np.median(sizes[-30:])
        print(
            f"Reviewing in a row: {early:.0f} MB around photo 35, {late:.0f} MB around photo 185.",
            flush=True,
        )
        small = find_photos([given.data / "drive-training/images"])
        (short, low), (long, high) = (
            analyze(copies(small, count, scratch / f"{count}"), scratch / f"out{count}", 2) for count in (100, 1000)
        )
        print(f"1,000 photos take {long / short:.1f} times as long as 100, in {high} MB against {low} MB.")


if __name__ == "__main__":
    main()
