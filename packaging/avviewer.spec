# Run by build.py, which makes the icon first.
import sys
from importlib.metadata import files, version
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

sys.path.insert(0, SPECPATH)
from notices import gather_licenses
from trimming import UNUSED_MODULES, torch_modules, trimmed

here = Path(SPECPATH)
root, work = here.parent, here.parent / "build/app"
icon = str(work / "icon.png")
used_torch, unused_torch = torch_modules()
# chardet's compiled core has a random name, and lies beside its package.
chardet_core = [path.name.partition(".")[0] for path in files("chardet") if "__mypyc" in path.name]
icon_font = collect_data_files("qtawesome", includes=["fonts/materialdesignicons6-*"])
pages = [*root.glob("docs/*.md"), *(root / name for name in ("README.md", "CHANGELOG.md", "NOTICE.md"))]
pictures = [path for kind in ("jpg", "png") for path in root.glob(f"resources/*.{kind}")]
manual = [(str(path), str("avviewer/assets/manual" / path.parent.relative_to(root))) for path in pages + pictures]
analysis = Analysis(
    [str(root / "avviewer/__main__.py"), str(here / "window_check.py")],
    pathex=[str(root)],
    hookspath=[str(here / "hooks")],
    datas=collect_data_files("avviewer") + collect_data_files("chardet") + copy_metadata("avviewer") + icon_font + manual,
    # pydicom loads its decoders by name, and chardet's compiled modules hide their imports.
    hiddenimports=[*collect_submodules("pydicom.pixels"), *collect_submodules("chardet"), *chardet_core, "gdcm", *used_torch],
    excludes=UNUSED_MODULES + unused_torch,
)
binaries, datas = trimmed(analysis.binaries, analysis.datas)
gather_licenses((source for _, source, _ in analysis.pure + binaries + datas), work / "licenses")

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


def scripts_without(name):
    return [script for script in analysis.scripts if script[0] != name]


EXE(code, scripts_without("__main__"), exclude_binaries=True, name="window_check")
programs = [
    EXE(code, scripts_without("window_check"), exclude_binaries=True, name=name, console=console, icon=icon, version=details)
    for name, console in names.items()
]
folder = COLLECT(*programs, binaries, datas, name="avviewer")
if sys.platform == "darwin":
    study = {
        "UTTypeIdentifier": "org.avviewer.study",
        "UTTypeDescription": "AV Viewer study",
        "UTTypeConformsTo": ["public.data"],
        "UTTypeTagSpecification": {"public.filename-extension": ["avstudy"]},
    }
    # Photos and folders can be dropped on the app's icon, but a double click on them keeps its usual meaning.
    kinds = [
        ("AV Viewer study", "Editor", "Owner", [study["UTTypeIdentifier"]]),
        ("Photos", "Viewer", "Alternate", ["public.image", "org.nema.dicom", "public.folder"]),
    ]
    keys = ("CFBundleTypeName", "CFBundleTypeRole", "LSHandlerRank", "LSItemContentTypes")
    BUNDLE(
        folder,
        name="AV Viewer.app",
        icon=icon,
        version=version("avviewer"),
        bundle_identifier="org.avviewer.app",
        info_plist={
            "CFBundleExecutable": "AV Viewer",
            "LSBackgroundOnly": False,
            "NSHighResolutionCapable": True,
            "UTExportedTypeDeclarations": [study],
            "CFBundleDocumentTypes": [dict(zip(keys, kind)) for kind in kinds],
        },
    )
