"""Elementwise ops and copies whose operands lie differently in memory."""

import itertools

import metal_kernels as mk
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from metal_kernels import _core
from support import data
from support.data import DTYPES, FLOATS, sample
from support.oracle import assert_equal, on_device
from support.rows import ARITY, check_row

# Around the sides of packs, patches and tiles.
SIDES = [2, 3, 4, 9, 16, 18, 64, 67, 260]


@pytest.mark.smoke
@pytest.mark.parametrize("dtype", ["float32", "uint8", "int64"])
def test_every_kind_of_side(target, dtype):
    for rows, columns in itertools.product(SIDES, repeat=2):
        a, b = sample((rows, columns), dtype, 1), sample((columns, rows), dtype, 2)
        d = mk.asarray(b, device=target)
        assert_equal(d.T.copy(), b.T)
        assert_equal(mk.asarray(a, device=target) + d.T, a + b.T)


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64"])
@pytest.mark.parametrize("channels", [2, 3, 4, 5, 64])
@pytest.mark.parametrize("order", [(0, 3, 1, 2), (0, 2, 3, 1)], ids=["to_nchw", "to_nhwc"])
def test_images(target, dtype, channels, order):
    x = sample((2, 37, 41, channels) if order[1] == 3 else (2, channels, 37, 41), dtype)
    assert_equal(mk.asarray(x, device=target).transpose(order).copy(), x.transpose(order))


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "uint32", "uint64"])
@pytest.mark.parametrize("shape", [(531, 521), (3, 70_001), (70_001, 3), (19, 5003), (5003, 19)])
def test_a_copy_between_parts_of_arrays(target, dtype, shape):
    """They start nowhere special, and their rows have gaps between them or go backwards."""
    x, base = sample(np.add(shape, 2), dtype), sample(np.add(shape, 2)[::-1], dtype, 1)
    source, result = mk.asarray(x, device=target), mk.asarray(base, device=target)
    for rows in (slice(1, -1), slice(-2, 0, -1)):
        result[rows, 1:-1] = source[rows, 1:-1].T
        base[rows, 1:-1] = x[rows, 1:-1].T
        assert_equal(result, base)
    assert_equal(source[2:, 2:].copy().T.copy(), x[2:, 2:].T)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_a_copy_keeps_every_bit(target, dtype):
    bits = sample((40, 68), f"u{dtype.itemsize}")
    copy = mk.asarray(bits.view(dtype), device=target).T.copy()
    assert_equal(copy.numpy().view(bits.dtype), bits.T)


def test_assignment_converts_as_astype_does(target):
    for source, dtype in itertools.product(DTYPES, repeat=2):
        x = sample((20, 36), source)
        d = mk.asarray(x * source.type(300) if source in FLOATS else x, device=target)
        result = mk.empty((36, 20), dtype, device=target)
        result[...] = d.T
        assert_equal(result, d.astype(dtype).numpy().T)


@given(st.data(), st.sampled_from(["abs", "remainder", "where"]), data.shapes(), data.seeds)
def test_families_on_any_types_shapes_and_strides(target, source, op, shape, seed):
    operands = []
    for number in range(ARITY[op]):
        x = sample(
            source.draw(data.broadcastable_to(shape)), source.draw(data.dtypes), seed + number
        )
        operands.append(source.draw(data.layouts(x)))
    check_row(target, op, *operands)


def test_a_strided_out_keeps_its_neighbours(target):
    x, base = sample((70, 36)), sample((38, 141), seed=1)
    d = mk.asarray(base, device=target)
    mk.abs(on_device(x.T, target), out=d[1:-1, -2::-2])
    base[1:-1, -2::-2] = np.abs(x.T)
    assert_equal(d, base)


@pytest.mark.parametrize("op", ["add", "divide", "less", "maximum"])
def test_many_short_rows(device, op):
    for dtype in DTYPES:
        x = data.with_specials(sample((2, 22_001, 3), dtype), 0)
        for other in (sample(3, dtype, 1), sample((22_001, 1), dtype, 2), x[::-1, ::-1, ::-1]):
            check_row(device, op, x, other)


def kernels_of(work):
    stage = _core.rehearsal_device(_core.find_device("cpu"))
    _core.take_rehearsed_kernels()
    work(*(mk.empty((99, 99), dtype, device=stage) for dtype in ("float32", "float16")))
    return [name.removesuffix("_serial") for name in _core.take_rehearsed_kernels()]


def test_one_kernel_does_it_all(tuning):
    assert kernels_of(lambda a, b: a + a[0]) == ["add_float32"]
    assert kernels_of(lambda a, b: a + b) == ["binary_float32"]
    assert kernels_of(lambda a, b: a + a.T) == ["binary_float32"]
    assert kernels_of(lambda a, b: b.T[::2].reshape(-1)) == ["unary_uint32"]
    (kernel,) = kernels_of(lambda a, b: b.T.reshape(-1))
    assert kernel in ("transpose_serial_uint16", "transpose_tile_uint16")
