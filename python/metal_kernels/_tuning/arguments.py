"""The arrays among a tuned call's arguments and results: finding, copying and comparing them."""

from __future__ import annotations

import copy
import dataclasses
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._arrays import dlpack, torch
from .._arrays.array import Array
from .._kernels.kernel import Kernel
from .._kernels.library import Library
from .._kernels.textures import Texture
from ..random import Generator

if TYPE_CHECKING:
    from collections.abc import Iterator

    from numpy.typing import NDArray

    from .._core import Device

#: Of an array's largest value, by the size of its floats. They allow for another order of addition.
_TOLERANCES = {2: 2e-2, 4: 1e-4, 8: 1e-4}
_FROM_BFLOAT = np.dtype("float32", metadata={"was": "bfloat16"})


def _is_array(value: object) -> bool:
    return hasattr(value, "__dlpack__") or isinstance(value, bytearray | Texture)


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, tuple | list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield value


def _members_of(value: Any) -> dict[str, Any]:
    """Of a dataclass or a namespace. Any other object has none."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        names = (field.name for field in dataclasses.fields(value))
        return {name: getattr(value, name) for name in names if hasattr(value, name)}
    return vars(value) if isinstance(value, SimpleNamespace) else {}


def device_of(arguments: object) -> Device:
    """Where a kernel would run if it were given these."""
    for value in _leaves(arguments):
        if isinstance(value, Array | Texture):
            return value.device
        if hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray):
            return dlpack.device_of(value)
    return _core.find_device(None)


def default_key(arguments: object) -> tuple[object, ...]:
    """A float is taken for data, and an integer for a size."""
    return tuple(
        (tuple(x.shape), str(x.dtype)) if hasattr(x, "shape") and _is_array(x) else x
        for x in _leaves(arguments)
        if isinstance(x, int | str | np.integer | Kernel | Library | Texture)
        or hasattr(x, "__dlpack__")
    )


def copied(arguments: Any) -> Any:
    """An array that comes twice is copied once."""
    copies: dict[int, Any] = {}

    def visit(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: visit(item) for name, item in value.items()}
        if isinstance(value, tuple | list):
            return getattr(type(value), "_make", type(value))(map(visit, value))
        if id(value) in copies:
            return copies[id(value)]
        if _is_array(value):
            copies[id(value)] = _copy_of(value)
        elif isinstance(value, Generator | np.random.Generator):
            copies[id(value)] = copy.deepcopy(value)
        elif members := _members_of(value):
            record = copies[id(value)] = copy.copy(value)
            for name, member in visit(members).items():
                object.__setattr__(record, name, member)  # It may be frozen.
        return copies.get(id(value), value)

    return visit(arguments)


def _copy_of(array: Any) -> Any:
    if torch.is_tensor(array):
        return array.detach().clone()
    if isinstance(array, Texture):
        return Texture(array.numpy(), array.format, device=array.device)
    return array.copy() if isinstance(array, Array) else copy.copy(array)


def contents(outcome: object) -> list[NDArray[Any]]:
    """The values of its arrays and numbers, on the host."""
    leaves = _leaves(outcome)
    wanted = (x for x in leaves if _is_array(x) or isinstance(x, int | float | np.generic))
    return [field for value in wanted for field in _fields_of(_on_host(value))]


def _on_host(value: Any) -> NDArray[Any]:
    if isinstance(value, Texture):
        return value.numpy()
    if torch.is_tensor(value):
        value = value.detach().cpu().resolve_conj().resolve_neg()
        if str(value.dtype) == "torch.bfloat16":  # NumPy has no such type of its own.
            return np.array(value.float().numpy()).view(_FROM_BFLOAT)
        return np.array(value.numpy())
    is_foreign = hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray | Array)
    return np.array(_core.asarray(value, None, None, None) if is_foreign else value)


def _fields_of(array: NDArray[Any]) -> list[NDArray[Any]]:
    names = array.dtype.names
    return [x for name in names for x in _fields_of(array[name])] if names else [array]


def agree(first: list[NDArray[Any]], second: list[NDArray[Any]], tolerance: float | None) -> bool:
    is_alike = [x.shape for x in first] == [x.shape for x in second]
    return is_alike and all(_is_close(a, b, tolerance) for a, b in zip(first, second, strict=True))


def _is_close(a: NDArray[Any], b: NDArray[Any], tolerance: float | None) -> bool:
    if a.dtype.kind not in "fc" and a.dtype.name != "bfloat16":
        return np.array_equal(a, b)
    size = 2 if a.dtype.metadata == _FROM_BFLOAT.metadata else a.dtype.itemsize
    tolerance = _TOLERANCES.get(size, 0) if tolerance is None else tolerance
    a, b = (x.astype(complex if x.dtype.kind == "c" else float) for x in (a, b))
    scale = abs(a[np.isfinite(a)]).max(initial=0)
    return np.allclose(a, b, rtol=0, atol=tolerance * scale, equal_nan=True)
