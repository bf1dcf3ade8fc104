"""A program as each device runs it."""

from __future__ import annotations

import functools
import os
import threading
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, cast

from . import _core
from ._errors import CompileError, LibraryError
from ._toolchain.errors import FormatError, ToolchainError

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ._core import Device, NativeLibrary
    from ._sanitizer import SanitizedLauncher
    from ._shipped import ShippedProgram
    from ._toolchain.program import Program

# A task queue unpickles a kernel once for each task, and drops it in between.
_RESTORED_KEPT = 16


@contextmanager
def public_errors() -> Iterator[None]:
    try:
        yield
    except FormatError as error:
        raise LibraryError(str(error)) from None
    except ToolchainError as error:
        raise CompileError(str(error)) from None


class Builds:
    """Shared by a Library and its Kernels, so that either can outlive the other."""

    sanitize = False

    def __init__(self, program: Program | ShippedProgram) -> None:
        self.program = program
        names = program.kernel_names
        self._kernel_names = None if names is None else tuple(sorted(names))
        self._libraries: dict[Device, NativeLibrary] = {}
        self._locks: dict[tuple[int, Device], threading.Lock] = {}

    def library_for(self, device: Device) -> NativeLibrary:
        if device not in self._libraries:
            # A forked child must not wait for a lock that one of its parent's threads held.
            lock = self._locks.setdefault((os.getpid(), device), threading.Lock())
            with lock, public_errors():
                if device not in self._libraries:
                    self._libraries[device] = self._build(device)
        return self._libraries[device]

    def _build(self, device: Device) -> NativeLibrary:
        # A built module has its libraries already, and never comes here.
        return _build(cast("Program", self.program), device)

    def new_launcher(
        self, name: str, constants: dict[str, object]
    ) -> _core.Launcher | SanitizedLauncher:
        return _core.Launcher(name, constants, self.library_for)

    def any_device(self) -> Device:
        """For questions that every device answers alike: one that needs no new build, if any."""
        devices = list(self._libraries) or [_core.find_device(None)]
        # A forked child has lost its parent's GPUs.
        return next(filter(_core.is_usable, devices), None) or _core.find_device("cpu")

    def build_now(self) -> tuple[str, ...]:
        """Builds for one device, so that errors in the source show, and learns the names."""
        device = self.any_device()
        self._kernel_names = tuple(sorted(self.library_for(device).kernel_names(device)))
        return self._kernel_names

    @property
    def kernel_names(self) -> tuple[str, ...]:
        return self.build_now() if self._kernel_names is None else self._kernel_names

    def to_bytes(self) -> bytes:
        with public_errors():
            return self.program.to_bytes(self._kernel_names)

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, (self.to_bytes(), self.sanitize)


def sanitizes_everything() -> bool:
    setting = os.environ.get("METAL_KERNELS_SANITIZE", "")
    if setting not in ("", "0", "1"):
        raise ValueError(f"METAL_KERNELS_SANITIZE is {setting!r}; set it to 1 or 0")
    return setting == "1"


def new_builds(program: Program, sanitize: bool = False) -> Builds:
    if sanitize not in (True, False):
        raise TypeError(f"sanitize must be True or False, not {sanitize!r}")
    # A plain metallib has no source to check.
    if (sanitizes_everything() and program.source is not None) or sanitize:
        from ._sanitizer import SanitizedBuilds

        return SanitizedBuilds(program)
    return Builds(program)


@functools.lru_cache(maxsize=_RESTORED_KEPT)
def restore(data: bytes, sanitize: bool = False) -> Builds:
    """Pickles name this function, so it must keep its name and place."""
    # Imported here, so that loading a built module stays quick.
    from ._toolchain.program import Program

    with public_errors():
        return new_builds(Program.from_bytes(data), sanitize)


def _build(program: Program, device: Device) -> NativeLibrary:
    name = program.name
    if device.kind == "metal":
        source, options = program.metal_source, program.options
        # Metal compiles source by itself and caches the result, which is quicker than xcrun.
        metallib = program.metallib if source is None else None
        return _core.metal_library(
            name, source, metallib, options.language_version, options.fast_math
        )
    module = os.fsencode(program.host_module(with_code=device.kind == "cpu"))
    if device.kind == "cpu":
        return _core.cpu_library(name, module)
    image = program.cuda_image(_core.cuda_architecture(device))
    return _core.cuda_library(
        name, module, image.data, image.architecture, image.kind == "ptx", image.version
    )
