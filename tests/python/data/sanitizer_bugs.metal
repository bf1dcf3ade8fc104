// Each kernel has a bug if `wrong` is 1, on the line that ends with its name, and none if it is 0.
#include <metal_stdlib>
using namespace metal;

#define PLANTED(name)                                                            \
  kernel void name(device const float* x, device float* y, constant uint& wrong, \
                   uint i [[thread_position_in_grid]], uint t [[thread_index_in_threadgroup]])

PLANTED(read_past_end) {
  y[i] = x[i + wrong];  // read_past_end
}

PLANTED(write_before_start) {
  y[int(i) - int(wrong)] = x[i];  // write_before_start
}

PLANTED(far_index) {
  y[i] = x[i - wrong];  // far_index
}

PLANTED(wild_pointer) {
  y[i] = x[i + (ulong(wrong) << 58)];  // wild_pointer
}

float add_lanes(float4 v) { return v.x + v.y + v.z + v.w; }

PLANTED(vector_to_helper) {
  y[i] = add_lanes(((device const float4*)x)[31 + wrong]);  // vector_to_helper
  threadgroup_barrier(mem_flags::mem_none);
}

PLANTED(atomic_past_end) {
  device atomic_float* total = (device atomic_float*)y + 127 + wrong;
  atomic_fetch_add_explicit(total, x[i], memory_order_relaxed);  // atomic_past_end
}

PLANTED(matrix_past_end) {
  simdgroup_float8x8 m;
  simdgroup_load(m, x + 64 + wrong);  // matrix_past_end
  if (i < 32) simdgroup_store(m, y);
}

PLANTED(past_tile) {
  alignas(16) threadgroup float tile[65];
  threadgroup float next[64];
  next[t] = 1;
  tile[t + 1 + wrong] = x[i];  // past_tile
  y[i] = tile[t + 1 + wrong] + next[t];
}

PLANTED(cast_away_const) {
  device float* target = wrong ? (device float*)x : y;
  target[i] = 1;  // cast_away_const
}

PLANTED(misaligned_vector) {
  const float4 packed = *(device const packed_float4*)(x + 1);
  const float4 v = *(device const float4*)(x + 4 + wrong);  // misaligned_vector
  y[i] = add_lanes(v + packed);
}

PLANTED(missing_barrier) {
  threadgroup float tile[64];
  tile[t] = x[i];  // the write
  if (!wrong) threadgroup_barrier(mem_flags::mem_threadgroup);
  y[i] = tile[63 - t];  // missing_barrier
}

PLANTED(missing_second_barrier) {
  threadgroup float tile[64];
  for (uint pass = 0; pass < 2; ++pass) {
    if (pass == 0 || t == 63) tile[63 - t] = x[i] + pass;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    if (t == 0) y[i] += tile[0];  // missing_second_barrier
    if (!wrong) threadgroup_barrier(mem_flags::mem_threadgroup);
  }
}

PLANTED(race_within_simd_group) {
  threadgroup float tile[64];
  tile[t] = x[i];
  if (!wrong) simdgroup_barrier(mem_flags::mem_threadgroup);
  y[i] = tile[t ^ 1];  // race_within_simd_group
}

PLANTED(shared_overwrite) {
  threadgroup uint flag;
  flag = 1 + t * wrong;  // shared_overwrite
  threadgroup_barrier(mem_flags::mem_threadgroup);
  y[i] = flag;
}

PLANTED(device_overwrite) {
  y[0] = 1 + i * wrong;  // device_overwrite
}

PLANTED(sum_without_atomics) {
  y[wrong ? min(i, 1u) : i] += x[i];  // sum_without_atomics
}

PLANTED(groups_overwrite) {
  const uint slot = wrong ? 0 : i / 64;
  if (t == 0) y[slot] = i;  // groups_overwrite
  threadgroup_barrier(mem_flags::mem_device);
  if (t == 1) y[slot] = i;
}

PLANTED(neighbouring_bytes) {
  ((device uchar*)y)[i >> wrong] = i;  // neighbouring_bytes
}

PLANTED(unwritten) {
  threadgroup float3 tile[64];
  if (t < 64 - wrong) tile[t] = float3(x[i]);
  threadgroup_barrier(mem_flags::mem_threadgroup);
  const float3 v = tile[63 - t];  // unwritten
  y[i] = v.x + v.y + v.z;
}

PLANTED(unwritten_but_dropped) {
  threadgroup float sums[32];
  if (t < 2) sums[t] = 1;
  threadgroup_barrier(mem_flags::mem_threadgroup);
  const float total = simd_prefix_inclusive_sum(sums[t % 32]);  // unwritten_but_dropped
  if (t < 2 + wrong) y[i] = total;
}

PLANTED(written_by_earlier_group) {
  threadgroup float flag;
  if (wrong ? i == 0 : t == 0) flag = 1;
  threadgroup_barrier(mem_flags::mem_threadgroup);
  y[i] = flag;  // written_by_earlier_group
}

PLANTED(barrier_in_branch) {
  if (t >= 40 && !wrong) return;
  if (t < 40) {
    threadgroup_barrier(mem_flags::mem_threadgroup);  // barrier_in_branch
  }
  y[i] = 1;
}

PLANTED(two_barriers) {
  if (wrong ? t < 32 : i < 64) {
    threadgroup_barrier(mem_flags::mem_threadgroup);  // two_barriers
  } else {
    threadgroup_barrier(mem_flags::mem_threadgroup);
  }
  y[i] = 1;
}

PLANTED(inactive_lane) {
  if (t % 32 < 16) {
    y[i] = simd_sum(x[i]);
    y[i] += simd_shuffle(x[i], 15 + wrong);  // inactive_lane
  }
}

PLANTED(endless) {
  float total = 0;
  for (uint k = 0; k < 4; k += 1 - wrong) {  // endless
    for (uint j = 0; j < 8; ++j) total += x[j];
  }
  y[i] = total;
}

PLANTED(endless_and_empty) {
  const bool stuck = wrong;
  while (stuck) {  // endless_and_empty
  }
  do {
    y[i] += 1;
  } while (y[i] < 2);
}

kernel void sized_by_call(device float* y, threadgroup float* scratch,
                          uint t [[thread_index_in_threadgroup]]) {
  scratch[t] = t;
  y[t] = scratch[t];
}

kernel void image(device float* y, uint2 at [[thread_position_in_grid]]) { y[at.y * 5 + at.x] = 1; }

struct Row {
  float values[32];
};

kernel void copy_structs(device const float* x, device float* y,
                         uint i [[thread_position_in_grid]]) {
  device const Row* rows = reinterpret_cast<device const Row*>(x);
  reinterpret_cast<device Row*>(y)[i] = rows[i];  // copy_structs
}
