"""The built-in ops, with their kernels compiled again under the sanitizer, in every tuning."""

import contextlib
import itertools
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import metal_kernels as mk
import ml_dtypes
import numpy as np
from metal_kernels import _core
from metal_kernels._ops import catalog
from support.data import TENSOR_TILE_CASES
from support.sanitized import sanitized_whole

SHADERS = Path(__file__).parents[2] / "metal"
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = ["float16", ml_dtypes.bfloat16, "float32"]
TYPES = ["bool", *INTEGERS, *FLOATS]
BINARY = [mk.add, mk.subtract, mk.multiply, mk.divide, mk.maximum, mk.minimum, mk.less]
FOLDS = [mk.max, mk.argmin, mk.count_nonzero, mk.any]
TOTALS = [mk.sum, mk.prod, mk.cumsum, mk.cumprod]
# Ragged, and long enough along each axis in turn that plans cut it into chunks.
SHORT_SHAPES = [(5, 67), (131, 19), (70, 3)]
LONG_SHAPES = [(1, 70_001), (4099, 17)]
# The families whose calls are made here, with more mixes of types than the catalog has.
WRITTEN_OUT = {"elementwise", "reductions", "products"}


def twice(op, *operands, **options):
    """Again into NumPy's memory, which ends where the array does. Pooled memory need not."""
    result = op(*operands, device="cpu", **options)
    op(*operands, device="cpu", out=np.array(result), **options)


def run_families(dtype):
    x = np.ones((37, 70), dtype)
    for other in (x.T.copy().T, x[0], x[:, :1], np.ones(x.shape, "bool"), True):
        twice(mk.remainder, x, other)
        twice(mk.where, other, x, other)
    twice(mk.abs, x[::-1, 1:])
    for narrow in (x[:, :3], x[:3]):
        mk.abs(narrow.copy().T, out=narrow.T.copy(), device="cpu")
    for part in (x, x[:, :3], x[:3]):
        mk.asarray(part.T.copy(), device="cpu")[...] = part.copy().T


def run_elementwise(dtype):
    x = np.ones(1031, dtype)
    for op in BINARY:
        with contextlib.suppress(TypeError):  # NumPy subtracts no bools.
            for other in (x, x[::-1], 1):
                twice(op, x, other)
    run_families(dtype)
    mk.relu(x, out=x, device="cpu")
    if dtype != "bool":
        mk.negative(x, out=x, device="cpu")
    for other in TYPES:
        mk.asarray(x[:67].copy(), device="cpu").astype(other)
        with contextlib.suppress(TypeError):  # Nor has it a common type for every pair.
            mk.less(x[:67], np.ones(67, other), device="cpu")


def run_folds(dtype):
    shapes = SHORT_SHAPES + (LONG_SHAPES if dtype == "float32" else [])
    for shape, axis in itertools.product(shapes, (0, 1)):
        x = np.ones(shape, dtype)
        for op in FOLDS:
            twice(op, x, axis)
        for op in TOTALS:
            twice(op, x, axis, dtype=dtype)


def run_products(dtype):
    a, b = np.ones((67, 35), dtype), np.ones((35, 69), dtype)
    for left, right in [(a, b), (a[0], b), (a, a[0]), (b.T, a.T)]:
        twice(mk.matmul, left, right)
    for algorithm in ["naive", "tiled", *(["simdgroup", "tensor"] if dtype in FLOATS else [])]:
        mk.matmul(a, b, algorithm=algorithm, out=np.ones((67, 69), dtype), device="cpu")


def run_catalog(dtype, device):
    for family in sorted(set(catalog.families()) - WRITTEN_OUT):
        for row in catalog.rows_of(family):
            for case in row.cases_for(np.dtype(dtype), device):
                row.run(case, device)


def run_large_tiles():
    for size, dtype, algorithm in [(1409, "float32", "tiled"), (961, "float16", "simdgroup")]:
        a, out = np.ones((size, 9), dtype), np.ones((size, size), dtype)
        mk.matmul(a, a.T, algorithm=algorithm, out=out, device="cpu")
    for dtype, (batch, m, k, n) in TENSOR_TILE_CASES:
        a, b = np.ones((batch, m, k), dtype), np.ones((batch, k, n), dtype)
        mk.matmul(a, b, algorithm="tensor", device="cpu")


def run_split_depth():
    a = np.ones((17, 2100), "float16")
    for algorithm in ("tiled", "simdgroup", "tensor"):
        twice(mk.matmul, a, a.T, algorithm=algorithm)


def run_scan_of_three_levels():
    mk.cumprod(np.ones((70_001, 17), "float32"), 0, device="cpu")


def sanitized_libraries():
    """The library that holds each kernel."""
    with ThreadPoolExecutor(2) as pool:
        built = pool.map(partial(sanitized_whole, language_version="4.0"), SHADERS.glob("*.metal"))
        return {name: library for library in built for name in library.kernels}


def test_every_built_in_kernel_is_clean_in_every_tuning():
    cpu = _core.find_device("cpu")
    libraries, reached = sanitized_libraries(), set()

    def library_with(name):
        reached.add(name)
        return libraries[name]._builds.library_for(name, cpu)

    _core.override_builtins(library_with)
    try:
        for tuning, dtype in itertools.product(("cpu", "cuda", "metal"), TYPES):
            _core.override_tuning(tuning)
            run_elementwise(dtype)
            run_folds(dtype)
            run_products(dtype)
            run_catalog(dtype, cpu)
        _core.override_tuning("cuda")
        run_large_tiles()
        run_split_depth()
        _core.override_tuning("cpu")
        run_scan_of_three_levels()
    finally:
        _core.override_builtins(None)
        _core.override_tuning(None)
    assert set(_core.describe_builtins()["kernels"]) == reached
