"""Runs some ops on the best device, checks them against NumPy and prints the times of both."""

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import metal_kernels as mk
import numpy as np
from numpy.typing import NDArray


def milliseconds(op: Callable[..., Any], operands: list[Any]) -> float:
    times = []
    for _ in range(7):
        start = time.perf_counter()
        op(*operands)
        mk.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e3


def compare(
    name: str, ours: Callable[..., Any], numpys: Callable[..., Any], *operands: NDArray[Any]
) -> bool:
    got = ours(*operands)
    if got.dtype.kind == "f":
        exact = numpys(*(x.astype("float64") for x in operands))
        tolerance = 1e-3 if got.dtype == "float16" else 1e-5
        right = np.allclose(got, exact, rtol=tolerance, atol=1e-7)
    else:
        right = np.array_equal(got, numpys(*operands))
    times = (
        milliseconds(numpys, list(operands)),
        milliseconds(ours, list(operands)),
        milliseconds(ours, [mk.asarray(x) for x in operands]),
    )
    print(f"{name:30}" + "".join(f"{t:14.3f}" for t in times), " ok" if right else " WRONG")
    return bool(right)


def main() -> int:
    rng = np.random.default_rng(0)
    x = rng.random(2**24, "float32")
    halves = rng.random((2, 2**20)).astype("float16")
    shorts = rng.integers(0, 2**16, (2, 2**20), "uint16")
    square = rng.random((2, 512, 512), "float32")

    device = mk.default_device()
    print(f"Running on {device}: {device.name}. Times are in milliseconds.\n")
    print(f"{'':30}{'NumPy':>14}{'ours, NumPy':>14}{'ours, Array':>14}")
    results = [
        compare("relu, 2^24 float32", mk.relu, lambda v: np.maximum(v, 0), x - 0.5),
        compare("sum, 2^24 float32", mk.sum, np.sum, x),
        compare("cumsum, 2^24 float32", mk.cumsum, np.cumsum, x),
        compare("multiply, 2^20 float16", mk.multiply, np.multiply, *halves),
        compare("multiply, 2^20 uint16", mk.multiply, np.multiply, *shorts),
        compare("dot, 2^20 uint16", mk.dot, np.dot, *shorts),
    ]
    for algorithm in ("naive", "tiled"):
        matmul = partial(mk.matmul, algorithm=algorithm)
        results.append(compare(f"{algorithm} matmul, 512 float32", matmul, np.matmul, *square))
    print('\n"ours, NumPy" has NumPy arrays in and out; "ours, Array" keeps data on the device.')
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
