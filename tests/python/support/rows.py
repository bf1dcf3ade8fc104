"""Holds a row of the elementwise table to NumPy, within the errors that the manual states."""

import math

import metal_kernels as mk
import ml_dtypes
import numpy as np
from metal_kernels._ops.elementwise import ROWS

from .data import BFLOAT16, FLOATS, sample
from .oracle import assert_close, assert_equal, on_device, quietly, widened

ARITY = {row.name: len(row.parameters) for row in ROWS}

_CIRCULAR = ["sin", "cos", "tan", "asin", "acos", "atan", "atan2"]
_HYPERBOLIC = ["sinh", "cosh", "tanh", "asinh", "acosh", "atanh"]
_EXPONENTIAL = ["exp", "expm1", "log", "log1p", "log2", "log10", "logaddexp", "sigmoid", "erf"]
# In float32's last places. The rest are rounded correctly.
ULPS = dict.fromkeys(_CIRCULAR + _HYPERBOLIC + _EXPONENTIAL, 8)
ULPS |= {"pow": 16, "hypot": 2, "floor_divide": 2}

# Those that NumPy lacks: the op whose types they follow, and their values.
_OURS = {
    "positive": ("copy", np.copy),  # It takes bools only from 2.6.
    "erf": ("exp", np.vectorize(math.erf, otypes=[float])),
    "sigmoid": ("exp", lambda x: np.exp(-np.logaddexp(0, -x))),
}
_FLOAT_EDGES = [0, 0.5, 1, 1.5, 2, 2.5, 3, 4, 7, 1e-3, 1e-10, 1e-30, 88, 6e4, 1e30, np.inf, np.nan]


def edges(dtype):
    """Values at which functions change their ways."""
    if dtype in FLOATS:
        with np.errstate(over="ignore"):
            return np.array([*_FLOAT_EDGES, *(-x for x in map(float, _FLOAT_EDGES))]).astype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    info = np.iinfo(dtype)
    values = [0, 1, 2, 3, 7, 8, 31, 32, 63, 64, -1, -2, -3, -7, info.min, info.min + 1, info.max]
    return np.array([x for x in values if x >= info.min], dtype)


def operands_of(dtypes, samples=67):
    """Every combination of the types' edges, and then some ordinary values."""
    few = len(dtypes) > 2
    grids = np.meshgrid(
        *(edges(dtype)[:: 2 if few and dtype.kind != "b" else 1] for dtype in dtypes)
    )
    return [np.append(x, sample(samples, x.dtype, seed)) for seed, x in enumerate(grids)]


def numpy_dtype(op, operands):
    """Raises TypeError where NumPy does. bfloat16 follows float16, since it has fewer loops."""
    dtypes = [getattr(x, "dtype", None) for x in operands]
    ones = [
        x if dtype is None else np.ones(1, "f2" if dtype == BFLOAT16 else dtype)
        for x, dtype in zip(operands, dtypes, strict=True)
    ]
    dtype = quietly(_OURS.get(op, [op])[0], *ones).dtype
    names = [str(dtype) for dtype in dtypes[op == "where" :]]
    if dtype == np.float16 and "bfloat16" in names:
        return np.dtype("float32") if "float16" in names else BFLOAT16
    return np.dtype("float32") if dtype == np.float64 else dtype


def _exact_integers(op, operands, dtype):
    if op == "pow":
        bits = 1 << 64
        power = np.frompyfunc(lambda a, b: pow(a, abs(b), bits) * (b >= 0 or abs(a) == 1), 2, 1)
        return power(*(np.asarray(x).astype(object) for x in operands)).astype("u8").astype(dtype)
    if op == "positive":
        return operands[0]
    if op == "reciprocal":
        return (operands[0] * (np.abs(widened(operands[0])) == 1)).astype(dtype)
    return quietly(op, *(x.astype("f4") if _is_bfloat(x) else x for x in operands))


def _is_bfloat(x):
    return getattr(x, "dtype", None) == BFLOAT16


def _assert_floats_match(got, op, operands):
    # A wide integer is rounded on its way to the result's type.
    values = [np.asarray(x).astype(got.dtype) for x in operands]
    if op == "where":
        values[0] = np.asarray(operands[0])
    if op == "nextafter":
        return assert_equal(got, quietly(op, *values))
    values = [widened(x) for x in values]
    exact = _OURS[op][1](*values) if op in _OURS else quietly(op, *values)
    size = np.abs(exact)
    if op == "logaddexp":  # Its two terms can cancel.
        size = np.maximum(size, np.abs(np.maximum(*values)))
    error = (ULPS.get(op, 0) * 2 + (got.dtype != np.float32)) * 2.0**-24 * size
    assert got.shape == exact.shape
    assert_close(got, exact, error)
    if op not in ("maximum", "minimum", "clip", "relu"):  # NumPy's own choice of zero varies.
        zeros = (exact == 0) & (widened(got) == 0)
        assert_equal(np.signbit(widened(got)[zeros]), np.signbit(exact[zeros]))


def _with_positive_nans(x):
    return np.where(np.isnan(x), np.abs(x), x) if getattr(x, "dtype", None) == np.float16 else x


def check_row(device, op, *operands):
    """Runs `op` on the device, and expects NumPy's result, or its TypeError."""
    if op in ("signbit", "copysign") and device.kind != "cpu":
        # A GPU may lose the sign of a NaN as it widens it.
        operands = [_with_positive_nans(x) for x in operands]
    placed = [on_device(x, device) for x in operands]
    try:
        dtype = numpy_dtype(op, operands)
    except TypeError:
        np.testing.assert_raises(TypeError, getattr(mk, op), *placed, device=device)
        return
    got = np.asarray(getattr(mk, op)(*placed, device=device))
    try:
        assert got.dtype == dtype
        with np.errstate(all="ignore"):
            if dtype in FLOATS:
                _assert_floats_match(got, op, operands)
            else:
                assert_equal(got, _exact_integers(op, operands, dtype))
    except AssertionError as error:
        types = ", ".join(str(getattr(x, "dtype", x)) for x in operands)
        raise AssertionError(f"{op}({types}) gave {got.dtype}: {error}") from None


def ulps_off(got, exact):
    """The greatest error, in the last places of `got`'s type, among results that are normal."""
    info = ml_dtypes.finfo(got.dtype)
    normal = (np.abs(exact) >= info.smallest_normal) & (np.abs(exact) <= info.max)
    place = 2.0 ** np.floor(np.log2(np.abs(exact[normal]))) * float(info.eps)
    return np.max(np.abs(widened(got)[normal] - exact[normal]) / place)
