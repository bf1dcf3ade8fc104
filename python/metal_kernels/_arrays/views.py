"""The layouts of views. NumPy works them out, so its rules and errors hold exactly."""

from __future__ import annotations

import operator
import sys
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .. import _core

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.typing import NDArray

    from .._core import Storage

MAX_AXES = 64


class Layout(NamedTuple):
    """The strides and the offset count elements."""

    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int = 0


def layout_of(storage: Storage) -> Layout:
    return Layout(storage.shape, storage.strides, storage.offset)


def selected(layout: Layout, select: Callable[[NDArray[Any]], NDArray[Any]]) -> Layout:
    """The layout of the view that `select` would take of an array with this one.

    It is given a phantom, which has no memory and must never be read.
    """
    try:
        shape, strides, moved = _core.select_layout(layout.shape, layout.strides, select)
    except Exception as error:
        # pytest and debuggers print the arguments of each frame, which would read the phantom.
        raise error.with_traceback(None) from None
    return Layout(shape, strides, layout.offset + moved)


def items_of(key: Any) -> tuple[Any, ...]:
    return key if isinstance(key, tuple) else (key,)


def _is_plain(item: Any) -> bool:
    return item is None or item is Ellipsis or type(item) in (int, slice)


def _is_integer(item: Any) -> bool:
    """A NumPy integer counts, as does an integer array with no axes, such as argmax gives."""
    if isinstance(item, int):
        return not isinstance(item, bool)
    dtype = getattr(item, "dtype", None)
    return isinstance(dtype, np.dtype) and dtype.kind in "iu" and item.ndim == 0


def is_basic(key: Any) -> bool:
    """Whether it selects a view."""
    return _is_plain(key) or all(_is_plain(item) or _is_integer(item) for item in items_of(key))


def _basic_index(item: Any) -> Any:
    if _is_plain(item):
        return item
    if _is_integer(item):
        return operator.index(item)
    raise IndexError(f"a view takes integers, slices, None and ..., not {type(item).__name__}")


def index(layout: Layout, key: Any) -> Layout:
    items = tuple(map(_basic_index, items_of(key)))
    if Ellipsis not in items:
        items += (Ellipsis,)  # Or NumPy would read a single element, rather than view it.
    return selected(layout, lambda phantom: phantom[items])


def transpose(layout: Layout, axes: tuple[Any, ...]) -> Layout:
    return selected(layout, lambda phantom: phantom.transpose(*axes))


def new_shape(shape: tuple[int, ...], asked: tuple[Any, ...]) -> tuple[int, ...]:
    """What `reshape(*asked)` makes of `shape`."""
    # With strides of zero any reshape is a view, so NumPy only checks the shape and fills in -1.
    return selected(Layout(shape, (0,) * len(shape)), lambda phantom: phantom.reshape(*asked)).shape


def shape_from(shape: Any) -> tuple[int, ...]:
    sizes = tuple(map(operator.index, shape if np.iterable(shape) else (shape,)))
    if len(sizes) > MAX_AXES or any(not 0 <= size <= sys.maxsize for size in sizes):
        raise ValueError(f"{sizes} is not a shape; use up to {MAX_AXES} sizes from 0 to 2**63 - 1")
    return sizes
