"""Products of vectors and matrices."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from . import Case, Row, is_float, sample


def _vectors(rng: np.random.Generator, dtype: np.dtype[Any]) -> Iterator[Case]:
    a, b = sample(rng, dtype, 70, 37), sample(rng, dtype, 37, 68)
    yield Case((a.ravel(), a[::-1].ravel()))
    yield Case((a[0], b))


def _matrices(rng: np.random.Generator, dtype: np.dtype[Any]) -> Iterator[Case]:
    a, b = sample(rng, dtype, 70, 37), sample(rng, dtype, 37, 68)
    for factors in ((a, b), (b.T, a.T)):
        for algorithm in ("auto", "naive", "tiled"):
            yield Case(factors, {"algorithm": algorithm})
        if is_float(dtype):
            yield Case(factors, {"algorithm": "simdgroup"}, lambda d: d._has_simdgroup_matrix)
            yield Case(factors, {"algorithm": "tensor"}, lambda d: d.kind != "metal")


ROWS = [Row("dot", _vectors), Row("matmul", _matrices, lambda a, b, algorithm: a @ b)]
