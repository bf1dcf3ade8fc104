"""Turns PTX into a cubin. With no assembler, the driver does so at a kernel's first use."""

import abc
import contextlib
import ctypes
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from ..bounded import scratch_folder
from ..errors import ToolchainError
from .nvidia import assembler_candidates

_OLDEST = 12030
_PTX_INPUT = 2  # nvJitLinkInputType


class Assembler(abc.ABC):
    """Is made from a path or a soname. Raises OSError if that cannot be used."""

    file: str
    version: int  # 13000 for CUDA 13.0.

    def knows(self, architecture: int) -> bool:
        try:
            self.cubin(b".version 7.8\n.target sm_50\n.address_size 64\n", architecture)
        except ToolchainError:
            return False
        return True

    def cubin(self, ptx: bytes, architecture: int) -> bytes:
        suffix = "a" if f".target sm_{architecture}a".encode() in ptx else ""
        return self._assemble(ptx, f"sm_{architecture}{suffix}")

    @abc.abstractmethod
    def _assemble(self, ptx: bytes, gpu: str) -> bytes: ...


class Ptxas(Assembler):
    def __init__(self, file: str) -> None:
        self.file = file
        release = re.search(rb"release (\d+)\.(\d+)", self._run("--version").stdout)
        self.version = 1000 * int(release[1]) + 10 * int(release[2]) if release else 0
        if self.version < _OLDEST:
            raise OSError(f"{file} is older than CUDA 12.3")

    def _assemble(self, ptx: bytes, gpu: str) -> bytes:
        with scratch_folder() as folder:
            (folder / "kernels.ptx").write_bytes(ptx)
            result = self._run(f"-arch={gpu}", "kernels.ptx", "-o", "kernels.cubin", folder=folder)
            if result.returncode != 0:
                raise _failure(gpu, result.stderr)
            return (folder / "kernels.cubin").read_bytes()

    def _run(self, *flags: str, folder: Path | None = None) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(
            [self.file, *flags], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True
        )


class NvJitLink(Assembler):
    """It assembles for linking, where a division is a call to an unknown function. In a kernel
    that has one, each `wgmma` then waits for the one before."""

    def __init__(self, file: str) -> None:
        self.file = file
        self._api = ctypes.CDLL(file)
        if not hasattr(self._api, "nvJitLinkVersion"):
            raise OSError(f"{file} is older than CUDA 12.3")
        major, minor = ctypes.c_uint(), ctypes.c_uint()
        self._api.nvJitLinkVersion(ctypes.byref(major), ctypes.byref(minor))
        self.version = 1000 * major.value + 10 * minor.value

    def _assemble(self, ptx: bytes, gpu: str) -> bytes:
        with self._linker(gpu) as handle:
            size = ctypes.c_size_t(len(ptx) + 1)
            failed = self._api.nvJitLinkAddData(handle, _PTX_INPUT, ptx, size, b"kernels.ptx")
            if failed or self._api.nvJitLinkComplete(handle):
                raise _failure(gpu, self._read(handle, "ErrorLog").rstrip(b"\0"))
            return self._read(handle, "LinkedCubin")

    @contextlib.contextmanager
    def _linker(self, gpu: str) -> Iterator[ctypes.c_void_p]:
        handle = ctypes.c_void_p()
        # Its cache would fill the user's home with what ours already holds.
        options = (ctypes.c_char_p * 2)(f"-arch={gpu}".encode(), b"-no-cache")
        try:
            if self._api.nvJitLinkCreate(ctypes.byref(handle), len(options), options):
                raise ToolchainError(f"{self.file} cannot build for {gpu}")
            yield handle
        finally:
            if handle:
                self._api.nvJitLinkDestroy(ctypes.byref(handle))

    def _read(self, handle: ctypes.c_void_p, what: str) -> bytes:
        size = ctypes.c_size_t()
        getattr(self._api, f"nvJitLinkGet{what}Size")(handle, ctypes.byref(size))
        buffer = ctypes.create_string_buffer(size.value + 1)
        getattr(self._api, f"nvJitLinkGet{what}")(handle, buffer)
        return buffer.raw[: size.value]


def _failure(gpu: str, log: bytes) -> ToolchainError:
    return ToolchainError(f"the kernels do not assemble for {gpu}:\n{log.decode(errors='replace')}")


def open_assembler(file: str) -> Assembler:
    return Ptxas(file) if Path(file).name == "ptxas" else NvJitLink(file)


def find_assembler() -> Assembler | None:
    for file in assembler_candidates():
        with contextlib.suppress(OSError):
            return open_assembler(file)
    return None
