"""Function constants in the forms that shader generators write, through the public API."""

import functools

import metal_kernels as mk
import numpy as np
import pytest

SOURCE = """
#include <metal_stdlib>
using namespace metal;
constant uint given [[function_constant(0)]];
constant uint N = is_function_constant_defined(given) ? given : 2;
constant uint3 shape [[maybe_unused]] = uint3(N, N + 1, 12 / N);
constant uint steps[] = {N, 2 * N};
namespace tuning { constant half3 gain [[function_constant(1)]]; }
namespace other { constant int gain = 100; }

template <int N> int hidden() { return N; }
struct Sized { int N; int get() const thread { return N; } };

kernel void plain(device float* out) {
  for (int N = 0; N < 1; ++N) out[N] = hidden<7>() + Sized{1}.get();
  out[1] = N;
  out[2] = shape.zy.x + steps[1];
  out[3] = tuning::gain.z + other::gain;
}
kernel void cooperative(device float* out, uint i [[thread_position_in_grid]]) {
  out[i] = simd_sum(N * tuning::gain.x);
}
"""


@functools.cache
def library() -> mk.Library:
    return mk.compile(SOURCE)


@pytest.mark.parametrize(("constants", "n"), [({}, 2), ({"given": 3}, 3), ({"given": 6}, 6)])
def test_derived_constants_follow_the_given_ones(device, constants, n):
    out = np.zeros(4, "float32")
    library().plain.specialize(gain=(1, 2, 3), **constants)(out, threads=1, device=device)
    assert out.tolist() == [8, n, 12 // n + 2 * n, 103]
    library().cooperative.specialize(gain=(5, 2, 3), **constants)(out, device=device)
    assert out.tolist() == [20 * n] * 4
