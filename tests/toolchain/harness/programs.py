"""What the tests of programs share."""

import ctypes
import os
import sys
from pathlib import Path

import pytest
from _toolchain.errors import ToolchainError
from _toolchain.nvrtc import nvrtc_file
from _toolchain.program import Program

FAKE_XCRUN = Path(__file__).parents[2] / "apple/cross/fake_xcrun.py"
FILL = "kernel void fill(device float* x, uint i [[thread_position_in_grid]]) { x[i] = 1; }\n"

needs_nvrtc = pytest.mark.skipif(nvrtc_file() is None, reason="NVRTC is not installed")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_nvrtc)]


def has_table(program: Program, with_code: bool = True) -> bool:
    return hasattr(ctypes.CDLL(str(program.host_module(with_code))), "mk_kernel_table")


def error_of(source: str | Path, device: str = "cpu", **options) -> str:
    def build() -> object:
        program = Program.from_source(source, **options)
        return program.host_module(True) if device == "cpu" else program.cuda_image(90)

    with pytest.raises(ToolchainError) as caught:
        build()
    return str(caught.value)


def install_fake_xcrun(folder: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (folder / "xcrun").symlink_to(FAKE_XCRUN)
    # It runs under the python3 on PATH, and a Mac's own is too old.
    for entry in (Path(sys.executable).parent, folder):
        monkeypatch.setenv("PATH", str(entry), prepend=os.pathsep)
