"""Compiles CUDA C++ with NVRTC, which needs no GPU and no toolkit."""

import contextlib
import ctypes
import os
import re
from collections.abc import Sequence
from pathlib import Path

from ..errors import ToolchainError
from .nvidia import nvrtc_candidates

_PLACE = re.compile(
    r"^(.+?)\((\d+)\): (?:catastrophic )?(error|warning)(?: #[\w-]+)?:", re.MULTILINE
)
_CAUSE = re.compile(r"^ .*instantiation of .* at line (\d+) of (.+)", re.MULTILINE)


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
    def version(self) -> int:
        """13000 for CUDA 13.0."""
        major, minor = ctypes.c_int(), ctypes.c_int()
        self._call("nvrtcVersion", ctypes.byref(major), ctypes.byref(minor))
        return 1000 * major.value + 10 * minor.value

    @property
    def architectures(self) -> tuple[int, ...]:
        count = ctypes.c_int()
        self._call("nvrtcGetNumSupportedArchs", ctypes.byref(count))
        values = (ctypes.c_int * count.value)()
        self._call("nvrtcGetSupportedArchs", values)
        return tuple(values)

    def ptx(self, source: str, name: str, architecture: int, include_dirs: Sequence[Path]) -> bytes:
        """`name` gets into it, so it should hold no folder. Errors are in clang's form."""
        flags = ["-std=c++17", "-default-device", f"-arch=compute_{architecture}"]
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
                    f"({self._describe(status)}):\n{_as_clangs(_with_own_names(log)).rstrip()}"
                )
            return self._read(program, "PTX").rstrip(b"\0")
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
    """NVRTC takes no other letters in a name."""

    def spell(match: re.Match[str]) -> str:
        return match["literal"] or f"mkU{ord(match[0]):06x}"

    literal = r"""(?P<literal>"(?:\\.|[^"\\\n])*"|'\\?"')"""
    return code if code.isascii() else re.sub(rf"{literal}|[^\0-\x7f]", spell, code)


def _with_own_names(log: str) -> str:
    return re.sub(r"mkU(0[0-9a-f]{5})", lambda match: chr(int(match[1], 16)), log)


def _as_clangs(log: str) -> str:
    log = _PLACE.sub(r"\1:\2: \3:", log)
    return _CAUSE.sub(r"\2:\1: note: in instantiation of a template requested here", log)


def find_nvrtc() -> Nvrtc | None:
    """The first that opens."""
    for library in nvrtc_candidates():
        with contextlib.suppress(OSError):
            return Nvrtc(library)
    return None
