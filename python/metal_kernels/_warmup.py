"""Building pipelines ahead of use.

The ops themselves say which ones: they are called on a device that only notes each launch.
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

from . import _core, _elementwise, _products, _reductions
from ._convert import dtype_names
from ._creation import empty
from ._errors import DeviceError, Error

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from numpy.typing import DTypeLike

    from ._array import Array
    from ._core import Device
    from ._types import DeviceLike

    Call = Callable[[], object]

# Long enough that every plan cuts it into chunks.
_LONG = 1 << 20
# Wide enough for the largest tiles. Any more, and Metal's plans split into very many launches.
_WIDE = 1 << 11
_MAX_BUILDERS = 8


def _elementwise_calls(op: Any, x: Array, y: Array) -> Iterator[Call]:
    yield partial(op, x)
    for other in (y, 1, 0.5, 2**70):
        yield partial(op, x, other)


def _axis_calls(op: Any, x: Array, y: Array) -> Iterator[Call]:
    # Only a thin array has its partial results cut into chunks again.
    for array, axis, dtype in itertools.product((x, x[:, :2]), (None, 0, 1), (None, y.dtype)):
        yield partial(op, array, axis, dtype=dtype)


def _product_calls(op: Any, x: Array, y: Array) -> Iterator[Call]:
    for column in (y[:, 0], y[:, :2]):
        yield partial(op, x[:, 0], column)
    for size in (2, 99, _WIDE):
        yield partial(op, x[:size, :size], y[:size, :size])
    for algorithm in ("naive", "tiled", "simdgroup"):
        yield partial(op, x[:2, :2], y[:2, :2], algorithm=algorithm)


def _known_ops() -> dict[str, Callable[[Array, Array], Iterator[Call]]]:
    families = {
        _elementwise: _elementwise_calls,
        _reductions: _axis_calls,
        _products: _product_calls,
    }
    known: dict[str, Callable[[Array, Array], Iterator[Call]]] = {
        name: partial(calls, op)
        for module, calls in families.items()
        for name, op in vars(module).items()
        if getattr(op, "__module__", None) == module.__name__
    }
    known["astype"] = lambda x, y: iter([partial(x.astype, y.dtype)])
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


def _kernels_used(ops: list[str], arrays: list[Array]) -> list[str]:
    known = _known_ops()
    for op, x, y in itertools.product(ops, arrays, arrays):
        for call in known[op](x, y):
            # Not every op takes every number or type of operands, nor every device every algorithm.
            with contextlib.suppress(TypeError, OverflowError, DeviceError):
                call()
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


def warmup(
    ops: Iterable[str | Callable[..., Any]] | str | None = None,
    dtypes: Iterable[DTypeLike] | DTypeLike | None = None,
    device: DeviceLike = None,
    background: bool = False,
) -> threading.Thread | None:
    """Builds, in parallel, every pipeline that these ops can need for these types, or for all.

    It does nothing if the device is missing or cannot be used. With `background`, it returns at
    once, with the thread that does the work.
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
