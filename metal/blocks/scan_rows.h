// Running totals along the axis that is nearest in memory.
#pragma once

#include "lanes.h"
#include "scan_items.h"

/// A job has at most one SIMD group, so nothing here needs a barrier.
template <typename Op>
kernel void scan_rows(device const typename Op::In* input, device const typename Op::Acc* carries,
                      device typename Op::Running* output, constant Sweep& sweep,
                      constant ulong& first_group, uint position [[thread_position_in_grid]],
                      uint group_size [[threads_per_threadgroup]],
                      uint simd_lane [[thread_index_in_simdgroup]]) {
  using Acc = typename Op::Acc;
  constexpr uint N = pack_length(sizeof(typename Op::Running));
  const Job job = row_job(sweep, thread_number(first_group, group_size, position));
  const uint lanes = 1u << sweep.lanes_log2;
  const long in_stride = sweep.along.stride[kFirst];
  const long out_stride = sweep.along.stride[kOutput];
  const bool in_packs = in_stride == 1 && starts_pack<N>(job.at.of[kFirst]);
  const bool out_packs = out_stride == 1 && starts_pack<N>(job.at.of[kOutput]);
  const Settings settings = sweep.settings;

  Acc carry = carry_into<Op>(carries, sweep, job, 0);
  // Every lane makes every pass, even past its own job's end, so that the shuffles stay whole.
  MK_NO_UNROLL
  for (uint start = 0; start < sweep.chunk_length; start += lanes * N) {
    const uint i = start + job.lane * N;
    const uint left = i < job.count ? job.count - i : 0;
    Pack<Acc, N> totals =
        SideBySide<Op, N>::lift(read_items<N>(input + job.at.of[kFirst] + long(i) * in_stride,
                                              in_stride, left, in_packs && left >= N),
                                settings);
    MK_UNROLL
    for (uint j = 1; j < N; ++j) totals.item[j] = Op::combine(totals.item[j - 1], totals.item[j]);

    const Acc through_mine =
        Op::combine(carry, simd_scan<Op>(totals.item[N - 1], lanes, 1, simd_lane));
    const Acc previous = from_lane(through_mine, ushort(job.lane > 0 ? simd_lane - 1 : simd_lane));
    const Acc before = job.lane > 0 ? previous : carry;
    carry = from_lane(through_mine, ushort(simd_lane | (lanes - 1)));

    MK_UNROLL
    for (uint j = 0; j < N; ++j) totals.item[j] = Op::combine(before, totals.item[j]);
    write_items<N>(output + job.at.of[kOutput] + long(i) * out_stride,
                   SideBySide<Op, N>::running(totals), out_stride, left, out_packs && left >= N);
  }
}

template <typename Op>
kernel void scan_rows_serial(device const typename Op::In* input,
                             device const typename Op::Acc* carries,
                             device typename Op::Running* output, constant Sweep& sweep,
                             constant ulong& first_group, uint position [[thread_position_in_grid]],
                             uint group_size [[threads_per_threadgroup]]) {
  using Acc = typename Op::Acc;
  using Out = typename Op::Running;
  // Scanning a few elements apart from the carry shortens the chain of dependent operations.
  constexpr uint N = 4;
  const Job job = row_job(sweep, thread_number(first_group, group_size, position));
  const Line<Op> line = line_of<Op>(input, input, sweep, job);
  device Out* out = output + job.at.of[kOutput];
  const long out_stride = sweep.along.stride[kOutput];

  Acc carry = carry_into<Op>(carries, sweep, job, 0);
  ulong i = 0;
  if (line.dense() && out_stride == 1) {
    MK_NO_UNROLL
    for (; i + N <= job.count; i += N) {
      Acc part = line.dense_at(i);
      out[i] = Op::running(Op::combine(carry, part));
      MK_UNROLL
      for (uint j = 1; j < N; ++j) {
        part = Op::combine(part, line.dense_at(i + j));
        out[i + j] = Op::running(Op::combine(carry, part));
      }
      carry = Op::combine(carry, part);
    }
  }
  MK_NO_UNROLL
  for (; i < job.count; ++i) {
    carry = Op::combine(carry, line.at(uint(i)));
    out[long(i) * out_stride] = Op::running(carry);
  }
}
