"""Products of vectors and matrices."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from . import _core

if TYPE_CHECKING:
    from ._types import DeviceLike, Operand, Out, Result


def matmul(
    a: Operand,
    b: Operand,
    *,
    algorithm: Literal["auto", "naive", "tiled", "simdgroup"] = "auto",
    out: Out = None,
    device: DeviceLike = None,
) -> Result:
    """`a @ b`, for vectors, matrices and broadcast stacks of them.

    "naive" gives each thread one result, "tiled" shares tiles within a threadgroup, and
    "simdgroup" uses the matrix instructions, for floats only. "auto" chooses by shape and device.
    """
    return _core.product("matmul", a, b, algorithm, out, device)


def dot(a: Operand, b: Operand, *, out: Out = None, device: DeviceLike = None) -> Result:
    """Sums products over the last axis of `a` and the second last (or only) axis of `b`."""
    return _core.product("dot", a, b, None, out, device)
