// What both kernels share. Each gives a row to one threadgroup, made of whole SIMD groups.
#pragma once

#include <metal_stdlib>

constant constexpr uint kSimdWidth = 32;
constant constexpr uint kMostSimdGroups = 32;

struct Sum {
  static float identity() { return 0.0f; }
  static float across_lanes(float value) { return metal::simd_sum(value); }
};

struct Max {
  static float identity() { return -INFINITY; }
  static float across_lanes(float value) { return metal::simd_max(value); }
};

/// Folds one value from each thread, and gives all of them the result.
template <typename Op>
float fold_group(float mine, threadgroup float* partials, uint index, uint group_size) {
  const uint lane = index % kSimdWidth;
  const float partial = Op::across_lanes(mine);
  if (lane == 0) partials[index / kSimdWidth] = partial;
  metal::threadgroup_barrier(metal::mem_flags::mem_threadgroup);
  return Op::across_lanes(lane < group_size / kSimdWidth ? partials[lane] : Op::identity());
}
