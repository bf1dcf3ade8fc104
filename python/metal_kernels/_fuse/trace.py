"""One run of a function on traced arrays. The extension module sends that thread's ops here."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._arrays.array import Array
from .._arrays.convert import is_on_a_device
from .._arrays.views import Layout, layout_of
from .._errors import DeviceMismatchError
from .._ops.compound import like
from .._ops.shapes import broadcast_shapes
from . import rehearsal, totals
from .bytecode import is_written_in_caller
from .graph import Buffer, Call, Graph, Load, Matmul, Scalar, nodes_of
from .limits import MAX_STEPS, holds_operands
from .traced import Traced

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from numpy.typing import NDArray

    from .._core import Device
    from .._ops.compound import InFusion
    from .._types import DeviceLike
    from .graph import DType, Expr, Shape

# With these exponents in its source, a compiler makes multiplications of a power.
_CHEAP_POWERS = {("pow", 1, exponent) for exponent in (2, 3, 4)}
_KINDS_IN_ORDER = "bui"


def is_number(value: object) -> bool:
    """None counts, as a bound of `clip`."""
    is_plain = value is None or isinstance(value, (int, float, complex, np.generic))
    return is_plain or (type(value) is np.ndarray and value.ndim == 0)


def can_cast(source: DType, target: DType) -> bool:
    """NumPy's "same_kind" rule, which bfloat16 must keep too."""
    ranks = [_KINDS_IN_ORDER.find(dtype.kind) % 4 for dtype in (source, target)]
    return ranks[0] <= ranks[1]


def _holds_device_array(value: object) -> bool:
    if isinstance(value, (list, tuple)):
        return any(map(_holds_device_array, value))
    return is_on_a_device(value)


def _untraced(function: Callable[[], Any]) -> Any:
    return _core.run_traced(None, function)[0]


