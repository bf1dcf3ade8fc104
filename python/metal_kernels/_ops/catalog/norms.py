"""Softmax, the norms and the variance."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from . import Case, Row, is_float, is_gpu, sample

_SHORT = (5, 67)
# Every tuning cuts this into chunks, as one row or as columns.
_LONG = (13_201, 5)


def _rows(rng: np.random.Generator, dtype: np.dtype[Any]) -> Iterator[Case]:
    yield Case((sample(rng, dtype, *_SHORT),), {"axis": 1})
    # Other types take float32's kernels, so only a GPU, which has pipelines to build, repeats them.
    suits = None if is_float(dtype) else is_gpu
    for axis in (0, None):
        yield Case((sample(rng, dtype, *_LONG),), {"axis": axis}, suits)


def _weighted(count: int, rng: np.random.Generator, dtype: np.dtype[Any]) -> Iterator[Case]:
    for (x,), options, suits in _rows(rng, dtype):
        axis = options["axis"]
        row = x.shape if axis is None else (x.shape[axis],)
        weights = (sample(rng, dtype, *row) for _ in range(count))
        yield Case((x, *weights), {"axis": axis, "eps": 0.25}, suits)


def _logsumexp(x: Any, axis: int | None, keepdims: bool = False) -> Any:
    powers: Any = np.exp(x.astype(float))
    return np.log(powers.sum(axis, keepdims=keepdims))


def _log_softmax(x: Any, axis: int | None) -> Any:
    return x - _logsumexp(x, axis, keepdims=True)


def _placed(weight: Any, axis: int | None) -> Any:
    return weight[:, None] if axis == 0 else weight


def _rms_norm(x: Any, weight: Any, axis: int | None, eps: float) -> Any:
    square = np.mean(x.astype(float) ** 2, axis, keepdims=True)
    return x / np.sqrt(square + eps) * _placed(weight, axis)


def _layer_norm(x: Any, weight: Any, bias: Any, axis: int | None, eps: float) -> Any:
    return _rms_norm(x - np.mean(x, axis, keepdims=True), weight, axis, eps) + _placed(bias, axis)


ROWS = [
    Row("softmax", _rows, lambda x, axis: np.exp(_log_softmax(x, axis))),
    Row("log_softmax", _rows, _log_softmax),
    Row("logsumexp", _rows, _logsumexp),
    Row("rms_norm", partial(_weighted, 1), _rms_norm),
    Row("layer_norm", partial(_weighted, 2), _layer_norm),
    Row("var", _rows),
    Row("std", _rows),
]
