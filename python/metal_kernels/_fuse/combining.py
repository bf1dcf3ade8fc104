"""`mk.reduce` and `mk.scan`, as functions of traced arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from .. import _core
from .._arrays.convert import host_array
from . import limits, monoids
from .arguments import is_array
from .calling import call
from .graph import is_float, wide
from .group import accumulator_size
from .trace import is_number
from .traced import Traced

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from numpy.typing import NDArray

    from .._types import DeviceLike
    from .graph import DType, Monoid
    from .trace import Trace


def combined(
    op: str, out: object, device: DeviceLike, combine: object, x: object, *options: object
) -> Any:
    """The first option is the identity."""
    if isinstance(options[0], list):
        raise TypeError(f"{op}: 'identity' is a list; for several arrays, make it and 'x' tuples")
    if isinstance(x, (list, range, tuple)) and not _are_members(x, options[0]):
        x = host_array(x, op, "x")
    return call(op, _BODIES[op], (combine, x, *options), {}, out, device)


def _are_members(x: object, identity: object) -> bool:
    return isinstance(x, tuple) and (isinstance(identity, tuple) or any(map(is_array, x)))


class _Combination:
    """A user's `combine`, `x` and `identity`, with a lone array as a tuple of one."""

    def __init__(self, op: str, combine: Callable[[Any, Any], Any], x: Any, identity: Any) -> None:
        if not callable(combine):
            given = "an array" if isinstance(combine, Traced) else repr(combine)
            raise TypeError(
                f"{op}: 'combine' must be a function of two values, not {given}; it comes first"
            )
        self.trace: Trace = _core.current_trace()
        self._op, self._function, self._is_tuple = op, combine, isinstance(x, tuple)
        arrays = [self.trace.array(array) for array in (x if self._is_tuple else [x])]
        identities = self._members(identity, "'identity'", len(arrays))
        exprs, self.shape = self.trace.broadcast(op, arrays)
        self.dtypes = self._settled([array.dtype for array in arrays])
        self.arrays = [
            self.trace.new(self.trace.graph.cast(expr, dtype), self.shape)
            for expr, dtype in zip(exprs, self.dtypes, strict=True)
        ]
        self.monoid = self._monoid(identities)

    def _members(self, value: Any, what: str, count: int) -> Sequence[Any]:
        if not self._is_tuple and not isinstance(value, tuple):
            return [value]
        if not (self._is_tuple and isinstance(value, tuple) and len(value) == count > 0):
            wanted = f"a tuple of {count}, as 'x' is" if self._is_tuple else "one value, as 'x' is"
            raise TypeError(f"{self._op}: {what} must be {wanted}")
        return value

    def _combine(self, a: tuple[Traced, ...], b: tuple[Traced, ...]) -> Sequence[Any]:
        result = self._function(a, b) if self._is_tuple else self._function(a[0], b[0])
        members = self._members(result, "the result of 'combine'", len(a))
        if not all(isinstance(member, Traced) for member in members):
            raise TypeError(
                f"{self._op}: 'combine' must work out each result from its two values, "
                f"but gave {result!r}"
            )
        return members

    def _settled(self, dtypes: list[DType]) -> list[DType]:
        """Types that `combine` gives back, starting from those of the arrays."""
        for _ in range(len(dtypes) + 1):
            given = [expr.dtype for expr in monoids.combined(self.trace, self._combine, dtypes)]
            if given == dtypes:
                return dtypes
            dtypes = given
        raise TypeError(
            f"{self._op}: 'combine' gives other types than it is given, whichever they are; "
            "convert its result with astype"
        )

    def _monoid(self, identities: Sequence[Any]) -> Monoid:
        # Long totals would stall in a 16-bit float.
        dtypes = [wide(dtype) if is_float(dtype) else dtype for dtype in self.dtypes]
        most = (_core.MAX_OPERANDS - 1) // 2
        if accumulator_size(dtypes) > limits.MAX_ACCUMULATOR_BYTES or len(dtypes) > most:
            raise ValueError(
                f"{self._op}: a value may have {most} members and {limits.MAX_ACCUMULATOR_BYTES} "
                "bytes, counting at least 4 for each; use fewer arrays in 'x'"
            )
        exprs = monoids.combined(self.trace, self._combine, dtypes)
        exprs = tuple(map(self.trace.graph.cast, exprs, dtypes))
        return monoids.monoid_of(exprs, list(map(self._identity, identities, dtypes)))

    def _identity(self, value: Any, dtype: DType) -> NDArray[Any]:
        if value is None or isinstance(value, complex) or not is_number(value):
            raise TypeError(
                f"{self._op}: 'identity' must be a Python or NumPy number, not {value!r}"
            )
        if not is_float(dtype):
            ends = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
            number = np.asarray(value).item()
            if not (ends[0] <= number <= ends[1] and number == int(number)):
                raise ValueError(
                    f"{self._op}: {dtype} cannot hold the identity {value!r}; "
                    f"use a whole number from {ends[0]} to {ends[1]}"
                )
        return np.array(value, dtype)

    def returned(self, results: Sequence[Traced]) -> Any:
        trace = self.trace
        arrays = [
            trace.new(trace.graph.cast(result.expr, dtype), result.shape)
            for result, dtype in zip(results, self.dtypes, strict=True)
        ]
        return tuple(arrays) if self._is_tuple else arrays[0]


def _reduced(combine: Any, x: Any, identity: Any, axis: Any, keepdims: bool) -> Any:
    given = _Combination("reduce", combine, x, identity)
    rank = len(given.shape)
    axes = tuple(range(rank) if axis is None else sorted(normalize_axis_tuple(axis, rank, "axis")))
    sizes = enumerate(given.shape)
    shape = tuple(1 if i in axes else size for i, size in sizes if keepdims or i not in axes)
    return given.returned(monoids.fold(given.trace, given.monoid, given.arrays, axes, shape))


def _scanned(combine: Any, x: Any, identity: Any, axis: Any, exclusive: bool, reverse: bool) -> Any:
    given = _Combination("scan", combine, x, identity)
    arrays = given.arrays if axis is not None else [array.reshape(-1) for array in given.arrays]
    along = normalize_axis_index(0 if axis is None else axis, arrays[0].ndim, "scan")
    return given.returned(
        monoids.scan(
            given.trace, given.monoid, arrays, given.dtypes, along, bool(exclusive), bool(reverse)
        )
    )


_BODIES: dict[str, Callable[..., Any]] = {"reduce": _reduced, "scan": _scanned}
