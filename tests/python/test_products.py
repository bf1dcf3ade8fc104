import itertools

import metal_kernels as mk
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from metal_kernels import _core
from support import data
from support.data import DTYPES, FLOATS, TENSOR_TILE_CASES, sample
from support.oracle import assert_equal, check, on_device

ALGORITHMS = ["auto", "naive", "tiled", "simdgroup", "tensor"]
sizes = st.one_of(st.integers(0, 9), st.integers(1, 70))


@pytest.fixture
def cuda_tuning():
    _core.override_tuning("cuda")
    yield
    _core.override_tuning(None)


def has_hardware(device, algorithm):
    return {"simdgroup": device._has_simdgroup_matrix, "tensor": device._has_tensors}.get(
        algorithm, True
    )


def check_matmul(device, a, b, algorithm):
    takes_integers = algorithm not in ("simdgroup", "tensor")
    if not takes_integers and np.multiply(a.dtype.type(1), b.dtype.type(1)).dtype.kind in "biu":
        with pytest.raises(TypeError, match="only floats"):
            mk.matmul(a, b, algorithm=algorithm, device=device)
    elif has_hardware(device, algorithm):
        check(device, "matmul", a, b, algorithm=algorithm)
    else:
        with pytest.raises(mk.DeviceError, match=f"has no {algorithm}"):
            mk.matmul(a, b, algorithm=algorithm, device=device)


