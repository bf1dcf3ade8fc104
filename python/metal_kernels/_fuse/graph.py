"""What a trace records: expressions over elements, and the tasks that put arrays in memory.

An expression has no shape of its own. Its loads have a stride for each axis of whatever it is used
for, so a view or a broadcast only changes those.
"""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from .. import _core
from .._arrays.views import Layout

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from numpy.typing import NDArray

DType: TypeAlias = "np.dtype[Any]"
Shape: TypeAlias = tuple[int, ...]

BOOL, INT64, FLOAT32 = np.dtype("bool"), np.dtype("int64"), np.dtype("float32")
#: The pattern of a conversion, since every step converts to its own type.
SAME = "{}"


def is_float(dtype: DType) -> bool:
    return dtype.kind not in "biu"  # bfloat16 has no kind of its own.


def wide(dtype: DType) -> DType:
    """What kernels compute in, as `Wide` in metal/ops/conversions.h."""
    if is_float(dtype):
        return FLOAT32
    return np.dtype(f"{'i' if dtype.kind == 'i' else 'u'}{max(dtype.itemsize, 4)}")


def moving_strides(shape: Shape, strides: Shape) -> Shape:
    """With 0 for an axis of one element, so that layouts which are the same compare equal."""
    return tuple([0 if size == 1 else step for size, step in zip(shape, strides, strict=True)])


@dataclass(eq=False)
class Buffer:
    """An array in memory."""

    dtype: DType
    layout: Layout


@dataclass(eq=False)
class Expr:
    dtype: DType
    #: An operand is always older than what uses it.
    age: int = field(init=False, default_factory=itertools.count().__next__)
    below: frozenset[Expr] = field(init=False, default=frozenset(), repr=False)


@dataclass(eq=False)
class Load(Expr):
    buffer: Buffer
    strides: Shape
    offset: int

    def count(self, shape: Shape) -> int:
        """How many different elements it reads."""
        return math.prod(size for size, step in zip(shape, self.strides, strict=True) if step)


@dataclass(eq=False)
class Scalar(Expr):
    """It travels with the launch, so that another value needs no other kernel, unless a literal."""

    value: NDArray[Any]
    is_literal: bool = False


@dataclass(eq=False)
class Variable(Expr):
    """A member of one of the two values that a monoid combines."""

    side: str
    member: int


@dataclass(eq=False)
class Apply(Expr):
    pattern: str  # MSL, with {} for each operand.
    operands: tuple[Expr, ...]
    definition: str  # MSL that must come before, if the function is a user's.

    def __post_init__(self) -> None:
        self.below = frozenset(nodes_of(self.operands))


def nodes_of(exprs: Iterable[Expr]) -> set[Expr]:
    nodes: set[Expr] = set()
    for expr in exprs:
        nodes |= expr.below
        nodes.add(expr)
    return nodes


def in_order(exprs: Iterable[Expr]) -> list[Expr]:
    """These and all below them, operands first."""
    return sorted(nodes_of(exprs), key=lambda node: node.age)


def loads_of(exprs: Iterable[Expr]) -> list[Load]:
    return [node for node in in_order(exprs) if isinstance(node, Load)]


@dataclass(frozen=True, eq=False)
class Monoid:
    identity: tuple[NDArray[Any], ...]
    combined: tuple[Expr, ...]  # Of Variables and Scalars.
    commutes: bool


@dataclass(eq=False)
class Task:
    """Computes `exprs` at each position of `shape`, and makes `results` of them."""

    shape: Shape
    exprs: tuple[Expr, ...]
    results: tuple[Buffer, ...]

    def reads(self) -> list[Buffer]:
        return [load.buffer for load in loads_of(self.exprs)]


@dataclass(eq=False)
class Store(Task):
    """The one result holds the one expression."""


@dataclass(eq=False)
class Fold(Task):
    """The results keep the folded axes, with one element, and have wide types."""

    monoid: Monoid
    axes: Shape


@dataclass(eq=False)
class Scan(Task):
    monoid: Monoid
    axis: int
    exclusive: bool
    reverse: bool


@dataclass(eq=False)
class Call(Task):
    """An op that is not fused. Each expression is a Load, of the shape that `shapes` gives it."""

    function: Callable[..., Any]
    shapes: tuple[Shape, ...]


@dataclass(frozen=True)
class Matmul:
    """The function of a Call that a schedule makes without Python."""

    algorithm: str

    def __call__(self, a: object, b: object) -> Any:
        return _core.product("matmul", a, b, self.algorithm, None, None)


def new_buffer(dtype: DType, shape: Shape, exprs: Iterable[Expr], over: Shape) -> Buffer:
    """Dense, with its axes in the order of the largest array that `exprs` read `over` a shape."""
    largest = max(loads_of(exprs), key=lambda load: load.count(over), default=None)
    model = largest.strides if largest else (0,) * len(shape)
    return Buffer(dtype, Layout(shape, _core.dense_strides(shape, model)))


class Graph:
    """Makes each distinct expression once, and keeps the tasks in the order of their making."""

    def __init__(self) -> None:
        self.tasks: list[Task] = []
        self.folds: dict[object, Fold] = {}
        self._exprs: dict[object, Expr] = {}
        self._stored: dict[tuple[Expr, Shape], Buffer] = {}

    def load(self, buffer: Buffer, layout: Layout | None = None) -> Expr:
        shape, strides, offset = layout or buffer.layout
        key = (buffer, moving_strides(shape, strides), offset)
        if key not in self._exprs:
            self._exprs[key] = Load(buffer.dtype, *key)
        return self._exprs[key]

    def apply(
        self, pattern: str, operands: tuple[Expr, ...], dtype: DType, definition: str = ""
    ) -> Expr:
        key = (pattern, operands, dtype)
        if key not in self._exprs:
            self._exprs[key] = Apply(dtype, pattern, operands, definition)
        return self._exprs[key]

    def cast(self, expr: Expr, dtype: DType) -> Expr:
        return expr if expr.dtype == dtype else self.apply(SAME, (expr,), dtype)

    def viewed(self, expr: Expr, shape: Shape, view: Callable[[Layout], Layout]) -> Expr:
        """`expr`, which has this shape, with `view` applied to all that it loads."""
        new: dict[Expr, Expr] = {}
        for node in in_order([expr]):
            if isinstance(node, Load):
                new[node] = self.load(node.buffer, view(Layout(shape, node.strides, node.offset)))
            elif isinstance(node, Apply):
                operands = tuple([new.get(operand, operand) for operand in node.operands])
                new[node] = self.apply(node.pattern, operands, node.dtype, node.definition)
        return new.get(expr, expr)

    def broadcast(self, expr: Expr, shape: Shape, to: Shape) -> Expr:
        if len(shape) == len(to):
            return expr  # An axis of one element has a stride of 0 already.
        added = (0,) * (len(to) - len(shape))
        return self.viewed(expr, shape, lambda old: Layout(to, added + old.strides, old.offset))

    def store(self, expr: Expr, shape: Shape) -> Buffer:
        if (expr, shape) not in self._stored:
            self._stored[expr, shape] = self.store_anew(expr, shape)
        return self._stored[expr, shape]

    def store_anew(self, expr: Expr, shape: Shape, in_c_order: bool = False) -> Buffer:
        buffer = new_buffer(expr.dtype, shape, [] if in_c_order else [expr], shape)
        self.tasks.append(Store(shape, (expr,), (buffer,)))
        return buffer
