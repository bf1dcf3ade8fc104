import itertools

import metal_kernels as mk
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support import data
from support.data import BFLOAT16, DTYPES, FLOATS, INTEGERS, sample, with_specials
from support.oracle import (
    ARITHMETIC,
    COMPARISONS,
    UNARY,
    assert_equal,
    check,
    on_device,
    quietly,
)


def defined(op, *dtypes):
    return op not in ("subtract", "negative") or any(dtype.kind != "b" for dtype in dtypes)


@given(st.data(), st.sampled_from(ARITHMETIC + COMPARISONS), data.shapes(), data.seeds)
def test_binary_ops_on_any_types_shapes_and_strides(target, source, op, shape, seed):
    first = source.draw(data.dtypes)
    dtypes = (first, source.draw(st.one_of(st.just(first), data.dtypes)))
    assume(defined(op, *dtypes))
    operands = []
    for number, dtype in enumerate(dtypes):
        x = sample(source.draw(data.broadcastable_to(shape)), dtype, seed + number)
        operands.append(source.draw(data.layouts(with_specials(x, seed + number))))
    check(target, op, *operands)


@given(st.data(), st.sampled_from(UNARY), data.dtypes, data.shapes(), data.seeds)
def test_unary_ops_on_any_types_shapes_and_strides(target, source, op, dtype, shape, seed):
    assume(defined(op, dtype))
    check(target, op, source.draw(data.layouts(with_specials(sample(shape, dtype, seed)))))


@pytest.mark.smoke
@pytest.mark.parametrize("op", ARITHMETIC + COMPARISONS)
def test_every_pair_of_types(device, op):
    for a, b in itertools.product(DTYPES, repeat=2):
        if defined(op, a, b):
            check(device, op, with_specials(sample(70, a, 1), 1), with_specials(sample(70, b, 2)))


@pytest.mark.parametrize("op", UNARY)
def test_every_type(device, op):
    for dtype in DTYPES:
        if defined(op, dtype):
            check(device, op, with_specials(sample(70, dtype)))
            check(device, op, sample((3, 0), dtype))


@pytest.mark.parametrize("dtype", ["float32", "float16", "uint16", "int8", "int64"])
def test_every_short_length_and_the_ends_of_chunks(target, dtype):
    x, y = sample(2**16 + 2, dtype, 1), sample(2**16 + 2, dtype, 2)
    edges = [2**power + step for power in range(9, 17) for step in (-1, 0, 1)]
    for length in [*range(300), *edges]:
        assert_equal(mk.multiply(x[:length], y[:length], device=target), x[:length] * y[:length])


@pytest.mark.smoke
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_nan_is_kept(target, dtype):
    x = np.array([np.nan, -1, 2, -np.nan], dtype)
    assert_equal(mk.relu(x, device=target), np.array([np.nan, 0, 2, np.nan], dtype))
    for op in ("maximum", "minimum"):
        check(target, op, x, x[[1, 0, 1, 2]])


@pytest.mark.parametrize(
    "number", [True, 3, 2.5, np.int8(-3), np.float16(2), np.uint64(7)], ids=repr
)
@pytest.mark.parametrize("op", ["multiply", "subtract", "divide", "less"])
def test_numbers_on_either_side(device, op, number):
    for dtype in DTYPES:
        if defined(op, dtype, np.asarray(number).dtype):
            check(device, op, sample(40, dtype), number)
            check(device, op, number, sample(40, dtype))


def test_float64_scalars_and_lists_of_floats_are_float32(device):
    x = sample(5, "float16")
    assert_equal(mk.add(x, np.float64(0.5), device=device), x.astype("f4") + np.float32(0.5))
    assert_equal(mk.add(x, np.array(0.5), device=device), x.astype("f4") + np.float32(0.5))
    assert_equal(mk.relu([1.5, -2.0], device=device), np.array([1.5, 0], "f4"))
    assert_equal(mk.add(1, 2.5, device=device), np.float32(3.5))


@pytest.mark.parametrize("op", COMPARISONS)
def test_comparisons_are_exact_where_float32_would_round(device, op):
    ints = np.array([2**24 + 1, -(2**24) - 1, 2**24, 2**31 - 1, 0], "int32")
    for integers in (ints, ints.astype("int64"), ints.astype("uint32")):
        check(device, op, integers, integers.astype("float32"))
        check(device, op, integers.astype("float32"), integers)
    signed = np.array([-1, 2**63 - 1, 2**62 + 1, 5], "int64")
    unsigned = np.array([2**64 - 1, 2**63, 2**62, 5], "uint64")
    check(device, op, signed, unsigned)
    check(device, op, unsigned, signed)