@settings(max_examples=settings().max_examples // 2)
@given(st.data(), st.sampled_from(ALGORITHMS), sizes, sizes, sizes, data.seeds)
def test_matmul_on_any_types_batches_and_strides(target, source, algorithm, m, n, k, seed):
    batch = tuple(source.draw(st.lists(st.sampled_from([2, 3, 1, 0]), max_size=2)))
    dtype = source.draw(data.dtypes)
    operands = []
    for matrix in ((m, k), (k, n)):
        is_vector = source.draw(st.integers(0, 5)) == 5
        shape = (k,) if is_vector else source.draw(data.broadcastable_to(batch)) + matrix
        operands.append(source.draw(data.layouts(sample(shape, dtype, seed + len(operands)))))
        dtype = source.draw(st.sampled_from([dtype, dtype, np.dtype("int8"), np.dtype("float32")]))
    check_matmul(target, *operands, algorithm)


@given(st.data(), data.dtypes, sizes, data.seeds)
def test_dot_on_any_ranks(target, source, dtype, k, seed):
    outer = st.lists(st.integers(0, 4), max_size=2).map(tuple)
    b_outer = source.draw(outer)
    a = sample((*source.draw(outer), k), dtype, seed)
    b = sample((*b_outer[:-1], k, *b_outer[-1:]), dtype, seed + 1)
    check(target, "dot", source.draw(data.layouts(a)), source.draw(data.layouts(b)))


@pytest.mark.smoke
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_type(target, algorithm):
    for dtype in DTYPES:
        check_matmul(target, sample((67, 35), dtype, 1), sample((35, 66), dtype, 2), algorithm)


@pytest.mark.parametrize("algorithm", ["tiled", "simdgroup", "tensor"])
@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_around_each_tile_edge_in_each_order(target, algorithm, dtype):
    edges = [(63, 65, 15), (64, 64, 16), (65, 63, 17), (128, 128, 32), (129, 127, 33), (8, 7, 72)]
    for m, n, k in edges:
        a, b = sample((m, k), dtype, 1), sample((k, n), dtype, 2)
        for left in (a, a.T.copy().T):
            for right in (b, b.T.copy().T):
                check_matmul(target, left, right, algorithm)


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_few_rows_and_each_width_of_a_last_panel(device, dtype):
    for m, n in itertools.product((1, 8, 9), (2, 3, 5, 16, 17, 32, 48, 49, 77, 112, 113, 4101)):
        a, b = sample((m, 275), dtype, 1), sample((275, n), dtype, 2)
        for right in (b, b.T.copy().T):
            check(device, "matmul", a, right)


@pytest.mark.parametrize("k", [20, 21])
def test_results_large_enough_for_the_large_tile(target, k):
    a, b = sample((1412, k), seed=1), sample((k, 1416), seed=2)
    check_matmul(target, a, b, "tiled")
    check_matmul(target, b.T, a.T, "tiled")


@pytest.mark.parametrize("k", [64, 69])
def test_results_large_enough_for_the_large_simdgroup_tile(device, cuda_tuning, k):
    a, b = sample((1028, k), "float16", seed=1), sample((k, 964), "float16", seed=2)
    for right in (b, b.T.copy().T):
        check_matmul(device, a, right, "simdgroup")


@pytest.mark.parametrize(("dtype", "sizes"), TENSOR_TILE_CASES, ids=str)
def test_each_tensor_tile_in_each_order(device, cuda_tuning, dtype, sizes):
    batch, m, k, n = sizes
    a, b = sample((batch, m, k), dtype, 1), sample((batch, k, n), dtype, 2)
    for left, right in itertools.product((a, a.mT.copy().mT), (b, b.mT.copy().mT)):
        check_matmul(device, left, right, "tensor")


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_large_factors_with_unaligned_rows(device, cuda_tuning, dtype):
    a, b = sample((1031, 517), dtype, 1), sample((517, 1029), dtype, 2)
    check_matmul(device, a, b, "tensor")
    check_matmul(device, b.T, a.T, "tensor")


@pytest.mark.parametrize("algorithm", ["auto", "tiled", "simdgroup", "tensor"])
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_a_long_depth_is_split(target, algorithm, dtype):
    a, b = sample((2, 17, 4099), dtype, 1), sample((4099, 33), dtype, 2)
    check_matmul(target, a, b, algorithm)
    check_matmul(target, b.T, a[0].T, algorithm)


@pytest.mark.parametrize(
    "shape", [(1, 700, 900), (8, 9000, 300), (9, 300, 700), (203, 600, 530), (20, 9000, 40)]
)
def test_the_bits_do_not_depend_on_the_threads(shape):
    m, k, n = shape
    a, b, before = sample((m, k), seed=1), sample((k, n), seed=2), _core.num_threads()
    try:
        for right in (b, b.T.copy().T):
            results = set()
            for threads in (1, 2, 7, 64):
                mk.set_num_threads(threads)
                results.add(np.asarray(mk.matmul(a, right, device="cpu")).tobytes())
            assert len(results) == 1
    finally:
        mk.set_num_threads(before)


@pytest.mark.parametrize("dtype", ["float32", "float16", "uint16"])
def test_long_and_thin_products(target, dtype):
    a, b = sample((3, 70_001), dtype, 1), sample((70_001, 2), dtype, 2)
    check(target, "dot", a[0], a[1])
    check(target, "dot", a[0], a[0])
    for left, right in [(a, b), (a[0], b), (a, b[:, 0]), (b, a[:2, 0]), (a[:, 0], a)]:
        check(target, "matmul", left, right)


@pytest.mark.smoke
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_empty_operands(target, algorithm):
    for m, n, k in [(3, 4, 0), (0, 4, 3), (3, 0, 4)]:
        check_matmul(target, np.ones((m, k), "f4"), np.ones((k, n), "f4"), algorithm)
    if has_hardware(target, algorithm):
        out = mk.asarray(sample((3, 4)), device=target)  # New memory could be zero by luck.
        mk.matmul(sample((3, 0)), sample((0, 4)), algorithm=algorithm, out=out)
        assert_equal(out, np.zeros((3, 4), "f4"))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_nan_and_infinity_stay_in_their_row_and_column(target, algorithm, dtype):
    a, b = sample((9, 19), dtype, 1), sample((19, 11), dtype, 2)
    a[2, 18], b[0, 10] = np.nan, np.inf
    check_matmul(target, a, b, algorithm)


@pytest.mark.parametrize("algorithm", ["auto", "naive", "tiled"])
@pytest.mark.parametrize("dtype", ["int32", "bool"])
def test_batch_axes_broadcast_to_those_of_out(target, algorithm, dtype):
    for left, right in itertools.product([(9,), (5, 9), (1, 5, 9)], [(9,), (9, 4), (3, 9, 4)]):
        a, b = sample(left, dtype, 1), sample(right, dtype, 2)
        shape = (20, 3, *left[-2:-1], *right[1:][-1:])
        out = mk.matmul(a, b, algorithm=algorithm, out=sample(shape, dtype), device=target)
        assert_equal(out, np.broadcast_to(a @ b, shape))


def test_dot_with_a_number_multiplies(device):
    check(device, "dot", sample((3, 4)), np.float32(2))


def test_bools_do_not_wrap_around(device):
    assert_equal(mk.dot(np.ones(2**16, bool), np.ones(2**16, bool), device=device), np.True_)


def test_a_strided_stack_of_columns_is_copied_for_the_tensors():
    stage = _core.rehearsal_device(_core.find_device("cpu"))
    a, columns = mk.empty((64, 64), device=stage), mk.empty((64, 128, 1), device=stage)
    _core.take_rehearsed_kernels()
    mk.matmul(a, columns[:, ::2])
    assert _core.take_rehearsed_kernels()[-1] == "matmul_tensor_serial_float32"


def test_a_transposed_operand_is_not_copied(device):
    a = on_device(sample((256, 16)), device)
    out = mk.empty((16, 16), device=device)
    mk.empty_cache()
    mk.matmul(a.T, a, algorithm="tiled", out=out)
    assert device._cached_bytes == 0
