"""Indices and offsets that do not fit in 32 bits."""

import mmap

import metal_kernels as mk
import numpy as np
import pytest

ROWS, COLUMNS = 4100, 2**20 + 3


def far_apart_rows():
    """Only the touched pages of the mapping take memory."""
    return np.frombuffer(mmap.mmap(-1, ROWS * COLUMNS), "uint8").reshape(ROWS, COLUMNS)[:, -40:]


def test_reading_at_offsets_past_32_bits_on_the_cpu(tuning):
    x = far_apart_rows()
    x[...] = np.random.default_rng(0).integers(0, 256, x.shape)
    for axis in (None, 0, 1):
        for op in ("max", "argmax", "sum", "cumsum"):
            got = getattr(mk, op)(x[::-1], axis, device="cpu")
            np.testing.assert_array_equal(got, getattr(np, op)(x[::-1], axis))
    np.testing.assert_array_equal(mk.add(x, x[::-1], device="cpu"), x + x[::-1])
    for algorithm in ("auto", "naive", "tiled"):
        np.testing.assert_array_equal(mk.matmul(x.T, x, algorithm=algorithm, device="cpu"), x.T @ x)


def test_writing_at_offsets_past_32_bits_on_the_cpu(tuning):
    out = far_apart_rows()
    x = np.random.default_rng(0).integers(0, 256, out.shape, "uint8")
    for op, operands, part in [
        ("negative", [x], out),
        ("max", [x, 1], out[:, 0]),
        ("matmul", [x, x[:40]], out),
    ]:
        getattr(mk, op)(*operands, out=part, device="cpu")
        np.testing.assert_array_equal(part, getattr(np, op)(*operands))


def test_counts_past_32_bits_on_the_cpu():
    row = np.ones(COLUMNS, "uint8")
    row[5] = 0
    x = np.broadcast_to(row, (ROWS, COLUMNS))
    assert mk.count_nonzero(x, device="cpu") == ROWS * (COLUMNS - 1) > 2**32


@pytest.mark.gpu
def test_more_than_2_to_the_32_elements(cuda):
    if cuda.memory_size < 48 << 30:
        pytest.skip("needs a GPU with 48 GiB")
    rng = np.random.default_rng(0)
    row, column = rng.integers(0, 100, COLUMNS, "u1"), rng.integers(1, 100, (ROWS, 1), "u1")
    x = mk.asarray(row, device=cuda) + column
    x[-1, -2] = 255
    extra = 255 - int(row[-2]) - int(column[-1, 0])
    row_sums = int(row.sum()) + column[:, 0].astype("u8") * COLUMNS
    row_sums[-1] += extra
    maxima = row.max() + column[:, 0]
    maxima[-1] = 255

    assert mk.sum(x).item() == row_sums.sum()
    assert mk.argmax(x).item() == x.size - 2 > 2**32
    assert mk.count_nonzero(x).item() == x.size
    assert mk.any(x == 255).item()
    assert mk.sum(x, 0)[-2].item() == int(column.sum()) + int(row[-2]) * ROWS + extra
    np.testing.assert_array_equal(mk.sum(x, 1), row_sums)
    np.testing.assert_array_equal(mk.max(x, 1), maxima)
    np.testing.assert_array_equal(mk.cumsum(x)[COLUMNS - 1 :: COLUMNS], row_sums.cumsum())
    np.testing.assert_array_equal((x * 3)[-2], (row + column[-2]) * 3)
    np.testing.assert_array_equal(x @ np.ones(COLUMNS, "u1"), row_sums.astype("u1"))
    del x
    mk.empty_cache()