@pytest.mark.parametrize(
    "number",
    [-1, 256, 2**63, 2**64 - 1, 2**70, -(2**70), 0.5, -0.5, 1 + 1e-9, 2.0**24 + 1, 1e300, np.nan],
)
def test_comparing_integers_with_a_number_that_their_type_cannot_hold(device, number):
    for op, dtype in itertools.product(COMPARISONS, INTEGERS):
        edges = np.array([-1, 0, 1, 2, 2**24, 2**24 + 1, 2**24 + 2]).astype(dtype)
        x = np.append(edges, dtype.type(np.iinfo(dtype).max))
        check(device, op, x, number)
        check(device, op, number, x)


def test_a_float64_array_with_no_axes_is_compared_exactly(device):
    x = np.array([2**24, 2**24 + 1], "int32")
    assert mk.equal(x, np.array(2.0**24 + 1), device=device).tolist() == [False, True]


@pytest.mark.parametrize("op", COMPARISONS)
def test_two_python_numbers_compare_exactly(device, op):
    numbers = [True, 0.1, 0.1 + 1e-12, 2**63, 2**63 + 1, 2**70, 2.0**70, 2**71, 1e300, np.nan]
    for a, b in itertools.product(numbers, repeat=2):
        assert getattr(mk, op)(a, b, device=device) == quietly(op, a, b, dtype=object), (a, b)


def test_arithmetic_with_such_an_integer_is_refused_as_numpy_does(device):
    with pytest.raises(OverflowError, match="256"):
        mk.add(sample(3, "uint8"), 256, device=device)


@pytest.mark.smoke
@pytest.mark.parametrize("source", DTYPES, ids=str)
def test_astype_between_all_types(target, source):
    for dtype in DTYPES:
        x = sample(300, source)
        if source in FLOATS and dtype in INTEGERS:  # Out of range, NumPy's answer is undefined.
            x = np.clip(x.astype("f4") * 40, 0 if dtype.kind == "u" else -127, 127).astype(source)
        else:
            x = with_specials(x)
        with np.errstate(all="ignore"):
            assert_equal(on_device(x, target).astype(dtype), x.astype(dtype))


@pytest.mark.parametrize("dtype", [np.dtype("float16"), BFLOAT16], ids=str)
def test_floats_round_to_nearest_even_at_every_16_bit_value(device, dtype):
    with np.errstate(all="ignore"):
        values = np.arange(2**16, dtype="u2").view(dtype).astype("f4")
        halfway = values[:-1] / 2 + values[1:] / 2
        x = np.concatenate([values, halfway, np.nextafter(halfway, np.float32(0))])
        x = x[~(np.abs(x) < 2.0**-14)]  # Subnormals may count as zero.
        assert_equal(mk.asarray(x, device=device).astype(dtype), x.astype(dtype))


def test_large_floats_convert_to_integers_alike_on_every_device(device):
    x = mk.asarray(np.array([np.nan, 3e9, -2e9, 1e19, -np.inf, np.inf], "f4"), device=device)
    assert x.astype("uint32").numpy()[:2].tolist() == [0, 3_000_000_000]
    assert x.astype("int32").numpy()[[0, 2, 4]].tolist() == [0, -2_000_000_000, -(2**31)]
    assert x.astype("uint64").numpy()[[0, 3, 5]].tolist() == [0, int(np.float32(1e19)), 2**64 - 1]


def test_any_nonzero_byte_is_true(device):
    odd = np.array([0, 2, 255, 1], "u1").view(bool)
    plain = np.array([False, True, True, True])
    for op in ("add", "multiply", "equal", "less"):
        assert_equal(
            getattr(mk, op)(odd, odd[::-1], device=device), quietly(op, plain, plain[::-1])
        )
    for op in ("sum", "argmax", "cumsum", "mean"):
        assert getattr(mk, op)(odd, device=device).tolist() == quietly(op, plain).tolist()


def test_many_axes_that_do_not_merge(device):
    x = sample((2,) * 14)
    check(device, "add", x, x.transpose(np.random.default_rng(0).permutation(14)))
    check(device, "sum", x, axis=tuple(range(0, 14, 2)))


def test_the_result_keeps_the_order_of_a_transposed_input(device):
    assert mk.relu(sample((5, 7)).T, device=device).flags.f_contiguous
