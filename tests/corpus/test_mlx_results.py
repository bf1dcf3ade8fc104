"""MLX's kernels against NumPy, launched as MLX launches them, on sizes that leave ragged edges."""

import struct

import ml_dtypes
import numpy as np
import pytest
from mlx_sources import BINARY, FLOATS, GEMV, GEMV_T, UNARY, gemm_name, library

DTYPES = {name: np.dtype(name) for name in ("float32", "float16", "int32")}
DTYPES["bfloat16"] = np.dtype(ml_dtypes.bfloat16)
TOLERANCES = {"float32": 2e-5, "float16": 4e-3, "bfloat16": 3e-2, "int32": 0}
REFERENCES = {
    "Round": np.rint,
    "Rsqrt": lambda x: 1 / np.sqrt(x),
    "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
}


def reference(op: str):
    return REFERENCES.get(op) or getattr(np, op.lower())


def assert_close(actual: np.ndarray, expected: np.ndarray) -> None:
    tolerance = TOLERANCES[actual.dtype.name]
    np.testing.assert_allclose(actual.astype(float), expected, rtol=tolerance, atol=tolerance)


def numbers(rng, shape, dtype: str) -> np.ndarray:
    values = rng.integers(-99, 99, shape) if dtype == "int32" else rng.standard_normal(shape)
    return values.astype(DTYPES[dtype])


def softmax(x: np.ndarray) -> np.ndarray:
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("op", UNARY)
def test_unary(device, rng, op, dtype):
    x = rng.uniform(0.1 if op in ("Rsqrt", "Log1p") else -4, 4, 1001).astype(DTYPES[dtype])
    out = np.zeros_like(x)
    library("unary")[f"v_{op}{dtype}{dtype}"](x, out, x.size, device=device)
    assert_close(out, reference(op)(x.astype(float)))


def test_unary_with_strides(device, rng):
    x, out = numbers(rng, (7, 5, 3), "int32"), np.zeros((3, 5, 7), "int32")
    strides = np.array(x.T.strides) // x.itemsize
    library("unary")["gn1_Absint32int32"](
        x, out, np.int32(out.shape), strides, np.int32([3]), threads=(7, 5, 3), device=device
    )
    assert_close(out, abs(x.T))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("op", BINARY)
def test_binary(device, rng, op, dtype):
    a = rng.uniform(1 if op == "Power" else -9, 9, 1001).astype(DTYPES[dtype])
    b, out = rng.uniform(1, 4, 1001).astype(a.dtype), np.zeros_like(a)
    library("binary")[f"vv_{op}{dtype}"](a, b, out, a.size, device=device)
    assert_close(out, reference(op)(a.astype(float), b.astype(float)))


def test_comparison(device, rng):
    (a, b), out = numbers(rng, (2, 300), "float16"), np.zeros(300, bool)
    library("binary")["vv_Lessfloat16"](a, b, out, a.size, device=device)
    np.testing.assert_array_equal(out, a < b)


def test_broadcast(device, rng):
    a, b = numbers(rng, (9, 1), "float32"), numbers(rng, 37, "float32")
    out = np.zeros((9, 37), "float32")
    library("binary")["g2_Multiplyfloat32"](
        a, b, out, np.array([1, 0]), np.array([0, 1]), threads=(37, 9), device=device
    )
    assert_close(out, a * b)


@pytest.mark.parametrize(
    ("name", "length"),
    [
        ("block_softmax_float32", 333),
        ("block_softmax_precise_float16", 384),
        ("looped_softmax_float32", 5001),
        ("looped_softmax_precise_bfloat16", 4099),
    ],
)
def test_softmax(device, rng, name, length):
    x = numbers(rng, (3, length), name.rpartition("_")[2])
    out, size = np.zeros_like(x), 96 if name.startswith("block") else 1024
    library("softmax")[name](x, out, length, groups=3, group_size=size, device=device)
    # Scaled, so that the absolute tolerance does not cover every value.
    assert_close((out.astype(float) * length).astype(x.dtype), softmax(x.astype(float)) * length)


@pytest.mark.parametrize(("kind", "length", "size"), [("block", 333, 96), ("looped", 5001, 1024)])
def test_logsumexp(device, rng, kind, length, size):
    x, out = numbers(rng, (3, length), "float32"), np.zeros(3, "float32")
    kernel = library("logsumexp")[f"{kind}_logsumexp_float32"]
    kernel(x, out, length, groups=3, group_size=size, device=device)
    assert_close(out, np.logaddexp.reduce(x.astype(float), axis=1))


@pytest.mark.parametrize("dtype", ["float32", "int32"])
@pytest.mark.parametrize("op", ["sum", "max"])
def test_reduce(device, rng, op, dtype):
    x, whole, rows = numbers(rng, (10, 701), dtype), np.zeros(1, dtype), np.zeros(10, dtype)
    kernels = library("reduce")
    launch = {"group_size": 96, "device": device}
    kernels[f"all_reduce_{op}{dtype}"](x, whole, x.size, x.size, groups=1, **launch)
    kernels[f"row_reduce_simple_{op}{dtype}"](x, rows, 701, 10, groups=(1, 3), **launch)
    assert_close(whole, reference(op)(x.astype(float)))
    assert_close(rows, reference(op)(x.astype(float), axis=1))