class Trace:
    def __init__(self, name: str, device: Device, arrays: Sequence[Array], given: int) -> None:
        """The first `given` arrays are arguments, and the function can reach the others by name."""
        self.name, self.device, self.graph = name, device, Graph()
        self.inputs = [self._buffer_for(array) for array in arrays]
        #: Arrays that are not inputs, such as one made from a list.
        self.constants: dict[Buffer, Array] = {}
        self.is_reusable = True
        self._arrays = arrays
        self._reachable = list(zip(arrays, self.inputs, strict=True))[given:]

    def run(self, function: Callable[[], Any]) -> Any:
        result, has_side_work = _core.run_traced(self, function)
        self.is_reusable &= not has_side_work
        return result

    # Making traced arrays.

    def new(self, expr: Expr, shape: Shape) -> Traced:
        return Traced(self.graph, self.device, expr, shape)

    def loaded(self, buffer: Buffer, layout: Layout | None = None) -> Traced:
        expr = self.graph.load(buffer, layout)
        return Traced(self.graph, self.device, expr, (layout or buffer.layout).shape, True)

    def array(self, value: object) -> Traced:
        """Any array-like."""
        if isinstance(value, Traced):
            if value.graph is not self.graph:
                value.numpy()  # Raises, since it has outlived its own trace.
            return value
        if isinstance(value, Array):
            return self._reached(value)
        self.is_reusable &= not _holds_device_array(value)
        device = None if is_on_a_device(value) else self.device
        array = _untraced(lambda: _core.asarray(value, None, device, None))
        return self._constant(array).copy()  # So that no caller is handed the constant itself.

    def zeros(self, shape: Shape, dtype: object, device: DeviceLike) -> Traced:
        self._check_device(device)
        checked = _untraced(lambda: rehearsal.checked_dtype(dtype, self.device))
        return self.new(Scalar(checked, np.zeros((), checked)), shape)

    def _buffer_for(self, array: Array) -> Buffer:
        self._check_device(array.device)
        return rehearsal.buffer_like(array)

    def _constant(self, array: Array) -> Traced:
        buffer = self._buffer_for(array)
        self.constants[buffer] = array
        return self.loaded(buffer)

    def _reached(self, array: Array) -> Traced:
        """A real Array: in most cases one that the function names, or a view of one."""
        bases = [pair for pair in self._reachable if _core.share_memory(pair[0], array)]
        if len(bases) != 1 or not _core.have_one_buffer(bases[0][0], array):
            self.is_reusable = False
            return self._constant(array)
        (base, buffer), layout = bases[0], layout_of(array._storage)
        return self.loaded(buffer, layout._replace(offset=layout.offset - base._storage.offset))

    def _check_device(self, device: DeviceLike) -> None:
        if device is not None and (named := _core.find_device(device)) != self.device:
            raise DeviceMismatchError(
                f"{self.name}: this call names two devices, '{self.device}' and '{named}'; "
                "move an array with mk.asarray(x, device=...)"
            )

    # Steps that several ops share.

    def broadcast(
        self, op: str, arrays: Sequence[Traced], outputs: int = 1
    ) -> tuple[list[Expr], Shape]:
        """Their expressions on one shape. If they would not fit one kernel, some go to memory."""
        shapes = [array.shape for array in arrays]
        shape = shapes[0] if len(set(shapes)) == 1 else _broadcast_shapes(op, shapes)
        for largest in sorted(arrays, key=lambda array: -len(array.expr.below)):
            exprs = [self.graph.broadcast(array.expr, array.shape, shape) for array in arrays]
            nodes = nodes_of(exprs)
            loads = sum([isinstance(node, Load) for node in nodes])
            if len(nodes) < MAX_STEPS and holds_operands(loads + outputs, shape):
                return exprs, shape
            largest.in_memory()
        return [self.graph.broadcast(array.expr, array.shape, shape) for array in arrays], shape

    def apply(
        self,
        op: str,
        pattern: str,
        operands: Sequence[Traced | Scalar],
        dtypes: Sequence[DType],
        result: DType,
        definition: str = "",
    ) -> Traced:
        arrays = [operand for operand in operands if isinstance(operand, Traced)]
        exprs, shape = self.broadcast(op, arrays) if arrays else ([], ())
        remaining = iter(exprs)
        converted = tuple(
            self.graph.cast(operand if isinstance(operand, Scalar) else next(remaining), dtype)
            for operand, dtype in zip(operands, dtypes, strict=True)
        )
        return self.new(self.graph.apply(pattern, converted, result, definition), shape)

    def call(self, function: Callable[..., Any], *operands: object) -> Any:
        """Runs an op between the fused kernels. It gives an array, or a tuple of them."""
        arrays = [self.array(operand) for operand in operands]
        loads = tuple(array.in_memory() for array in arrays)
        found = _untraced(lambda: rehearsal.result_of(function, arrays, self.device))
        results = tuple(map(rehearsal.buffer_like, found if isinstance(found, tuple) else [found]))
        shapes = tuple(array.shape for array in arrays)
        self.graph.tasks.append(Call((), loads, results, function, shapes))
        return like(found, [self.new(self.graph.load(x), x.layout.shape) for x in results])

    def deliver(self, op: str, result: Traced, out: object, device: DeviceLike) -> Any:
        """What an op returns. An `out` that nothing else can see simply takes the new value."""
        self._check_device(device)
        out = out[0] if isinstance(out, tuple) and len(out) == 1 else out
        if out is None:
            return result
        if not isinstance(out, Traced) or out.is_shared:
            raise TypeError(
                f"{op}: mk.fuse cannot change an argument, a real array, or one that has a view; "
                "write y = y + z in place of y += z, and leave out 'out'"
            )
        if _broadcast_shapes(op, [result.shape, out.shape]) != out.shape:
            raise ValueError(
                f"{op}: 'out' has shape {out.shape} but the result has shape {result.shape}"
            )
        if not can_cast(result.dtype, out.dtype):
            raise TypeError(
                f"{op}: cannot store the {result.dtype} result in 'out', which is {out.dtype}; "
                "call astype on the result"
            )
        spread = self.graph.broadcast(result.expr, result.shape, out.shape)
        out.expr = self.graph.cast(spread, out.dtype)
        return out

    def _is_eager(self, operands: Sequence[object], out: object) -> bool:
        """Ops on the host's values alone give what is constant for this trace."""
        return out is None and not any(map(_holds_device_array, operands))

    # The ops, with the arguments that they have in the extension module.

    def elementwise(
        self, op: str, operands: tuple[object, ...], out: object, device: DeviceLike
    ) -> Any:
        if self._is_eager(operands, out):
            return _core.elementwise(op, operands, out, device)
        given = [value if is_number(value) else self.array(value) for value in operands]
        types = tuple([value.dtype if isinstance(value, Traced) else value for value in given])
        function, converted, result = _core.resolve(op, types)
        arguments = [
            value if isinstance(value, Traced) else self._scalar(function, position, value, number)
            for position, (value, number) in enumerate(zip(given, converted, strict=True))
        ]
        dtypes = [getattr(item, "dtype", item) for item in converted]
        pattern = f"op::{function}({', '.join(['{}'] * len(operands))})"
        return self.deliver(op, self.apply(op, pattern, arguments, dtypes, result), out, device)

    def _scalar(self, function: str, position: int, given: Any, value: NDArray[Any]) -> Scalar:
        is_cheap = type(given) in (int, float) and (function, position, given) in _CHEAP_POWERS
        return Scalar(value.dtype, value, is_cheap and is_written_in_caller(given))

    def reduce(
        self,
        op: str,
        x: object,
        axis: object,
        dtype: object,
        out: object,
        keepdims: bool,
        device: DeviceLike,
    ) -> Any:
        def function(array: object, out: object = None, device: DeviceLike = None) -> Any:
            return _core.reduce(op, array, axis, dtype, out, keepdims, device)

        if self._is_eager([x], out):
            return function(x, out, device)
        _refuse_out(op, out)
        array = self.array(x)
        described = rehearsal.buffer_like(rehearsal.result_of(function, [array], self.device))
        result = totals.fused(self, op, array, axis, described)
        return self.deliver(
            op, self.call(function, array) if result is None else result, None, device
        )

    def scan(
        self, op: str, x: object, axis: object, dtype: object, out: object, device: DeviceLike
    ) -> Any:
        if self._is_eager([x], out):
            return _core.scan(op, x, axis, dtype, out, device)
        _refuse_out(op, out)
        result = self.call(lambda array: _core.scan(op, array, axis, dtype, None, None), x)
        return self.deliver(op, result, None, device)

    def product(
        self, op: str, a: object, b: object, algorithm: str | None, out: object, device: DeviceLike
    ) -> Any:
        if self._is_eager([a, b], out):
            return _core.product(op, a, b, algorithm, out, device)
        if algorithm is None:
            result = self.call(lambda x, y: _core.product(op, x, y, None, None, None), a, b)
        else:
            result = self.call(Matmul(algorithm), a, b)
        return self.deliver(op, result, out, device)

    def compound(
        self,
        op: str,
        compute: Callable[..., Any],
        operands: list[object],
        out: object,
        device: DeviceLike,
        in_fusion: InFusion,
    ) -> Any:
        """An op that is written in Python; see `run_op`."""
        if in_fusion == "refused":
            raise TypeError(
                f"{op}: the shape of its result depends on values, so mk.fuse cannot trace it; "
                "call it outside the fused function, or use mk.where"
            )
        _refuse_out(op, out)
        self._check_device(device)
        if in_fusion == "merges":
            return self._merged(compute, list(map(self.array, operands)))
        return self.call(compute, *operands)

    def _merged(self, compute: Callable[..., Any], arrays: Sequence[Traced]) -> Any:
        """The views that an op takes for itself are gone once it returns."""
        found = compute(*(self.new(array.expr, array.shape) for array in arrays))
        results = found if isinstance(found, tuple) else [found]
        return like(found, [self.new(x.expr, x.shape) for x in map(self.array, results)])

    def asarray(self, x: object, dtype: object, device: DeviceLike, copy: bool | None) -> Any:
        self._check_device(device)
        array = self.array(x)
        target = array.dtype if dtype is None else rehearsal.checked_dtype(dtype, self.device)
        if target == array.dtype:
            return array.copy() if copy else array
        if copy is False:
            raise ValueError(
                f"converting {array.dtype} to {target} needs a copy; leave out copy=False"
            )
        return self.new(self.graph.cast(array.expr, target), array.shape)

    def assign(self, destination: Array, value: object) -> None:
        # Traced ops run later, so they would see the new values.
        read = (*self._arrays, *self.constants.values())
        if any(_core.share_memory(destination, array) for array in read):
            raise TypeError(
                "mk.fuse cannot trace an assignment to an array that the function can read; "
                "use mk.where, or assign outside the fused function"
            )
        self.is_reusable = False
        _core.assign(destination, value)


def _refuse_out(op: str, out: object) -> None:
    if out is not None:
        raise TypeError(f"{op}: mk.fuse cannot trace 'out' here; use the result that is returned")


def _broadcast_shapes(op: str, shapes: Sequence[Shape]) -> Shape:
    try:
        return broadcast_shapes(*shapes)
    except ValueError as error:
        raise ValueError(f"{op}: {error}") from None
