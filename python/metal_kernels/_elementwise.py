"""Ops on each element. Operands broadcast and types are promoted as in NumPy."""

from __future__ import annotations

from typing import TYPE_CHECKING

from . import _core

if TYPE_CHECKING:
    from ._types import DeviceLike, Operand, Out, Result


def relu(x: Operand, *, out: Out = None, device: DeviceLike = None) -> Result:
    """`x` where it is positive or NaN, and 0 elsewhere."""
    return _core.unary("relu", x, out, device)


def negative(x: Operand, *, out: Out = None, device: DeviceLike = None) -> Result:
    """`-x`. Unsigned integers wrap around."""
    return _core.unary("negative", x, out, device)


def add(a: Operand, b: Operand, *, out: Out = None, device: DeviceLike = None) -> Result:
    """`a + b`."""
    return _core.binary("add", a, b, out, device)


def subtract(a: Operand, b: Operand, *, out: Out = None, device: DeviceLike = None) -> Result:
    """`a - b`."""
    return _core.binary("subtract", a, b, out, device)


def multiply(a: Operand, b: Operand, *, out: Out = None, device: DeviceLike = None) -> Result:
    """`a * b`."""
    return _core.binary("multiply", a, b, out, device)


def divide(a: Operand, b: Operand, *, out: Out = None, device: DeviceLike = None) -> Result:
    """`a / b`. Integers give float32."""
    return _core.binary("divide", a, b, out, device)


def maximum(a: Operand, b: Operand, *, out: Out = None, device: DeviceLike = None) -> Result:
    """The larger of each pair, or NaN if either is."""
    return _core.binary("maximum", a, b, out, device)


def minimum(a: Operand, b: Operand, *, out: Out = None, device: DeviceLike = None) -> Result:
    """The smaller of each pair, or NaN if either is."""
    return _core.binary("minimum", a, b, out, device)


def equal(a: Operand, b: Operand, *, out: Out = None, device: DeviceLike = None) -> Result:
    """`a == b`."""
    return _core.binary("equal", a, b, out, device)


def not_equal(a: Operand, b: Operand, *, out: Out = None, device: DeviceLike = None) -> Result:
    """`a != b`."""
    return _core.binary("not_equal", a, b, out, device)


def less(a: Operand, b: Operand, *, out: Out = None, device: DeviceLike = None) -> Result:
    """`a < b`."""
    return _core.binary("less", a, b, out, device)


def less_equal(a: Operand, b: Operand, *, out: Out = None, device: DeviceLike = None) -> Result:
    """`a <= b`."""
    return _core.binary("less_equal", a, b, out, device)


def greater(a: Operand, b: Operand, *, out: Out = None, device: DeviceLike = None) -> Result:
    """`a > b`."""
    return _core.binary("greater", a, b, out, device)


def greater_equal(a: Operand, b: Operand, *, out: Out = None, device: DeviceLike = None) -> Result:
    """`a >= b`."""
    return _core.binary("greater_equal", a, b, out, device)
