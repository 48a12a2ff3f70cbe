# Run by build.py, which makes the icon and gathers the licenses first.
import sys
from importlib.metadata import version
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

root = Path(SPECPATH).parent
icon = str(root / "build/app/icon.png")
analysis = Analysis(
    [str(root / "avviewer/__main__.py")],
    pathex=[str(root)],
    datas=collect_data_files("avviewer") + copy_metadata("avviewer"),
    # pydicom loads its decoders by name.
    hiddenimports=[*collect_submodules("pydicom.pixels"), "gdcm", "matplotlib.backends.backend_agg"],
    hooksconfig={"matplotlib": {"backends": ["Agg"]}},
    excludes=["torch", "onnx", "distributed", "dask", "tkinter", "pytest", "sympy", "mypy", "setuptools"],
)
details = None
if sys.platform == "win32":
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*map(int, version("avviewer").split(".")), 0)
    strings = {"ProductName": "AV Viewer", "FileDescription": "AV Viewer", "ProductVersion": version("avviewer")}
    table = info.StringTable("040904B0", [info.StringStruct(*pair) for pair in strings.items()])
    details = info.VSVersionInfo(info.FixedFileInfo(numbers, numbers), [info.StringFileInfo([table])])

# On Windows and macOS a program has either a console or none, so the window gets a launcher of its own.
names = {"avviewer": True} if sys.platform == "linux" else {"AV Viewer": False, "avviewer": True}
code = PYZ(analysis.pure)
programs = [
    EXE(code, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon, version=details)
    for name, console in names.items()
]
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="avviewer")
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="AV Viewer.app",
        icon=icon,
        version=version("avviewer"),
        info_plist={"CFBundleExecutable": "AV Viewer", "LSBackgroundOnly": False, "NSHighResolutionCapable": True},
    )
