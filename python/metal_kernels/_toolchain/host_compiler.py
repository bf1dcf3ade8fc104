"""Compiles translated kernels into a shared object for this machine."""

import contextlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .errors import ToolchainError
from .headers import header_root
from .images import AVX2, host_target
from .tools import find_host_compiler

# The flags of cmake/MetalKernelsTranslated.cmake, for a shared object.
_HOST_FLAGS = (
    *("-std=c++17", "-w", "-fno-strict-aliasing", "-fwrapv", "-fno-math-errno"),
    *("-fno-trapping-math", "-fPIC", "-fvisibility=hidden", "-pipe"),
    "-fno-elide-type",  # So that errors can spell types as Metal does.
    "-DMK_KERNEL_TABLE=mk_kernel_table",
    *(["-mmacosx-version-min=14.0"] if sys.platform == "darwin" else []),
)
_LINK_FLAGS = ("-shared", *([] if sys.platform == "darwin" else ["-Wl,--as-needed", "-Wl,-z,defs"]))
_EXPORT = (
    "struct MkKernelTable;\n"
    'extern "C" __attribute__((visibility("default"))) const MkKernelTable mk_kernel_table;\n'
)


def vector_flags() -> list[str]:
    return ["-mavx2", "-mfma", "-mf16c"] if host_target().endswith(AVX2) else []


def compile_for_host(code: str, flags: list[str]) -> bytes:
    with scratch_folder() as folder:
        return link(folder, [*flags, write_kernels(folder, code)]).read_bytes()


def write_kernels(folder: Path, code: str) -> str:
    """Returns the file's name."""
    (folder / "kernels.cpp").write_text(_EXPORT + code, "utf-8", "surrogateescape")
    return "kernels.cpp"


def link(folder: Path, arguments: list[str]) -> Path:
    run_compiler(folder, [*_LINK_FLAGS, *arguments, "-o", "kernels.so"])
    return folder / "kernels.so"


def run_compiler(folder: Path, arguments: list[str]) -> str:
    compiler = find_host_compiler()
    result = subprocess.run(
        [*compiler, *_HOST_FLAGS, f"-I{header_root()}", *arguments],
        cwd=folder,
        env=os.environ | {"LC_ALL": "C"},  # The log is read by its English words.
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    if result.returncode != 0:
        log = result.stderr.decode(errors="replace")
        raise ToolchainError(f"{compiler[0]} failed with status {result.returncode}:\n{log}")
    return result.stdout.decode(errors="replace")


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(prefix="metal-kernels-") as folder:
            yield Path(folder)
    except OSError as error:
        raise ToolchainError(f"cannot build the kernels: {error}; check CXX and TMPDIR") from error
