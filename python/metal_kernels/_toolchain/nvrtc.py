"""Compiles translated kernels for NVIDIA GPUs with NVRTC, which needs no GPU and no toolkit."""

import ctypes
import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from .errors import ToolchainError

#: The oldest Linux driver that loads the output of each major version, newest first.
MINIMUM_DRIVER = {13: 580, 12: 525}


class CudaImage(NamedTuple):
    architecture: int  # 90 for sm_90.
    is_ptx: bool
    data: bytes


class Nvrtc:
    def __init__(self, library: str) -> None:
        """Opens a path or a soname. Raises OSError if that fails."""
        self.library = library
        # NVRTC opens this companion by name, and a wheel's folder is not on the loader's path.
        if Path(library).is_absolute():
            for builtins in Path(library).parent.glob("libnvrtc-builtins.so.*"):
                ctypes.CDLL(str(builtins))
        self._api = ctypes.CDLL(library)
        self._api.nvrtcGetErrorString.restype = ctypes.c_char_p

    @property
    def version(self) -> tuple[int, int]:
        major, minor = ctypes.c_int(), ctypes.c_int()
        self._call("nvrtcVersion", ctypes.byref(major), ctypes.byref(minor))
        return major.value, minor.value

    @property
    def architectures(self) -> tuple[int, ...]:
        count = ctypes.c_int()
        self._call("nvrtcGetNumSupportedArchs", ctypes.byref(count))
        values = (ctypes.c_int * count.value)()
        self._call("nvrtcGetSupportedArchs", values)
        return tuple(values)

    def compile(
        self, source: str, name: str, architecture: int, include_dirs: Sequence[Path]
    ) -> tuple[CudaImage, CudaImage]:
        """Returns the cubin and the PTX. `name` gets into them, so it should hold no folder."""
        flags = ["-std=c++17", "-default-device", f"-arch=sm_{architecture}"]
        flags += [f"--include-path={folder}" for folder in include_dirs]
        text = _with_ascii_names(source).encode("utf-8", "surrogateescape")
        program = ctypes.c_void_p()
        self._call(
            "nvrtcCreateProgram", ctypes.byref(program), text, os.fsencode(name), 0, None, None
        )
        try:
            arguments = (ctypes.c_char_p * len(flags))(*map(os.fsencode, flags))
            if status := self._api.nvrtcCompileProgram(program, len(flags), arguments):
                log = self._read(program, "ProgramLog").rstrip(b"\0").decode(errors="replace")
                raise ToolchainError(
                    f"{name} does not compile for sm_{architecture} "
                    f"({self._describe(status)}):\n{_with_own_names(log).rstrip()}"
                )
            return (
                CudaImage(architecture, False, self._read(program, "CUBIN")),
                CudaImage(architecture, True, self._read(program, "PTX").rstrip(b"\0")),
            )
        finally:
            self._api.nvrtcDestroyProgram(ctypes.byref(program))

    def _read(self, program: ctypes.c_void_p, what: str) -> bytes:
        size = ctypes.c_size_t()
        self._call(f"nvrtcGet{what}Size", program, ctypes.byref(size))
        buffer = ctypes.create_string_buffer(size.value)
        self._call(f"nvrtcGet{what}", program, buffer)
        return buffer.raw

    def _call(self, function: str, *arguments: object) -> None:
        if status := getattr(self._api, function)(*arguments):
            raise ToolchainError(f"{function} failed: {self._describe(status)}")

    def _describe(self, status: int) -> str:
        return str(self._api.nvrtcGetErrorString(status).decode())


def _with_ascii_names(code: str) -> str:
    """NVRTC takes no other letters in a name. The host knows kernels by names of its own."""

    def spell(match: re.Match[str]) -> str:
        return match["literal"] or f"mkU{ord(match[0]):06x}"

    literal = r"""(?P<literal>"(?:\\.|[^"\\\n])*"|'\\?"')"""
    return code if code.isascii() else re.sub(rf"{literal}|[^\0-\x7f]", spell, code)


def _with_own_names(log: str) -> str:
    return re.sub(r"mkU(0[0-9a-f]{5})", lambda match: chr(int(match[1], 16)), log)


def find_nvrtc() -> Nvrtc | None:
    """The first NVRTC that opens: from a wheel on sys.path, else from a CUDA toolkit."""
    for library in _candidates():
        try:
            return Nvrtc(library)
        except OSError:
            continue
    return None


def nvrtc_file() -> str | None:
    """The file that `find_nvrtc` tries first, unopened. None leaves it to the system's loader."""
    library = next(_candidates())
    return library if Path(library).is_absolute() else None


def _candidates() -> Iterator[str]:
    sonames = [f"libnvrtc.so.{major}" for major in MINIMUM_DRIVER]
    # In sys.path's order, which puts an isolated build's requirements first.
    wheels = filter(os.path.isdir, (f"{entry or '.'}/nvidia" for entry in sys.path))
    folders = [Path(wheel, name, "lib") for wheel in wheels for name in ("cu13", "cuda_nvrtc")]
    toolkits = [os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH"), "/usr/local/cuda"]
    folders += [Path(toolkit, lib) for toolkit in toolkits if toolkit for lib in ("lib64", "lib")]
    paths = (folder.absolute() / soname for folder in folders for soname in sonames)
    yield from (str(path) for path in paths if path.is_file())
    yield from sonames
