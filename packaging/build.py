"""Build the app for this system into dist/: an archive on Linux, an installer on Windows, a disk image on macOS."""

import re
import shutil
import subprocess
import sys
import sysconfig
from importlib.metadata import distribution, version
from pathlib import Path

from packaging.requirements import Requirement
from PySide6.QtGui import QGuiApplication, QIcon

from avviewer.assets import asset

ROOT = Path(__file__).resolve().parent.parent
WORK, DIST, HERE = ROOT / "build/app", ROOT / "dist", ROOT / "packaging"


def draw_icon() -> None:
    application = QGuiApplication(["icon", "-platform", "offscreen"])
    QIcon(str(asset("icon.svg"))).pixmap(512, 512).save(str(WORK / "icon.png"))
    application.shutdown()


def gather_licenses(out: Path) -> None:
    """The license files of AV Viewer, of all that it needs, and of Python."""
    waiting, listed = ["avviewer"], {}
    while waiting:
        package = distribution(waiting.pop())
        if package.name in listed:
            continue
        terms = package.metadata.get("License-Expression") or package.metadata.get("License") or "see its folder"
        listed[package.name] = f"{package.name} {package.version}: {terms.splitlines()[0]}"
        (out / package.name).mkdir(parents=True)
        (out / package.name / "METADATA").write_text(package.read_text("METADATA"), encoding="utf-8")
        for file in package.files or []:
            if re.search(r"licen[cs]e|copying|copyright|notice", file.name, re.IGNORECASE) and ".py" not in file.suffix:
                shutil.copy(file.locate(), out / package.name / "-".join(file.parts[1:] or file.parts))
        needs = map(Requirement, package.requires or [])
        waiting += [need.name for need in needs if need.marker is None or need.marker.evaluate({"extra": ""})]
    (out / "README.txt").write_text("\n".join(sorted(listed.values(), key=str.casefold)) + "\n", encoding="utf-8")
    homes = (Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix))
    for file in filter(Path.exists, (home / "LICENSE.txt" for home in homes)):
        shutil.copy(file, out / "Python.txt")
    # PySide6's wheels name their license without holding its text.
    shutil.copytree(HERE / "licenses", out, dirs_exist_ok=True)


def main() -> None:
    shutil.rmtree(WORK, ignore_errors=True)
    WORK.mkdir(parents=True)
    draw_icon()
    build = ["PyInstaller", "--noconfirm", "--workpath", WORK, "--distpath", DIST, HERE / "avviewer.spec"]
    subprocess.run([sys.executable, "-m", *build], check=True)
    name = f"avviewer-{version('avviewer')}"
    folder = DIST / ("image" if sys.platform == "darwin" else "avviewer")
    if sys.platform == "darwin":
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(DIST / "AV Viewer.app", folder / "AV Viewer.app", symlinks=True)
        (folder / "Applications").symlink_to("/Applications")
    gather_licenses(folder / "licenses")
    shutil.copytree(ROOT / "docs", folder / "manual/docs")
    shutil.copytree(
        ROOT / "resources", folder / "manual/resources", ignore=shutil.ignore_patterns("*.py", "__pycache__")
    )
    for page in ("README.md", "CHANGELOG.md", "NOTICE.md", "LICENSE"):
        shutil.copy(ROOT / page, folder / "manual")
    if sys.platform == "darwin":
        subprocess.run(
            ["hdiutil", "create", "-ov", "-volname", "AV Viewer", "-srcfolder", folder, DIST / f"{name}.dmg"],
            check=True,
        )
    elif sys.platform == "win32":
        subprocess.run(["iscc", f"/DVersion={version('avviewer')}", HERE / "installer.iss"], check=True)
    else:
        for file in (HERE / "avviewer.desktop", HERE / "install.sh", WORK / "icon.png"):
            shutil.copy(file, folder)
        shutil.make_archive(str(DIST / f"{name}-linux"), "gztar", DIST, "avviewer")


if __name__ == "__main__":
    main()
