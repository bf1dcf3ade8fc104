"""Ops whose kernels are generated. The rest of this folder is imported on first use.

A call is traced (trace.py) into a graph of tasks, which are grouped into kernels (group.py), whose
MSL is written (emit.py) when a plan first asks for it.
"""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Callable

    from .._types import Axes, DeviceLike, Operand, Result
    from .fused import Fused
    from .user_op import UserOp


def fuse(function: Callable[..., Any], /) -> Fused:
    """`function`, with its elementwise ops, views and reductions merged into few kernels.

    It is traced once for each layout of its arrays, so it must not branch on their values.

    >>> rms = mk.fuse(lambda x: x / mk.sqrt(mk.mean(x * x, axis=-1, keepdims=True)))
    >>> rms(np.array([[1, 7], [2, 2]], "float32"))
    array([[0.2, 1.4],
           [1. , 1. ]], dtype=float32)
    """
    from .fused import Fused

    if not callable(function):
        raise TypeError(f"fuse takes a function, not {type(function).__name__}; use it as @mk.fuse")
    return Fused(function, fuse)


def elementwise(source: str, /) -> UserOp:
    """The last function in the MSL `source`, as an op that broadcasts and promotes.

    >>> gap = mk.elementwise("template <typename T> T gap(T a, T b) { return absdiff(a, b); }")
    >>> gap(np.array([1, 9], "uint8"), 5)
    array([4, 4], dtype=uint8)
    """
    from .user_op import UserOp

    if not isinstance(source, str):
        raise TypeError(
            f"elementwise takes MSL as a str, not {type(source).__name__}; "
            "for a Python function, use mk.fuse"
        )
    return UserOp(source, elementwise)


def reduce(
    combine: Callable[[Any, Any], Any],
    x: Operand | tuple[Operand, ...],
    axis: Axes = None,
    *,
    identity: Any,
    keepdims: bool = False,
    out: Any = None,
    device: DeviceLike = None,
) -> Result:
    """Combines the elements along `axis`, in C order. `combine` must be associative.

    If `x` is a tuple of arrays, then `identity`, the values of `combine` and the result are tuples.
    `keepdims` leaves each combined axis, with one element.

    >>> mk.reduce(lambda a, b: a | b, np.array([[1, 2], [4, 4]]), 1, identity=0)
    array([3, 4])
    """
    return _combined()("reduce", out, device, combine, x, identity, axis, keepdims)


def scan(
    combine: Callable[[Any, Any], Any],
    x: Operand | tuple[Operand, ...],
    axis: int | None = -1,
    *,
    identity: Any,
    exclusive: bool = False,
    reverse: bool = False,
    out: Any = None,
    device: DeviceLike = None,
) -> Result:
    """The running form of `reduce`, along `axis`, or over the flattened array if that is None.

    `combine` and `identity` are as for that.
    With `exclusive`, each result leaves out its own element. `reverse` starts from the end.

    >>> mk.scan(mk.maximum, np.array([2, 1, 5, 3]), identity=0)
    array([2, 2, 5, 5])
    """
    return _combined()("scan", out, device, combine, x, identity, axis, exclusive, reverse)


@functools.cache
def _combined() -> Callable[..., Result]:
    """Remembered, since even an import that finds its module loaded takes a microsecond."""
    from .combining import combined

    return combined


# Pickles name the first two, so they are known by their public names.
fuse.__module__ = elementwise.__module__ = reduce.__module__ = scan.__module__ = "metal_kernels"
