"""What the app leaves out. tests/packaged_app.py fails the build if something here was needed after all."""

import pkgutil
import re
import sys
from importlib.util import find_spec
from pathlib import Path

from PyInstaller import isolated
from PyInstaller.depend.bindepend import get_imports

Entry = tuple[str, str, str]  # PyInstaller's: the place in the app, the source and the kind

UNUSED_MODULES = [
    # For --cluster, and for rebuilding the shipped models.
    *("dask", "distributed", "onnx", "safetensors"),
    # For PyTorch's compiler.
    *("filelock", "fsspec", "functorch", "jinja2", "markupsafe", "mpmath", "networkx", "setuptools", "sympy"),
    # For developers. Readline is also under the GPL.
    *("_distutils_hack", "curses", "mypy", "pydoc_data", "pytest", "readline", "tkinter"),
    # Only QtAwesome's font is used.
    *("qtawesome", "qtpy"),
    *("PySide6.QtDBus", "PySide6.QtNetwork", "PySide6.QtTest"),
    *("PIL._avif", "PIL._imagingft", "PIL._imagingtk", "PIL.ImageQt", "imageio"),
    *("skimage.data", "skimage.io", "skimage.restoration", "sklearn.datasets"),
]

_UNUSED_FILES = re.compile(
    "|".join(
        [
            r"PySide6/(Qt/)?translations/",
            r"PySide6/opengl32sw\.dll",
            r"PySide6/.*plugins/(egldeviceintegrations|generic|networkinformation|tls|xcbglintegrations)/",
            r"PySide6/.*plugins/wayland-(graphics-integration-client/|shell-integration/(?!libxdg))",
            r"PySide6/.*plugins/imageformats/(?!(lib)?q(jpeg|svg)\.)",
            r"PySide6/.*plugins/platforms/(?!(lib)?q(cocoa|offscreen|wayland|windows|xcb))",
            # It would bring half of GTK. The desktop's own file dialogs come through the portal's plugin.
            r"PySide6/.*plugins/platformthemes/libqgtk",
            # Linux and macOS have no such entry: there, OpenCV does not load without its video codecs.
            r"cv2/opencv_videoio_ffmpeg",
            r"pyqtgraph/(colors/maps|icons/peegee)/",
            r"sklearn/(datasets/|.*\.(c|cpp|h|pxd|pxi|pyx|tp|build)$)",
            r"torch/lib/.*(test|backend_with_compiler|aoti_custom_ops)",
        ]
    )
)
# Packages of PyTorch that load only a few of their many parts.
_TORCH_PACKAGES = ("torch", "torch.distributed", "torch.testing", "torch.utils")


def torch_modules() -> tuple[list[str], list[str]]:
    """Those that importing PyTorch loads, some of them by name, and the packages that it leaves alone."""
    cuda, loaded = isolated.call(_import_torch)
    if cuda:
        raise SystemExit("This PyTorch would bring gigabytes of CUDA. Install its CPU build: see docs/installing.md.")
    site = Path(find_spec("torch").origin).parent.parent
    parts = (
        part
        for package in _TORCH_PACKAGES
        for part in pkgutil.iter_modules([str(site.joinpath(*package.split(".")))], f"{package}.")
    )
    return loaded, [part.name for part in parts if part.ispkg and part.name not in loaded]


def trimmed(binaries: list[Entry], datas: list[Entry]) -> tuple[list[Entry], list[Entry]]:
    binaries, datas = (
        [entry for entry in entries if not _UNUSED_FILES.match(Path(entry[0]).as_posix())]
        for entries in (binaries, datas)
    )
    if sys.platform == "linux":
        binaries = _without_orphans(binaries)
        places = {place for place, _, _ in binaries}
        datas = [(place, source, kind) for place, source, kind in datas if kind != "SYMLINK" or source in places]
    return binaries, datas


def _without_orphans(binaries: list[Entry]) -> list[Entry]:
    """Drop the libraries that came along only for a plugin or a module that has been dropped."""
    shared = {Path(entry[0]).name: entry for entry in binaries if _is_only_linked(entry)}
    waiting = [entry for entry in binaries if not _is_only_linked(entry)]
    kept = set(waiting)
    while waiting:
        needed = {shared[name] for name, _ in get_imports(waiting.pop()[1]) if name in shared}
        waiting += needed - kept
        kept |= needed
    return [entry for entry in binaries if entry in kept]


def _is_only_linked(entry: Entry) -> bool:
    """Whether it is a library of the system or of Qt. Others may be loaded by name."""
    place = Path(entry[0])
    is_system = len(place.parts) == 1 and entry[2] == "BINARY" and not place.name.startswith("libpython")
    return is_system or place.is_relative_to("PySide6/Qt/lib")


def _import_torch() -> tuple[bool, list[str]]:
    import sys  # noqa: PLC0415 - this runs in a process of its own

    import torch  # noqa: PLC0415

    names = (name for name in sys.modules if name.split(".")[0] in ("torch", "torchgen"))
    return bool(torch.version.cuda), [name for name in names if not name.startswith("torch._C.")]
