"""Finds the compilers, and tells when one has changed, without running any."""

import functools
import os
import sys
from pathlib import Path

from .digest import sha256
from .errors import ToolchainError
from .headers import header_root

# What the compiler's driver reads to find its parts, headers and libraries.
_COMPILER_VARIABLES = (
    *("COMPILER_PATH", "GCC_EXEC_PREFIX", "CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"),
    *("SDKROOT", "DEVELOPER_DIR"),
)


def find_program(name: str) -> str | None:
    """As `shutil.which`, whose import would take a tenth of the time of a cache hit."""
    folders = [""] if os.sep in name else os.get_exec_path()
    for folder in folders:
        path = Path(folder, name)
        if os.access(path, os.X_OK) and path.is_file() and not _is_empty_shim(path):
            return str(path.absolute())
    return None


def find_host_compiler() -> tuple[str, ...]:
    """The command that runs it."""
    if chosen := os.environ.get("CXX", "").strip():
        return _chosen_compiler(chosen)
    if program := next(filter(None, map(find_program, ("c++", "g++", "clang++"))), None):
        return (program,)
    if zig := find_zig():
        return zig
    system = "run 'xcode-select --install'" if sys.platform == "darwin" else "install g++ or clang"
    raise ToolchainError(
        f"building kernels for the CPU or CUDA needs a C++ compiler, and none was found; {system}, "
        'or run: pip install "metal-kernels[check]"'
    )


def find_zig() -> tuple[str, ...] | None:
    """The command that runs the clang inside the ziglang package."""
    import importlib.util

    package = importlib.util.find_spec("ziglang")
    if package is None or package.origin is None:
        return None
    return (
        *(str(Path(package.origin).with_name("zig")), "cc", "-g0"),
        # Zig would otherwise use all that this processor has, which a saved image cannot state.
        "-mcpu=baseline",
        # It links no C++ runtime. The back end's errors need only to pass through a kernel.
        *("-fno-exceptions", "-funwind-tables"),
    )


def compiler_identity(compiler: tuple[str, ...]) -> list[object]:
    # Any word may be a program, as in "ccache g++".
    programs = [file_identity(find_program(word) or word) for word in compiler]
    return [compiler, programs, [os.environ.get(name) for name in _COMPILER_VARIABLES]]


def file_identity(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


@functools.cache
def toolchain_identity() -> str:
    """Changes with any file of the translator or of the headers that its output includes."""
    files = []
    pending = [str(Path(__file__).parent), *(f"{header_root()}/{x}" for x in ("abi", "stdlib"))]
    while pending:
        with os.scandir(pending.pop()) as listing:
            for entry in listing:
                if not entry.is_dir():
                    files.append((entry.path, file_identity(entry.path)))
                elif entry.name != "__pycache__":
                    pending.append(entry.path)
    return sha256(ascii(sorted(files)).encode()).hex()


def _chosen_compiler(command: str) -> tuple[str, ...]:
    import shlex

    try:
        name, *flags = [command] if find_program(command) else shlex.split(command)
    except ValueError:
        name, flags = command, []
    if program := find_program(name):
        return (program, *flags)
    raise ToolchainError(f"CXX is {command!r}, which is no program; correct it or unset it")


def _is_empty_shim(path: Path) -> bool:
    """A Mac without developer tools still has /usr/bin/c++, which opens an installer's window."""
    if sys.platform != "darwin" or path.parent != Path("/usr/bin"):
        return False
    places = (
        os.environ.get("DEVELOPER_DIR"),
        "/var/db/xcode_select_link",
        "/Applications/Xcode.app",
        "/Library/Developer/CommandLineTools/usr/bin",
    )
    return not any(Path(place).exists() for place in places if place)
