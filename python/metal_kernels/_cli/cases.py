"""The calls that `selftest` makes: each op on each type, in shapes that reach each kernel."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

import metal_kernels as mk

from .._convert import dtype_named, dtype_names

_BINARY = ["add", "subtract", "multiply", "divide", "maximum", "minimum"]
_COMPARISONS = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]
_REDUCTIONS = ["sum", "prod", "mean", "min", "max", "argmin", "argmax", "count_nonzero"]
_AXIS_OPS = [*_REDUCTIONS, "any", "all", "cumsum", "cumprod"]
# One rounding to the type, and room for a different order of arithmetic.
_TOLERANCES = {"float16": 2e-3, "bfloat16": 2e-2, "float32": 1e-3}

_SPECIAL: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
    "relu": (mk.relu, lambda x: np.maximum(x, x.dtype.type(0))),
    "astype": (
        lambda x, dtype, device: mk.asarray(x, device=device).astype(dtype).numpy(),
        lambda x, dtype: x.astype(dtype),
    ),
    "matmul": (mk.matmul, lambda a, b, algorithm: a @ b),
}


def _is_float(dtype: np.dtype[Any]) -> bool:
    return dtype.name in _TOLERANCES


@dataclass(frozen=True)
class Case:
    op: str
    operands: tuple[NDArray[Any], ...]
    options: dict[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        operands = [f"{x.dtype}{list(x.shape)}" for x in self.operands]
        options = [f"{name}={value}" for name, value in self.options.items()]
        return f"{self.op}({', '.join(operands + options)})"

    def find_fault(self, device: mk.Device) -> str | None:
        ours, numpys = _SPECIAL.get(self.op) or (getattr(mk, self.op), getattr(np, self.op))
        got = np.asarray(ours(*self.operands, **self.options, device=device))
        exact = (x.astype(np.float64) if _is_float(x.dtype) else x for x in self.operands)
        with np.errstate(all="ignore"):
            expected = np.asarray(numpys(*exact, **self.options))
        if got.shape != expected.shape:
            return f"shape {got.shape}, expected {expected.shape}"
        if _is_float(got.dtype):
            tolerance = _TOLERANCES[got.dtype.name]
            got, expected = got.astype(np.float64), expected.astype(np.float64)
            right = np.isclose(got, expected, rtol=tolerance, atol=tolerance, equal_nan=True)
        else:
            right = got == expected
        if right.all():
            return None
        first = tuple(map(int, np.argwhere(~right)[0]))
        return (
            f"{right.size - right.sum()} of {right.size} wrong; "
            f"at {first} got {got[first]}, expected {expected[first]}"
        )


def _sample(rng: np.random.Generator, dtype: np.dtype[Any], *shape: int) -> NDArray[Any]:
    if _is_float(dtype):
        return rng.uniform(-2, 2, shape).astype(dtype)
    return rng.integers(
        -9 if dtype.kind == "i" else 0, 2 if dtype.kind == "b" else 10, shape, dtype
    )


def _factors(rng: np.random.Generator, dtype: np.dtype[Any], *shape: int) -> NDArray[Any]:
    """Numbers whose running product neither overflows nor settles at zero."""
    if _is_float(dtype):
        return np.asarray(rng.choice([-1, 1], shape) * rng.uniform(0.995, 1.005, shape), dtype)
    return np.asarray(_sample(rng, dtype, *shape) | dtype.type(1))


def _elementwise(rng: np.random.Generator, dtype: np.dtype[Any]) -> Iterator[Case]:
    a, b = _sample(rng, dtype, 33, 130), _sample(rng, dtype, 33, 130)
    for op in ["relu", "negative", *_BINARY, *_COMPARISONS]:
        if dtype.kind == "b" and op in ("negative", "subtract"):
            continue
        x, y = a, (np.where(b == 0, dtype.type(1), b) if op == "divide" else b)
        if op == "divide" and _is_float(dtype):
            y = _factors(rng, dtype, *b.shape)
        count = 1 if op in ("relu", "negative") else 2
        yield Case(op, (x, y)[:count])
        yield Case(op, (x[::-1, 1:], y[0, 1:])[:count])


def _along_axes(rng: np.random.Generator, dtype: np.dtype[Any]) -> Iterator[Case]:
    for op in _AXIS_OPS:
        x = (_factors if op.endswith("prod") else _sample)(rng, dtype, 67, 600)
        for axis in (None, 0, 1):
            yield Case(op, (x,), {"axis": axis})


def _products(rng: np.random.Generator, dtype: np.dtype[Any], device: mk.Device) -> Iterator[Case]:
    a, b = _sample(rng, dtype, 70, 37), _sample(rng, dtype, 37, 68)
    yield Case("dot", (a.ravel(), a[::-1].ravel()))
    yield Case("dot", (a[0], b))
    algorithms = ["auto", "naive", "tiled"]
    if _is_float(dtype) and device._has_simdgroup_matrix:
        algorithms.append("simdgroup")
    for algorithm in algorithms:
        yield Case("matmul", (a, b), {"algorithm": algorithm})
        yield Case("matmul", (b.T, a.T), {"algorithm": algorithm})


def all_cases(device: mk.Device) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    dtypes = [dtype_named(name) for name in dtype_names()]
    for dtype in dtypes:
        yield from _elementwise(rng, dtype)
        yield from _along_axes(rng, dtype)
        yield from _products(rng, dtype, device)
        x = np.abs(_sample(rng, dtype, 1001))
        yield from (Case("astype", (x,), {"dtype": other}) for other in dtypes)
