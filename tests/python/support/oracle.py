"""What each op should give: NumPy's answer, within the error bounds that the manual states."""

import warnings

import metal_kernels as mk
import ml_dtypes
import numpy as np

from .data import BFLOAT16, FLOATS

UNARY = ["relu", "negative"]
ARITHMETIC = ["add", "subtract", "multiply", "divide", "maximum", "minimum"]
COMPARISONS = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]
TOTALS = ["sum", "prod", "mean"]
RANKINGS = ["min", "max", "argmin", "argmax"]
REDUCTIONS = [*TOTALS, *RANKINGS, "count_nonzero", "any", "all"]
SCANS = ["cumsum", "cumprod"]
PRODUCTS = ["dot", "matmul"]

ROUNDING = 2.0**-24


def numpy_op(op):
    if op == "relu":
        return lambda x: np.maximum(x, np.asarray(x).dtype.type(0))
    return getattr(np, op)


def quietly(op, *operands, **options):
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        return np.asarray(numpy_op(op)(*operands, **options))


def result_dtype(op, operands, options):
    if op in PRODUCTS:
        op, options = "multiply", {}  # ml_dtypes widens its matmul, for want of a loop.
        operands = [np.ones(1, x.dtype) for x in operands]
    if any(getattr(x, "dtype", None) == BFLOAT16 for x in operands):
        # Some versions of ml_dtypes let a Python float widen bfloat16, against NumPy's own rule.
        operands = [BFLOAT16.type(x) if type(x) is float else x for x in operands]
    dtype = quietly(op, *operands, **options).dtype
    return np.dtype("float32") if dtype == np.float64 else dtype.newbyteorder("=")


def widened(x):
    with np.errstate(invalid="ignore"):  # For signalling NaNs.
        return np.asarray(x).astype(np.float64)


def allowed_error(op, operands, options, exact):
    """The error that float32 arithmetic may add, before the result's own rounding."""
    sizes = [np.abs(widened(x)) for x in operands]
    if op in PRODUCTS:
        terms = operands[0].shape[-1] if operands[0].ndim else 1
        return (terms + 2) * ROUNDING * quietly(op, *sizes)
    if op in (*TOTALS, *SCANS):
        terms = sizes[0].size if op in SCANS else sizes[0].size // max(exact.size, 1)
        if op.endswith("prod"):
            return (terms + 1) * ROUNDING * np.abs(exact)
        chain = min(terms, 2**16 + 2**10 if op in SCANS else 2**10)
        return (chain + 2) * ROUNDING * quietly(op, *sizes, **options)
    if op in ("add", "subtract"):
        return ROUNDING * sum(sizes)  # A wide integer is rounded on its way to float32.
    return 2 * ROUNDING * np.abs(exact) if op in ("multiply", "divide") else 0


def assert_equal(got, expected):
    got, expected = np.asarray(got), np.asarray(expected)
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype)
    if got.dtype == BFLOAT16:
        got, expected = widened(got), widened(expected)
    np.testing.assert_array_equal(got, expected)


def assert_close(got, exact, error):
    info = ml_dtypes.finfo(got.dtype)
    with np.errstate(all="ignore"):
        limit = error + (np.abs(exact) + error) * float(info.eps) / 2 + float(info.smallest_normal)
        values, rounded = widened(got), widened(exact.astype(got.dtype))
        close = np.isfinite(exact) & (np.abs(values - exact) <= limit)
    right = close | (values == rounded) | (np.isnan(values) & np.isnan(exact))
    assert right.all(), f"got {values[~right][:5]}, expected {exact[~right][:5]}"


def assert_matches(got, op, *operands, **options):
    """`got` is what NumPy's `op` gives for these NumPy operands."""
    options.pop("algorithm", None)
    got = np.asarray(got)
    dtype = result_dtype(op, operands, options)
    if dtype not in FLOATS:
        assert_equal(got, quietly(op, *operands, **options))
        return
    if options.pop("dtype", None) is not None:
        with np.errstate(all="ignore"):
            operands = [x.astype(dtype) for x in operands]
    exact = quietly(op, *map(widened, operands), **options)
    assert (got.shape, got.dtype) == (exact.shape, dtype)
    with np.errstate(all="ignore"):
        assert_close(got, exact, allowed_error(op, operands, options, exact))


def on_device(x, device):
    """`x` as an mk.Array with the same strides, so that the device's kernels meet them."""
    if not isinstance(x, np.ndarray):
        return x
    base = x.base if isinstance(x.base, np.ndarray) and x.base.dtype == x.dtype else x
    if base is x or x.size == 0 or not base.flags.c_contiguous:
        return mk.asarray(x, device=device)
    offset = (x.ctypes.data - base.ctypes.data) // x.itemsize
    strides = [stride // x.itemsize for stride in x.strides]
    return mk.asarray(base, device=device)._storage.view(x.shape, strides, offset)


def check(device, op, *operands, **options):
    """Runs `op` on the device, and holds it to NumPy."""
    got = getattr(mk, op)(*(on_device(x, device) for x in operands), **options, device=device)
    assert_matches(got, op, *operands, **options)
