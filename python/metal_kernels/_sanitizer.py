"""Libraries whose kernels run on the CPU under checks, whichever device a call names."""

from __future__ import annotations

import contextlib
import os
from typing import TYPE_CHECKING, Any

from . import _core, _findings
from ._array import Array
from ._builds import Builds
from ._creation import asarray, from_dlpack
from ._dlpack import device_with_code

if TYPE_CHECKING:
    from ._core import Device, NativeLibrary
    from ._toolchain.program import Program
    from ._types import DeviceLike

_DEFAULT_TIMEOUT = 60.0


class SanitizedBuilds(Builds):
    sanitize = True

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        # Apart from `program`, so that saving never includes its code.
        self._sanitized = program.sanitized()

    def any_device(self) -> Device:
        return _core.find_device("cpu")

    def new_launcher(self, name: str, constants: dict[str, object]) -> SanitizedLauncher:
        return SanitizedLauncher(_core.Launcher(name, constants, self.library_for))

    def _build(self, device: Device) -> NativeLibrary:
        module = self._sanitized.host_module(with_code=True)
        _findings.programs[module] = self._sanitized
        return _core.cpu_library(self.program.name, os.fsencode(module))


class SanitizedLauncher:
    """Brings a call's GPU arrays to the CPU, and takes the results back."""

    def __init__(self, launcher: _core.Launcher) -> None:
        self._launcher = launcher
        self.check_constants = launcher.check_constants
        self.parameters = launcher.parameters

    def call(
        self,
        positional: tuple[object, ...],
        named: dict[str, object],
        threads: object,
        groups: object,
        group_size: object,
        device: DeviceLike,
    ) -> None:
        if device is not None:
            _core.find_device(device)  # A missing device is an error, as it is without checks.
        _core.set_sanitize_timeout(_timeout())
        copies = _CpuCopies()
        positional = tuple(map(copies.of, positional))
        named = {name: copies.of(value) for name, value in named.items()}
        self._launcher.call(positional, named, threads, groups, group_size, "cpu")
        copies.write_back()


class _CpuCopies:
    def __init__(self) -> None:
        self._made: dict[int, tuple[Array, Array, bytes]] = {}

    def of(self, value: object) -> object:
        """An array that is passed twice gets one copy, so that the overlap is still refused."""
        if id(value) not in self._made:
            array = _gpu_array(value)
            if array is None:
                return value
            copy = asarray(array, device="cpu", copy=True)
            self._made[id(value)] = array, copy, _contents(copy)
        return self._made[id(value)][1]

    def write_back(self) -> None:
        for array, copy, before in self._made.values():
            if _contents(copy) != before:
                array[...] = asarray(copy, device=array.device)
                _core.synchronize(array.device)


def _gpu_array(value: Any) -> Array | None:
    if isinstance(value, Array):
        return None if value.device.kind == "cpu" else value
    where = getattr(value, "__dlpack_device__", None)
    return from_dlpack(value) if where and device_with_code(where()).kind != "cpu" else None


def _contents(array: Array) -> bytes:
    return array.numpy(copy=False).tobytes()


def _timeout() -> float:
    text = os.environ.get("METAL_KERNELS_SANITIZE_TIMEOUT", "").strip()
    with contextlib.suppress(ValueError):
        if (seconds := float(text or _DEFAULT_TIMEOUT)) > 0:
            return seconds
    raise ValueError(
        f"METAL_KERNELS_SANITIZE_TIMEOUT is {text!r}; set it to a positive number of seconds"
    )
