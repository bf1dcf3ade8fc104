"""Tells PyInstaller what a frozen app needs to compile, load and check kernels."""

from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

# `compat` is for tests, and would bring PyTorch and MLX into every app.
_NOT_FOR_APPS = ("__main__", "_cli", "_pyinstaller", "cmake", "compat")


def _is_for_apps(module: str) -> bool:
    return set(module.split(".")).isdisjoint(_NOT_FOR_APPS)


def _zig() -> list[tuple[str, str]]:
    """The program alone: its clang needs none of the libraries beside it."""
    package = find_spec("ziglang")
    if package is None or package.origin is None:
        return []
    return [(str(Path(package.origin).with_name("zig")), "ziglang")]


def _zig_headers() -> list[tuple[str, str]]:
    """Clang's own, such as <stddef.h>, without which a microkernel can include no system header."""
    return [(str(Path(zig).parent / "lib/include"), "ziglang/lib/include") for zig, _ in _zig()]


def _nvidia(wheel: str) -> list[tuple[str, str]]:
    """In the wheel's own folders, which is where we look for it."""
    try:
        files = metadata.files(wheel) or []
    except metadata.PackageNotFoundError:
        return []
    used = (x for x in files if x.name == "ptxas" or x.name.partition(".")[2].startswith("so."))
    return [(str(file.locate()), str(file.parent)) for file in used]


# Old pickles have some of our modules imported by name, which PyInstaller cannot see.
hiddenimports = collect_submodules("metal_kernels", _is_for_apps) + (["ziglang"] if _zig() else [])
# Only an app that imports PyTorch itself has a use for mk.torch.
excludedimports = ["torch", "mlx"]
datas = collect_data_files("metal_kernels", excludes=list(_NOT_FOR_APPS)) + _zig_headers()
binaries = _zig() + _nvidia("nvidia-cuda-nvrtc")
binaries += _nvidia("nvidia-cuda-nvcc") or _nvidia("nvidia-nvjitlink")
# The kernel cache's keys come from the toolchain's files.
module_collection_mode = {"metal_kernels": "pyz+py"}
