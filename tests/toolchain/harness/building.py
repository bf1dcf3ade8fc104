"""From MSL text to C++, and from that to code. Files go in one folder, removed at exit."""

import atexit
import functools
import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from _toolchain.headers import header_root
from _toolchain.nvrtc import CudaImage, find_nvrtc
from _toolchain.options import Options
from _toolchain.preprocess import preprocess
from _toolchain.translate import Translation, translate

COMPILER = tuple(shlex.split(os.environ.get("CXX", "c++")))
KERNEL_FLAGS = (
    *("-std=c++17", "-fno-strict-aliasing", "-fwrapv", "-fno-math-errno", "-fno-trapping-math"),
    *("-w", "-DMK_KERNEL_TABLE=kernel_table", f"-I{header_root()}"),
)
PRELUDE = "#include <metal_stdlib>\nusing namespace metal;\n#line 1\n"


def new_folder() -> Path:
    return Path(tempfile.mkdtemp(dir=_scratch()))


@functools.cache
def _scratch() -> str:
    folder = tempfile.mkdtemp(prefix="metal_kernels_tests_")
    atexit.register(shutil.rmtree, folder)
    return folder


@functools.cache
def translated(
    source: str,
    *,
    version: tuple[int, int] = (3, 1),
    fast_math: bool = False,
    include_dirs: tuple[Path, ...] = (),
) -> Translation:
    path = new_folder() / "shader.metal"
    path.write_text(PRELUDE + source)
    options = Options(language_version=version, fast_math=fast_math, include_dirs=include_dirs)
    return translate(preprocess(path, options, COMPILER), options)


def run_compiler(
    code: str, *flags: str, compiler: tuple[str, ...] = COMPILER
) -> subprocess.CompletedProcess[str]:
    command = [*compiler, *KERNEL_FLAGS, *flags, "-x", "c++", "-"]
    return subprocess.run(command, input=code, capture_output=True, text=True, check=False)


def build_for_cpu(translation: Translation, *flags: str) -> Path:
    library = new_folder() / "kernels.so"
    result = run_compiler(translation.cpu, "-shared", "-fPIC", "-o", str(library), *flags)
    assert result.returncode == 0, result.stderr
    return library


@functools.cache
def build_for_cuda(translation: Translation, architecture: int = 90) -> tuple[CudaImage, CudaImage]:
    """The cubin and the PTX."""
    nvrtc = find_nvrtc()
    if nvrtc is None:
        pytest.skip("NVRTC is not installed")
    return nvrtc.compile(translation.cuda, "shader.metal", architecture, [header_root()])
