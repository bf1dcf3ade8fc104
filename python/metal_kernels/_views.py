"""The layouts of views. NumPy works them out, so its rules and errors hold exactly."""

from __future__ import annotations

import operator
import sys
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.typing import NDArray

    from ._array import Array
    from ._core import Storage

_ORIGIN = 1 << 62
_MAX_AXES = 64


def _phantom(shape: tuple[int, ...], strides: tuple[int, ...]) -> NDArray[Any]:
    """An array of one-byte elements at a made-up address. It must never be read."""
    layout = {"shape": shape, "strides": strides, "typestr": "|u1", "data": (_ORIGIN, True)}
    return np.asarray(SimpleNamespace(__array_interface__=layout))


def _view(storage: Storage, select: Callable[[NDArray[Any]], NDArray[Any]]) -> Array:
    chosen = select(_phantom(storage.shape, storage.strides))
    moved = chosen.__array_interface__["data"][0] - _ORIGIN
    return storage.view(chosen.shape, chosen.strides, storage.offset + moved)


def _basic_index(item: Any) -> Any:
    if item is None or item is Ellipsis or isinstance(item, slice):
        return item
    if isinstance(item, int) and not isinstance(item, bool):
        return item
    # A NumPy integer, or an integer array with no axes, such as argmax gives.
    dtype = getattr(item, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "iu" and item.ndim == 0:
        return operator.index(item)
    raise IndexError(
        f"an Array takes integers, slices, None and ... as indices, not {type(item).__name__}; "
        "index its .numpy() for masks and lists"
    )


def index(storage: Storage, key: Any) -> Array:
    items = tuple(map(_basic_index, key if isinstance(key, tuple) else (key,)))
    if Ellipsis not in items:
        items += (Ellipsis,)  # Or NumPy would read a single element, rather than view it.
    return _view(storage, lambda phantom: phantom[items])


def transpose(storage: Storage, axes: tuple[Any, ...]) -> Array:
    return _view(storage, lambda phantom: phantom.transpose(*axes))


def reshape(storage: Storage, shape: tuple[Any, ...]) -> Array:
    # With strides of zero any reshape is a view, so NumPy only checks the shape and fills in -1.
    repeated = _phantom(storage.shape, (0,) * len(storage.shape))
    return storage.reshape(repeated.reshape(*shape).shape)


def shape_from(shape: Any) -> tuple[int, ...]:
    sizes = tuple(map(operator.index, shape if np.iterable(shape) else (shape,)))
    if len(sizes) > _MAX_AXES or any(not 0 <= size <= sys.maxsize for size in sizes):
        raise ValueError(f"{sizes} is not a shape; use up to {_MAX_AXES} sizes from 0 to 2**63 - 1")
    return sizes