@pytest.mark.parametrize("dtype", ["float32", "int32"])
@pytest.mark.parametrize(("op", "ufunc"), [("sum", np.add), ("max", np.maximum)])
def test_scan(device, rng, op, ufunc, dtype):
    x = numbers(rng, (45, 301), dtype)
    along_rows, along_columns = np.zeros_like(x), np.zeros_like(x)
    kernels, suffix = library("scan"), f"scan_inclusive_{op}_{dtype}_{dtype}"
    kernels[f"contig_{suffix}"](x, along_rows, 301, groups=(1, 45), group_size=64, device=device)
    kernels[f"strided_{suffix}"](
        x, along_columns, 45, 301, 10, x.size, groups=(1, 10), group_size=256, device=device
    )
    assert_close(along_rows, ufunc.accumulate(x.astype(float), axis=1))
    assert_close(along_columns, ufunc.accumulate(x.astype(float), axis=0))


@pytest.mark.parametrize(
    ("name", "dtypes", "expected"),
    [
        ("c_block_sort_float32_float32_bn128_tn4", ("float32", "float32"), np.sort),
        ("carg_block_sort_int32_uint32_bn128_tn4", ("int32", "uint32"), np.argsort),
    ],
)
def test_sort(device, rng, name, dtypes, expected):
    x, out = numbers(rng, (3, 457), dtypes[0]), np.zeros((3, 457), dtypes[1])
    library("sort")[name](x, out, 457, 1, 1, 457, 457, groups=(1, 3), group_size=128, device=device)
    np.testing.assert_array_equal(out, expected(x, kind="stable"))


@pytest.mark.parametrize(
    ("name", "per_group", "group_size"), [(GEMV, 16, (32, 1, 4)), (GEMV_T, 32, (32, 2, 1))]
)
def test_gemv(device, rng, name, per_group, group_size):
    matrix = numbers(rng, (70, 301), "float32")
    operator = matrix.T if name == GEMV_T else matrix
    outputs, inputs = operator.shape
    x, out, zero = numbers(rng, inputs, "float32"), np.zeros(outputs, "float32"), np.array([0])
    arguments = (
        matrix,
        x,
        x,
        out,
        inputs,
        outputs,
        301,
        1,
        0,
        1,
        np.int32([1]),
        zero,
        zero,
        zero,
        1,
    )
    library("gemv")[name](
        *arguments, groups=-(-outputs // per_group), group_size=group_size, device=device
    )
    assert_close(out, operator.astype(float) @ x)


@pytest.mark.parametrize("shape", [(64, 96, 48), (45, 70, 37)], ids=["aligned", "ragged"])
@pytest.mark.parametrize(
    ("layout", "dtype"), [("nn", "float32"), ("nt", "float16"), ("nn", "bfloat16")]
)
def test_steel_gemm(device, rng, layout, dtype, shape):
    m, n, k = shape
    a, b = numbers(rng, (m, k), dtype), numbers(rng, (k, n), dtype)
    stored, out = b.T.copy() if layout == "nt" else b, np.zeros((m, n), a.dtype)
    tiles = (-(-n // 32), -(-m // 32))
    sizes = (m, n, k, k, stored.shape[1], n, *tiles)
    parameters = struct.pack("8i3q3i0q", *sizes, 0, 0, 0, 0, k // 16, 1)
    kernel = library("gemm")[gemm_name(layout, dtype)].specialize(
        has_batch=False,
        use_out_source=False,
        do_axpby=False,
        align_M=m % 32 == 0,
        align_N=n % 32 == 0,
        align_K=k % 16 == 0,
    )
    arguments = (a, stored, None, out, parameters, None, None, None)
    kernel(*arguments, groups=tiles, group_size=(32, 2, 2), device=device)
    assert_close(out, a.astype(float) @ b.astype(float))


@pytest.mark.parametrize("masked", [False, True])
def test_vector_attention(device, rng, masked):
    heads, length, width = 4, 77, 64
    queries = numbers(rng, (heads, width), "float32")
    keys, values = numbers(rng, (2, heads // 2, length, width), "float32")
    mask, out = rng.random((heads, length)) < (0.5 if masked else 1), np.zeros_like(queries)
    kernel = library("attention")["sdpa_vector_float_64_64"].specialize(
        has_mask=masked,
        bool_mask=masked,
        float_mask=False,
        query_transposed=False,
        do_causal=False,
        has_sinks=False,
        window_size=0,
    )
    strides = (length * width, width) * 2
    masking = (mask, None, 1, 0, length) if masked else (None,) * 5
    arguments = (queries, keys, values, out, 2, length, *strides, 0.125, *masking, None, None)
    kernel(*arguments, groups=heads, group_size=1024, device=device)
    scores = np.einsum("hd,hnd->hn", queries.astype(float), keys.repeat(2, 0)) * 0.125
    weights = softmax(np.where(mask, scores, -np.inf))
    assert_close(out, np.einsum("hn,hnd->hd", weights, values.repeat(2, 0)))
