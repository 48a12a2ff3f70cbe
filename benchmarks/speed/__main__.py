import argparse
import compileall
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from avviewer.formats.data_set import read_data_set
from avviewer.photo.find import find_photos
from benchmarks import speed
from benchmarks.common import print_table
from benchmarks.speed.running import WORKING_TREE, checked_out, command_cost, copies

_USUAL_PHOTOS = 10
Figures = Iterator[tuple[str, float]]


def analysis(tree: Path, data: Path, scratch: Path) -> Figures:
    for name, title in (("drive-training", "565×584"), ("hrf", "3504×2336")):
        photos = find_photos([data / name / "images"])[:20]
        cost = command_cost(tree, "-m", "avviewer", "analyze", *photos, "--out", scratch / name, "--jobs", 1)
        yield f"`analyze`, CPU seconds for a photo of {title}", cost.cpu_seconds / len(photos)
        yield f"`analyze --jobs 1`, megabytes on those of {title}", cost.megabytes


def study_jobs(tree: Path, data: Path, scratch: Path) -> Figures:
    """On copies of five photos, two of each patient."""
    items = read_data_set(data / "gave")[:5]
    for count in (_USUAL_PHOTOS, 10 * _USUAL_PHOTOS):
        folder = scratch / str(count)
        copies([item.photo for item in items for _ in "ab"], count, folder / "images")
        (folder / "av").mkdir()
        rows = ["image,patient,visit"]
        for index in range(count):
            shutil.copy(items[index // 2 % len(items)].labels, folder / f"av/{index:05}.png")
            rows.append(f"{index:05},P{index // 2},visit {index % 2 + 1}")
        (table := folder / "patients.csv").write_text("\n".join(rows))
        study, analyze = folder / "study.avstudy", ("analyze", folder / "images", "--out", folder / "results")
        command_cost(tree, "-m", "avviewer", *analyze)
        jobs = {
            "Comparing the visits of": (*analyze, "--patients", table, "--jobs", 1),
            "Importing": ("import", folder, "--into", study),
            "Exporting": ("export", study, "--out", folder / "export"),
        }
        for title, arguments in jobs.items():
            yield f"{title} {count} photos", command_cost(tree, "-m", "avviewer", *arguments).seconds
        told = command_cost(tree, Path(__file__).with_name("opening.py"), study).output
        opening, report = map(float, re.findall(r"Seconds: (\S+) (\S+)", told)[0])
        yield from ((f"Opening a study of {count} photos", opening), (f"A report among {count} photos", report))


def window(tree: Path, data: Path, _scratch: Path) -> Figures:
    for line in command_cost(tree, "-m", "benchmarks.window", data).output.splitlines():
        if line.startswith("|") and len(times := re.findall(r"([\d.]+) s\b", line)) == 2:
            name = line.split("|")[1].strip()
            yield from ((f"{name}, median", float(times[0])), (f"{name}, longest", float(times[1])))


def main() -> None:
    parts = {"analyze": analysis, "study": study_jobs, "window": window}
    parser = argparse.ArgumentParser(description=speed.__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--release", default="5eaa68e", metavar="COMMIT", help="default: that of 0.2.0")
    parser.add_argument("--only", choices=parts, nargs="+", default=list(parts))
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        trees = checked_out(given.release, Path(folder, "release")), WORKING_TREE
        for tree in trees:
            compileall.compile_dir(tree / "avviewer", quiet=1)
        for name in given.only:
            then, now = (
                dict(parts[name](tree, given.data.resolve(), Path(tempfile.mkdtemp(dir=folder)))) for tree in trees
            )
            rows = [
                [title, f"{then[title]:.3g}", f"{now[title]:.3g}", f"{now[title] / then[title]:.2f}"]
                for title in now
                if then.get(title)
            ]
            print_table(name, ["", given.release, "Now", "Ratio"], rows)


if __name__ == "__main__":
    main()
