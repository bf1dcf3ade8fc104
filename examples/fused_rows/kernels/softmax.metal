#include "rows.h"

/// exp(x) / sum(exp(x)), less the row's maximum first so that nothing overflows.
template <typename T>
kernel void softmax(device const T* x, device T* out, constant uint& width,
                    uint row [[threadgroup_position_in_grid]],
                    uint index [[thread_index_in_threadgroup]],
                    uint group_size [[threads_per_threadgroup]]) {
  // Two arrays, since one SIMD group may still read the first while another writes the second.
  threadgroup float maxima[kMostSimdGroups];
  threadgroup float sums[kMostSimdGroups];
  x += ulong(row) * width;
  out += ulong(row) * width;

  // max drops NaN, but the sum then spreads it over the row.
  float largest = Max::identity();
  for (uint i = index; i < width; i += group_size) largest = metal::max(largest, float(x[i]));
  largest = fold_group<Max>(largest, maxima, index, group_size);

  float sum = 0.0f;
  for (uint i = index; i < width; i += group_size) sum += metal::exp(float(x[i]) - largest);
  sum = fold_group<Sum>(sum, sums, index, group_size);

  for (uint i = index; i < width; i += group_size) {
    out[i] = T(metal::exp(float(x[i]) - largest) / sum);
  }
}

template [[host_name("softmax_float32")]] kernel decltype(softmax<float>) softmax<float>;
template [[host_name("softmax_float16")]] kernel decltype(softmax<half>) softmax<half>;
template [[host_name("softmax_bfloat16")]] kernel decltype(softmax<bfloat>) softmax<bfloat>;
