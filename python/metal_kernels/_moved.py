"""Keeps released pickles loading after a module moves.

A pickle names each function and class by the module that defined it, and loading imports that
module. An old name is served only when it is asked for, since some of the new homes load late.
"""

from __future__ import annotations

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

# Where each one's names are now. Public names are found in the package, wherever they are defined.
_HOMES = {
    "metal_kernels._array": "metal_kernels",
    "metal_kernels._builds": "metal_kernels._kernels.builds",
    "metal_kernels._capture": "metal_kernels",
    "metal_kernels._check": "metal_kernels",
    "metal_kernels._creation": "metal_kernels",
    "metal_kernels._elementwise": "metal_kernels",
    "metal_kernels._inspect": "metal_kernels",
    "metal_kernels._kernel": "metal_kernels._kernels.kernel",
    "metal_kernels._library": "metal_kernels._kernels.library",
    "metal_kernels._products": "metal_kernels",
    "metal_kernels._reductions": "metal_kernels",
    "metal_kernels._shipped": "metal_kernels._kernels.shipped",
    "metal_kernels._warmup": "metal_kernels",
}


class _MovedModules:
    """Both the finder and the loader of the old names."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        # Deriving from importlib.abc.Loader would satisfy mypy, but that is slow to import.
        return ModuleSpec(name, self) if name in _HOMES else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Asks for an ordinary module."""

    def exec_module(self, module: ModuleType) -> None:
        home = importlib.import_module(_HOMES[module.__name__])
        vars(module).update({name: getattr(home, name) for name in dir(home) if name[0] != "_"})


sys.meta_path.append(_MovedModules())
