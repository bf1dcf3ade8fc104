"""Measures what the sanitizer's checks cost, against the same kernel on the CPU without them.

    python benchmarks/sanitizer.py

Checked launches use one core, so the unchecked run is timed on one thread and on all of them.
"""

import os
import statistics
import timeit
from collections.abc import Callable

import metal_kernels as mk
import numpy as np

SOURCE = """
#include <metal_stdlib>
using namespace metal;

kernel void saxpy(device const float* x, device float* y, constant float& a,
                  uint i [[thread_position_in_grid]]) {
  y[i] += a * x[i];
}

kernel void sums_of_32(device const float* x, device float* sums,
                       uint i [[thread_position_in_grid]]) {
  const float total = simd_sum(x[i]);
  if (i % 32 == 0) sums[i / 32] = total;
}

kernel void naive(device const float* a, device const float* b, device float* c, constant uint& n,
                  uint2 at [[thread_position_in_grid]]) {
  float total = 0;
  for (uint k = 0; k < n; ++k) total += a[at.y * n + k] * b[k * n + at.x];
  c[at.y * n + at.x] = total;
}

kernel void tiled(device const float* a, device const float* b, device float* c, constant uint& n,
                  uint2 at [[thread_position_in_grid]],
                  uint2 own [[thread_position_in_threadgroup]]) {
  threadgroup float left[16][16], right[16][16];
  float total = 0;
  for (uint start = 0; start < n; start += 16) {
    left[own.y][own.x] = a[at.y * n + start + own.x];
    right[own.y][own.x] = b[(start + own.y) * n + at.x];
    threadgroup_barrier(mem_flags::mem_threadgroup);
    for (uint k = 0; k < 16; ++k) total += left[own.y][k] * right[k][own.x];
    threadgroup_barrier(mem_flags::mem_threadgroup);
  }
  c[at.y * n + at.x] = total;
}
"""
SIDE = 256
RUNS = 9


def calls_on(library: mk.Library) -> dict[str, Callable[[], object]]:
    x, y = (mk.asarray(v, device="cpu") for v in np.random.default_rng(0).random((2, 2**22), "f4"))
    a, b, c = (mk.asarray(x[: SIDE * SIDE], copy=True) for _ in range(3))
    return {
        "saxpy, 2^22": lambda: library.saxpy(x, y, 0.5),
        "simd_sum, 2^18": lambda: library.sums_of_32(x, y, threads=2**18, group_size=256),
        "naive matmul, 256": lambda: library.naive(a, b, c, SIDE, threads=(SIDE, SIDE)),
        "tiled matmul, 256": lambda: library.tiled(
            a, b, c, SIDE, threads=(SIDE, SIDE), group_size=(16, 16)
        ),
    }


def milliseconds(call: Callable[[], object], threads: int) -> float:
    mk.set_num_threads(threads)
    call()
    return 1e3 * statistics.median(timeit.repeat(call, number=1, repeat=RUNS))


def main() -> None:
    plain, checked = (calls_on(mk.compile(SOURCE, sanitize=on)) for on in (False, True))
    for name, call in plain.items():
        slow = milliseconds(checked[name], 1)
        quick = {threads: milliseconds(call, threads) for threads in (1, os.cpu_count() or 1)}
        ratios = (f"{slow / ms:.0f}x the {ms:.1f} ms on {n} threads" for n, ms in quick.items())
        print(f"{name}: {slow:.0f} ms, or {' and '.join(ratios)}", flush=True)


if __name__ == "__main__":
    main()
