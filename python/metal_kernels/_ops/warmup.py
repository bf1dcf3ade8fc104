"""Building pipelines ahead of use.

The ops themselves say which ones: they are called on a device that only notes each launch. The few
whose launches depend on values are then also run, on small arrays.
"""

from __future__ import annotations

import contextlib
import itertools
import os
import threading
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._arrays.convert import dtype_names
from .._arrays.creation import empty
from .._errors import DeviceError, Error
from . import elementwise, products, reductions

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from numpy.typing import DTypeLike

    from .._arrays.array import Array
    from .._core import Device
    from .._types import DeviceLike
    from .catalog import Row

    Call = Callable[[], object]
    Calls = Callable[[Array, Array], Iterator[Call]]

# Long enough that every plan cuts it into chunks.
_LONG = 1 << 20
# Wide enough for the largest tiles. Any more, and Metal's plans split into very many launches.
_WIDE = 1 << 11
_MAX_BUILDERS = 8
# These size a launch by what an earlier one found, and a rehearsal finds nothing.
_LED_BY_VALUES = ("bincount", "getitem", "nonzero", "repeat", "setitem", "unique_")


def _elementwise_calls(row: elementwise.Row, x: Array, y: Array) -> Iterator[Call]:
    op, others = elementwise.FUNCTIONS[row.name], len(row.parameters) - 1
    for other in (y, 1, 0.5, 2**70) if others else (y,):
        yield partial(op, x, *[other] * others)
    # A transposed operand takes another kernel. Any op may meet one, if only as `out`.
    yield partial(op, *[x] * (others + 1), out=y.reshape(_WIDE, _LONG).T)


def _copy_calls(x: Array, y: Array) -> Iterator[Call]:
    yield partial(x.astype, y.dtype)
    for step in (1, 2):
        yield partial(_core.assign, y.reshape(_WIDE, _LONG).T[::step], x[::step])


def _axis_calls(op: Any, x: Array, y: Array) -> Iterator[Call]:
    # Only a thin array has its partial results cut into chunks again.
    for array, axis, dtype in itertools.product((x, x[:, :2]), (None, 0, 1), (None, y.dtype)):
        yield partial(op, array, axis, dtype=dtype)


def _product_calls(op: Any, x: Array, y: Array) -> Iterator[Call]:
    for column in (y[:, 0], y[:, :2]):
        yield partial(op, x[:, 0], column)
    for size in (2, 99, _WIDE):
        yield partial(op, x[:size, :size], y[:size, :size])
    # Each of these suits another tile, or is cut along its depth.
    yield partial(op, x[:, :99].T, y[:, :99])
    for rows, depth in ((9, _WIDE), (_WIDE, 64), (_WIDE // 2, _WIDE)):
        yield partial(op, x[:rows, :depth], y[:depth])
    for algorithm, size in itertools.product(("naive", "tiled", "simdgroup"), (2, _WIDE)):
        yield partial(op, x[:size, :size], y[:size, :size], algorithm=algorithm)


def _catalog_calls(rows: list[Row], x: Array, y: Array) -> Iterator[Call]:
    if x is y:
        for row in rows:
            yield from (
                partial(row.run, case, x.device) for case in row.cases_for(x.dtype, x.device)
            )


def _known_ops() -> dict[str, Calls]:
    """The catalog's calls have operands of one type, so ops that mix types have more here."""
    from .catalog import all_rows  # Here, so that importing the package stays quick.

    rows = all_rows()
    known: dict[str, Calls] = {
        name: partial(_catalog_calls, [row for row in rows if row.name == name])
        for name in dict.fromkeys(row.name for row in rows)
    }
    known |= {
        name: partial(_elementwise_calls, row)
        for row in elementwise.ROWS
        for name in (row.name, *row.aliases.split())
    }
    known |= {
        name: partial(calls, op)
        for module, calls in {reductions: _axis_calls, products: _product_calls}.items()
        for name, op in vars(module).items()
        if getattr(op, "__module__", None) == module.__name__
    }
    known["astype"] = _copy_calls
    return known


def _as_list(items: Any) -> list[Any]:
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def _op_names(ops: Any) -> list[str]:
    known = _known_ops()
    names = list(known) if ops is None else [getattr(op, "__name__", op) for op in _as_list(ops)]
    for name in names:
        if name not in known:
            raise ValueError(f"warmup: there is no op {name!r}; use any of {', '.join(known)}")
    return [*names, "astype"]  # Any op may need to copy or convert an operand.


def _make_calls(ops: list[str], arrays: list[Array]) -> None:
    known = _known_ops()
    for op, x, y in itertools.product(ops, arrays, arrays):
        for call in known[op](x, y):
            # Not every op takes every number or type of operands, nor every device every algorithm.
            with contextlib.suppress(TypeError, OverflowError, DeviceError):
                call()


def _kernels_used(ops: list[str], arrays: list[Array]) -> list[str]:
    _make_calls(ops, arrays)
    return _core.take_rehearsed_kernels()


def _build(device: Device, kernels: list[str]) -> None:
    def build_some() -> None:
        # A kernel that does not build raises when an op needs it, and must not hold up the rest.
        for name in pending:
            with contextlib.suppress(Error, MemoryError):
                _core.build_kernel(device, name)

    pending = iter(kernels)
    builders = []
    with contextlib.suppress(RuntimeError):  # No thread can start once Python is exiting.
        for _ in range(min(os.cpu_count() or 1, _MAX_BUILDERS) - 1):
            builder = threading.Thread(target=build_some)
            builder.start()
            builders.append(builder)
    build_some()
    for builder in builders:
        builder.join()


def _warm(ops: list[str], dtypes: list[Any], label: DeviceLike) -> None:
    with contextlib.suppress(Error), np.errstate(all="ignore"):
        device = _core.find_device(label)
        stage = _core.rehearsal_device(device)
        _build(device, _kernels_used(ops, [empty((_LONG, _WIDE), t, device=stage) for t in dtypes]))
        led = [op for op in ops if op.startswith(_LED_BY_VALUES)]
        _make_calls(led, [empty(0, dtype, device=device) for dtype in dtypes])


def warmup(
    ops: Iterable[str | Callable[..., Any]] | str | None = None,
    dtypes: Iterable[DTypeLike] | DTypeLike | None = None,
    device: DeviceLike = None,
    background: bool = False,
) -> threading.Thread | None:
    """Builds, in parallel, every pipeline that these `ops` can need for these `dtypes`, or for all.

    It does nothing if the device is missing or cannot be used. With `background`, it returns at
    once, with the thread that does the work.

    >>> mk.warmup(["sum", mk.relu], "float32")
    """
    names, types = _op_names(ops), dtype_names() if dtypes is None else _as_list(dtypes)
    for dtype in types:
        empty(0, dtype, device="cpu")  # Refuses a bad type here, rather than on another thread.
    if not background:
        _warm(names, types, device)
        return None
    thread = threading.Thread(target=_warm, args=(names, types, device), name="mk.warmup")
    thread.start()
    return thread
