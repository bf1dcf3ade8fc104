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

PLANTED(past_row) {
  threadgroup float unused, tile[9][8];
  tile[t / 8][t % 8 + wrong] = x[i];  // past_row
  y[i] = &tile[8][8] - &tile[0][0];
}

constant float kTable[] = {1, 2, 3, 4};

PLANTED(past_table) {
  y[i] = kTable[t % 4 * (wrong ? 100000000 : 1)];  // past_table
  {
    float other = 1, kTable[8] = {};
    y[i] += kTable[t % 8] + other;
  }
}

PLANTED(past_own_array) {
  float own[4] = {};
  own[t % (4 + wrong)] = 1;  // past_own_array
  y[i] = own[0];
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

PLANTED(read_among_atomics) {
  threadgroup int count;
  if (t == 0) count = 0;
  threadgroup_barrier(mem_flags::mem_threadgroup);
  atomic_fetch_add_explicit((threadgroup atomic_int*)&count, 1, memory_order_relaxed);
  if (!wrong) threadgroup_barrier(mem_flags::mem_threadgroup);
  if (t == 63) y[i] = count;  // read_among_atomics
}

PLANTED(write_among_atomics) {
  atomic_fetch_add_explicit((device atomic_float*)y, 1, memory_order_relaxed);
  if (i == 100) y[1 - wrong] = 0;  // write_among_atomics
}

PLANTED(atomics_after_reset) {
  const uint slot = wrong ? 0 : i / 64;
  if (wrong ? i == 0 : t == 0) y[slot] = 0;
  threadgroup_barrier(mem_flags::mem_device);
  device atomic_float* total = (device atomic_float*)y + slot;
  atomic_fetch_add_explicit(total, 1, memory_order_relaxed);  // atomics_after_reset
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

PLANTED(partly_unwritten) {
  alignas(16) threadgroup float tile[64];
  if (t < 64 - 2 * wrong) tile[t] = x[i];
  threadgroup_barrier(mem_flags::mem_threadgroup);
  const float4 v = ((threadgroup float4*)tile)[t / 4];  // partly_unwritten
  y[i] = add_lanes(v);
}

PLANTED(unwritten_after_dropped) {
  threadgroup float dropped[64], used[64];
  if (t < 2) dropped[t] = 1;
  if (t < 64 - wrong) used[t] = 1;
  threadgroup_barrier(mem_flags::mem_threadgroup);
  const float mine = dropped[t];
  y[i] = simd_sum(t < 2 ? mine : 0);
  y[i] += used[t];  // unwritten_after_dropped
}

PLANTED(stray_after_dropped) {
  threadgroup float dropped[64];
  if (t < 2) dropped[t] = 1;
  const float mine = dropped[t];
  const float total = simd_sum(t < 2 ? mine : 0);
  y[i + wrong] = total;  // stray_after_dropped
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

void wait_for_group() {
  threadgroup_barrier(mem_flags::mem_threadgroup);  // barrier_in_helper
}

PLANTED(barrier_in_helper) {
  if (wrong ? t < 32 : i < 64) {
    y[i] = 1;
    wait_for_group();
  } else {
    wait_for_group();
  }
}

PLANTED(barrier_before_last_return) {
  if (t < 32 || !wrong) threadgroup_barrier(mem_flags::mem_none);  // barrier_before_last_return
  y[i] = 1;
  return;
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
    for (uint j = 0; j < (wrong ? 50000 : 8); ++j) total += x[j % 8];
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

kernel void copy_padded(device float3* y, uint t [[thread_index_in_threadgroup]]) {
  threadgroup float3 tile[8];
  tile[t].x = tile[t].y = tile[t].z = t;
  y[t] = tile[t];
}

kernel void neighbours(device const float* left, device const float* right, device float* y,
                       uint i [[thread_position_in_grid]]) {
  y[i] = left[i] + right[i + 1];
}

constant bool kHasCopy [[function_constant(0)]];

kernel void optional(device float* y, device float* copy [[function_constant(kHasCopy)]],
                     uint i [[thread_position_in_grid]]) {
  copy[i] = y[i];  // optional
}
