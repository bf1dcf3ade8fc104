"""NumPy arrays in any layout, and `out=`."""

from functools import partial

import metal_kernels as mk
import numpy as np
import pytest
from support.data import sample
from support.oracle import assert_equal, assert_matches


def misaligned(x):
    moved = np.zeros(x.nbytes + 1, "u1")[1:].view(x.dtype).reshape(x.shape)
    moved[...] = x
    return moved


def field_of_a_record(x):
    records = np.zeros(x.shape, [("tag", "u1"), ("value", x.dtype)])
    records["value"] = x
    return records["value"]


WRITABLE = {
    "contiguous": lambda x: x,
    "transposed": lambda x: x.T.copy().T,
    "every other": lambda x: np.repeat(x, 2, axis=1)[:, ::2],
    "reversed": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
    "offset": lambda x: np.append(x.ravel()[:1], x)[1:].reshape(x.shape),
    "byte-swapped": lambda x: x.astype(x.dtype.newbyteorder()),
    "misaligned": misaligned,
    "field of a record": field_of_a_record,
}
READABLE = WRITABLE | {
    "read-only": lambda x: np.frombuffer(x.tobytes(), x.dtype).reshape(x.shape),
    "broadcast": lambda x: np.broadcast_to(x[:1], x.shape),
    "overlapping": lambda x: np.lib.stride_tricks.as_strided(x, strides=(x.itemsize,) * 2),
}
CALLS = [
    ("relu", 1, {}),
    ("multiply", 2, {}),
    ("sum", 1, {"axis": ()}),
    ("cumsum", 1, {"axis": 0}),
    ("matmul", 2, {}),
]


@pytest.mark.smoke
@pytest.mark.parametrize("layout", READABLE)
def test_inputs(device, layout):
    x = READABLE[layout](sample((37, 37)))
    plain = np.array(x, "float32")
    for op, count, options in [*CALLS, ("argmax", 1, {})]:
        got = getattr(mk, op)(*[x] * count, **options, device=device)
        assert_matches(got, op, *[plain] * count, **options)
    assert_equal(mk.asarray(x, device=device), plain)


@pytest.mark.smoke
@pytest.mark.parametrize("layout", WRITABLE)
def test_outputs(device, layout):
    x = sample((37, 37))
    for op, count, options in CALLS:
        out = WRITABLE[layout](np.full(x.shape, np.nan, "float32"))
        assert getattr(mk, op)(*[x] * count, **options, out=out, device=device) is out
        assert_matches(out.astype("float32"), op, *[x] * count, **options)


@pytest.mark.parametrize("on_device", [False, True], ids=["numpy", "array"])
@pytest.mark.parametrize(
    "part",
    [np.s_[1:-1, 1:-1, 0], np.s_[1:-1, 2, :37], np.s_[37:0:-1, 2, 74:0:-2]],
    ids=["columns", "rows", "reversed"],
)
def test_a_view_as_out_leaves_its_neighbours(target, on_device, part):
    x = sample((37, 37), "int64")
    calls = [("negative", [x]), ("cumsum", [x, 0]), ("cumsum", [x, 1]), ("matmul", [x, x])]
    calls += [("sum", [np.stack([x, x.T], axis), axis]) for axis in (0, 2)]
    for op, operands in calls:
        expected = sample((39, 39, 77), "int64", 1)
        table = mk.asarray(expected, device=target) if on_device else expected.copy()
        getattr(mk, op)(*operands, out=table[part], device=target)
        expected[part] = getattr(np, op)(*operands)
        assert_equal(table, expected)


@pytest.mark.parametrize("on_device", [False, True], ids=["numpy", "array"])
@pytest.mark.parametrize(
    "call",
    [
        lambda m, x, **where: m.add(x, x, out=x, **where),
        lambda m, x, **where: m.add(x, x.T, out=x, **where),
        lambda m, x, **where: m.negative(x[:-1], out=x[1:], **where),
        lambda m, x, **where: m.cumsum(x[::-1], 0, out=x, **where),
        lambda m, x, **where: m.sum(x, 0, out=x[3], **where),
        lambda m, x, **where: m.matmul(x, x, out=x, **where),
    ],
    ids=["same", "transposed", "shifted", "scan", "reduction", "matmul"],
)
def test_out_may_overlap_an_input(device, on_device, call):
    expected = sample((90, 90), "int64")
    x = mk.asarray(expected, device=device) if on_device else expected.copy()
    call(mk, x, device=device)
    call(np, expected)
    assert_equal(x, expected)


def test_out_of_another_type_or_a_larger_shape(device):
    x = sample(9, "int8")
    assert_equal(mk.add(x, x, out=np.empty(9, "f4"), device=device), (x + x).astype("f4"))
    assert_equal(mk.relu(x, out=np.empty((2, 9), "i1"), device=device), [np.maximum(x, 0)] * 2)
    assert mk.sum(np.full(9, 60_000, "f2"), out=np.empty((), "f4"), device=device) == 540_000


def test_out_may_be_a_tuple_of_one(device):
    x = sample((5, 5))
    for op, count, options in CALLS:
        call = partial(getattr(mk, op), *[x] * count, **options, device=device)
        for out in (np.empty_like(x), misaligned(x), mk.empty(x.shape, device=device)):
            assert call(out=(out,)) is out
            assert_matches(out, op, *[x] * count, **options)
        assert_matches(call(out=(None,)), op, *[x] * count, **options)


def test_the_result_belongs_to_the_caller(device):
    x = sample(1000)
    first = mk.relu(x, device=device)
    for _ in range(3):
        mk.negative(x, device=device)
    assert_equal(first, np.maximum(x, 0))
    assert type(first) is np.ndarray
    assert first.flags.writeable
    assert type(mk.sum(x, device=device)) is np.float32


def test_a_numpy_operand_may_change_once_the_call_returns(device):
    x = sample(1 << 16)
    expected = x + 0
    queued = mk.add(mk.zeros(x.shape, device=device), x)
    x[:] = -1
    assert_equal(queued, expected)
