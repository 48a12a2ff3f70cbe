"""In place of PyInstaller's own hook, which takes all of PyTorch with its tests and tools."""

from pathlib import Path

from PyInstaller.utils.hooks import get_package_paths

# PyTorch reads its own source as it loads.
module_collection_mode = "pyz+py"
warn_on_missing_hiddenimports = False
_home = Path(get_package_paths("torch")[1])
binaries = [(str(path), "torch/lib") for kind in ("*.so*", "*.dll", "*.dylib") for path in (_home / "lib").glob(kind)]
# It refuses to load without this one program.
binaries += [(str(path), "torch/bin") for path in (_home / "bin").glob("torch_shm_manager")]
# It finds its libraries by their own folder, which a link elsewhere would hide.
bindepend_symlink_suppression = ["**/torch/lib/*.so*"]
