#include "rows.h"

/// x / sqrt(mean(x²) + epsilon) * weight, in one launch and with no temporary.
template <typename T>
kernel void rms_norm(device const T* x, device const T* weight, device T* out, constant uint& width,
                     constant float& epsilon, uint row [[threadgroup_position_in_grid]],
                     uint index [[thread_index_in_threadgroup]],
                     uint group_size [[threads_per_threadgroup]]) {
  threadgroup float partials[kMostSimdGroups];
  x += ulong(row) * width;
  out += ulong(row) * width;

  float squares = 0.0f;
  for (uint i = index; i < width; i += group_size) squares += float(x[i]) * float(x[i]);
  squares = fold_group<Sum>(squares, partials, index, group_size);

  const float scale = metal::rsqrt(squares / float(width) + epsilon);
  for (uint i = index; i < width; i += group_size) {
    out[i] = T(float(x[i]) * scale * float(weight[i]));
  }
}

template [[host_name("rms_norm_float32")]] kernel decltype(rms_norm<float>) rms_norm<float>;
template [[host_name("rms_norm_float16")]] kernel decltype(rms_norm<half>) rms_norm<half>;
template [[host_name("rms_norm_bfloat16")]] kernel decltype(rms_norm<bfloat>) rms_norm<bfloat>;
