"""The kernels of a module that `metal_kernels_add_module` built. Only the sanitizer compiles."""

from __future__ import annotations

import functools
import importlib
from typing import TYPE_CHECKING, Any, NoReturn

from . import _builds, _core
from ._builds import Builds, sanitizes_everything
from ._errors import LibraryError

if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType

    from ._core import Device, NativeLibrary
    from ._sanitizer import SanitizedLauncher


class ShippedProgram:
    """Stands in for the toolchain's Program, which is slow to import, and has no source."""

    source = None

    def __init__(self, name: str, native: NativeLibrary) -> None:
        names = _core.listed_kernels(native)
        self.kernel_names = None if names is None else tuple(names)
        self.name, self._native = name, native

    @property
    def metallib(self) -> bytes | None:
        return _core.embedded_metallib(self._native)

    def instantiated(self, template: str, arguments: Sequence[str | int | bool]) -> NoReturn:
        raise LibraryError(
            f"{self.name}: a built module cannot instantiate '{template}'; "
            "instantiate it in the shader, with [[host_name]]"
        )

    def to_bytes(self, kernel_names: Sequence[str] | None = None) -> NoReturn:
        raise LibraryError(
            f"{self.name}: a built module cannot be saved as bytes; install its wheel where it is "
            "needed. A pickle of this library works there"
        )


class _ShippedBuilds(Builds):
    def __init__(self, name: str, native: NativeLibrary) -> None:
        super().__init__(ShippedProgram(name, native))
        self._native = native

    def library_for(self, device: Device) -> NativeLibrary:
        if self.program.kernel_names is None and device.kind != "metal":
            raise LibraryError(
                f"{self.program.name}: was built for Metal only, so it cannot run on '{device}'; "
                f"use a Mac's GPU, or add {device.kind} to its DEVICES and build it again"
            )
        return self._native

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, (self.program.name,)


class _SanitizedShippedBuilds(_ShippedBuilds):
    """Builds each shader again with the checks, when one of its kernels is first used."""

    def __init__(self, name: str, native: NativeLibrary, sources: Sequence[bytes]) -> None:
        super().__init__(name, native)
        units = [_builds.restore(saved, True) for saved in sources]
        self._units = {kernel: unit for unit in units for kernel in unit.kernel_names}

    def any_device(self) -> Device:
        return _core.find_device("cpu")

    def new_launcher(
        self, name: str, constants: dict[str, object]
    ) -> _core.Launcher | SanitizedLauncher:
        return self._units[name].new_launcher(name, constants)


def builds_of(module: ModuleType) -> Builds:
    return _builds_of(module, sanitizes_everything())


@functools.cache
def _builds_of(module: ModuleType, sanitize: bool) -> Builds:
    """One for each module, so that loading it again builds no pipeline again."""
    name = module.__name__
    if not hasattr(module, "__metal_kernels_bundle__"):
        raise LibraryError(
            f"the module '{name}' holds no kernels; pass the extension module that "
            "metal_kernels_add_module built, not the package around it"
        )
    try:
        native = _core.shipped_library(module.__metal_kernels_bundle__)
        capsule = getattr(module, "__metal_kernels_sources__", None)
        if sanitize and (sources := _core.shipped_sources(capsule)):
            return _SanitizedShippedBuilds(name, native, sources)
        return _ShippedBuilds(name, native)
    except LibraryError as error:
        raise LibraryError(f"{name}: {error}") from None


def restore(name: str) -> Builds:
    """Pickles name this function, so it must keep its name and place."""
    return builds_of(importlib.import_module(name))
