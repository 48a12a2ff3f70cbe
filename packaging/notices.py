"""Gather the licenses of all that is in the app: Python, its packages, and the libraries copied from the system."""

import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from importlib.metadata import distributions
from pathlib import Path

_LICENSE = re.compile(r"licen[cs]e|copying|copyright|notice", re.IGNORECASE)


def gather_licenses(sources: Iterable[str], out: Path) -> None:
    """`sources` are the files that the app was made from. README.txt lists the rest of `out`."""
    files = {Path(source) for source in sources if source and Path(source).is_absolute()}
    # PySide6's wheels name their license without holding its text, and QtAwesome's lacks that of its fonts.
    shutil.copytree(Path(__file__).with_name("licenses"), out)
    homes = (Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix))
    for file in filter(Path.exists, (home / "LICENSE.txt" for home in homes)):
        shutil.copy(file, out / "Python.txt")
    lines = ["Python packages, each with its licenses in the file of its name:", *_of_packages(files, out)]
    if sys.platform == "linux":  # elsewhere the libraries come with Python or a package, whose licenses cover them
        lines += ["", "Libraries of the system, with their licenses in the folder system:"]
        lines += _of_system_libraries(files, out / "system")
    (out / "README.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")


def _of_packages(files: set[Path], out: Path) -> list[str]:
    lines = set()
    for package in distributions():
        own = package.files or []
        if files.isdisjoint(Path(file.locate()) for file in own):
            continue
        lines.add(f"{package.name} {package.version}")
        # One file for each, since PyTorch's hundred lie deeper than Windows allows a path to be.
        texts = [file for file in own if file.name == "METADATA" or _is_license(file.name)]
        parts = (f"===== {file} =====\n\n".encode() + file.read_binary() for file in texts)
        (out / f"{package.name}.txt").write_bytes(b"\n\n".join(parts))
    return sorted(lines, key=str.casefold)


def _is_license(name: str) -> bool:
    return bool(_LICENSE.search(name)) and not name.endswith((".py", ".pyc"))


def _of_system_libraries(files: set[Path], out: Path) -> list[str]:
    ours = [Path(home).resolve() for home in (sys.prefix, sys.base_prefix) if home != "/usr"]
    libraries = {file.resolve() for file in files if ".so" in file.suffixes}
    packages = {_debian_package(file) for file in libraries if not any(map(file.is_relative_to, ours))}
    # Debian's notices refer to these texts.
    shutil.copytree("/usr/share/common-licenses", out / "common-licenses")
    for package in packages:
        shutil.copy(f"/usr/share/doc/{package.partition(':')[0]}/copyright", out / f"{package.partition(':')[0]}.txt")
    form = "${Package} ${Version}, from the source package ${source:Package}\n"
    return _dpkg_query("--show", "--showformat", form, *packages).splitlines()


def _debian_package(library: Path) -> str:
    # Debian knows some of the files in /usr/lib by their older place, /lib.
    if not (found := _dpkg_query("--search", f"*{str(library).removeprefix('/usr')}")):
        raise SystemExit(f"{library} belongs to no Debian package, so its license cannot be included.")
    return found.partition(": ")[0]


def _dpkg_query(*arguments: str) -> str:
    return subprocess.run(["dpkg-query", *arguments], stdout=subprocess.PIPE, text=True, check=False).stdout
