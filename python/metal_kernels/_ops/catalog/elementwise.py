"""The ops of metal/ops/table.h, and `astype`."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from ... import _core
from ..._arrays.convert import dtype_named, dtype_names
from .. import elementwise
from . import Case, Row, sample


def _pow(a: Any, b: Any) -> Any:
    if np.result_type(a, b).kind != "i":
        return np.power(a, b)
    power = np.power(a, np.where(b < 0, b % 2, b).astype(np.result_type(a, b)))
    return np.where((b < 0) & (np.abs(a) != 1), 0, power)


def _reciprocal(x: Any) -> Any:
    inverse = np.reciprocal(x)
    return np.where(x == 0, 0, inverse) if inverse.dtype.kind in "iu" else inverse


# Of the ops that NumPy lacks, or leaves undefined somewhere.
_REFERENCES: dict[str, Callable[..., Any]] = {
    "relu": lambda x: np.maximum(x, x.dtype.type(0)),
    "erf": np.vectorize(math.erf, otypes=[float]),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x.astype(float))),
    "positive": np.copy,  # It takes bools only from NumPy 2.6.
    "pow": _pow,
    "reciprocal": _reciprocal,
}


def _layouts(op: elementwise.Row, rng: np.random.Generator, dtype: np.dtype[Any]) -> Iterator[Case]:
    arity = len(op.parameters)
    try:
        _core.resolve(op.name, (dtype,) * arity)
    except TypeError:
        return
    a, b, c = (sample(rng, dtype, 33, 130) for _ in range(3))
    yield Case((a, b, c)[:arity])
    yield Case((a[::-1, 1:], b[0, 1:], c[:, :1])[:arity])
    if arity > 1:
        yield Case((a, np.asfortranarray(b), c)[:arity])


def _conversions(rng: np.random.Generator, dtype: np.dtype[Any]) -> Iterator[Case]:
    x = np.abs(sample(rng, dtype, 1001))
    return (Case((x,), {"dtype": dtype_named(name)}) for name in dtype_names())


def _astype(x: Any, dtype: np.dtype[Any], device: _core.Device) -> Any:
    return _core.asarray(x, None, device, None).astype(dtype)


ROWS = [
    *(
        Row(
            op.name, partial(_layouts, op), _REFERENCES.get(op.name), elementwise.FUNCTIONS[op.name]
        )
        for op in elementwise.ROWS
    ),
    Row("astype", _conversions, lambda x, dtype: x.astype(dtype), _astype),
]
