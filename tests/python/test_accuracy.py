import metal_kernels as mk
import numpy as np
import pytest
from support.data import sample
from support.oracle import ROUNDING

SIZE = 3_000_017

DISTRIBUTIONS = {
    "normal": lambda rng: rng.standard_normal(SIZE),
    "uniform": lambda rng: rng.random(SIZE),
    "lognormal": lambda rng: rng.lognormal(0, 3, SIZE),
    "two values": lambda rng: rng.choice([0.1, 0.3], SIZE, p=[0.99, 0.01]),
}


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_large_sums_are_within_four_times_numpys_error(target, name):
    """Averaged over several arrays, since on any one NumPy can be right by luck."""
    rng = np.random.default_rng(0)
    ours = numpys = 0.0
    for _ in range(6):
        x = DISTRIBUTIONS[name](rng).astype("float32")
        exact = x.sum(dtype="float64")
        ours += abs(float(mk.sum(x, device=target)) - exact)
        numpys += abs(float(x.sum()) - exact)
    assert ours <= 4 * numpys


def test_a_long_running_sum_does_not_stall(target):
    x = np.random.default_rng(0).random(SIZE, "float32")
    exact = np.cumsum(x, dtype="float64")
    assert np.abs(mk.cumsum(x, device=target) / exact - 1).max() < 256 * ROUNDING


def test_the_same_input_gives_the_same_bits(device):
    x = mk.asarray(sample((700, 1500)), device=device)

    def results():
        totals = [op(x, axis) for op in (mk.sum, mk.cumsum) for axis in (None, 0, 1)]
        return [y.numpy().tobytes() for y in (*totals, x[:70] @ x[:90].T, mk.dot(x, x[0]))]

    first = results()
    for _ in range(5):
        assert results() == first
