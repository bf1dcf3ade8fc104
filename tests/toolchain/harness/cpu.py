"""Runs a translated kernel on the CPU back end's fibers."""

import ctypes
import functools
import subprocess
from pathlib import Path

from _toolchain.headers import header_root

from . import abi
from .building import COMPILER, new_folder


@functools.cache
def _runner() -> ctypes.CDLL:
    root, library = header_root(), new_folder() / "runner.so"
    names = ("backends/cpu/group_runner.cpp", "backends/cpu/fiber.cpp", "runtime/kernel.cpp")
    sources = [Path(__file__).with_name("run_on_cpu.cpp"), *(root / name for name in names)]
    flags = ["-std=c++20", "-shared", "-fPIC", f"-I{root}", "-o", str(library)]
    subprocess.run([*COMPILER, *flags, *map(str, sources)], check=True)
    runner = ctypes.CDLL(str(library))
    runner.run_on_cpu.restype = ctypes.c_char_p
    return runner


def launch(kernel: abi.Kernel, arguments: list, threads: tuple, group_size: tuple) -> None:
    addresses = [None if isinstance(item, int) else item.ctypes.data for item in arguments]
    sizes = [item if isinstance(item, int) else item.nbytes for item in arguments]
    failure = _runner().run_on_cpu(
        ctypes.byref(kernel),
        (ctypes.c_uint * 6)(*threads, *group_size),
        (ctypes.c_void_p * len(arguments))(*addresses),
        (ctypes.c_size_t * len(arguments))(*sizes),
    )
    assert failure is None, failure.decode()
