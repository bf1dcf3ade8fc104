// Reductions down columns, whose neighbours are nearer in memory.
#pragma once

#include "in_order.h"
#include "line.h"

/// Folds this lane's share of the rows, for each of its N columns. Repeating the last row and
/// column, whose copies are dropped, keeps the loads free of branches.
template <uint N, bool IsPack, typename Op>
inline void fold_lane_columns(thread typename Op::Acc* totals, Line<Op> line, constant Sweep& sweep,
                              Job job) {
  using In = typename Op::In;
  constexpr uint kRows = IsPack ? kFoldBatch : kFoldBatch / 2;
  const uint lanes = 1u << sweep.lanes_log2;
  MK_NO_UNROLL
  for (uint first = job.lane; first < job.count; first += kRows * lanes) {
    MK_UNROLL
    for (uint b = 0; b < kRows; ++b) {
      const uint row = first + b * lanes, i = metal::min(row, job.count - 1);
      device const In* a = line.a + long(i) * line.a_stride;
      Pack<In, N> x = {};
      if (IsPack) x = load_pack<N>(a);
      MK_UNROLL
      for (uint j = 0; j < N; ++j) {
        const long column = IsPack ? 0 : metal::min(j, job.columns - 1);
        if (!IsPack) x.item[j] = a[column * sweep.across.stride[kFirst]];
        In y = x.item[j];
        if (Op::paired) y = line.b[long(i) * line.b_stride + column * sweep.across.stride[kSecond]];
        const auto item = Op::lift(x.item[j], y, i, line.settings);
        totals[j] = Op::combine(totals[j], row < job.count ? item : Op::identity());
      }
    }
  }
}

template <typename Op>
[[max_total_threads_per_threadgroup(kMaxFoldGroup)]] kernel void fold_columns(
    device const typename Op::In* first, device typename Op::Second* second, device uchar* output,
    constant Sweep& sweep, constant ulong& first_group, uint position [[thread_position_in_grid]],
    uint group_size [[threads_per_threadgroup]], uint index [[thread_index_in_threadgroup]]) {
  using Acc = typename Op::Acc;
  constexpr uint N = pack_length(sizeof(typename Op::In));
  threadgroup Acc partials[N][kMaxFoldGroup];
  const Job block = block_job(sweep, thread_number(first_group, group_size, position));
  const Job job = own_columns<N>(sweep, block);
  const Line<Op> line = line_of<Op>(first, second, sweep, job);

  Acc totals[N];
  MK_UNROLL
  for (uint j = 0; j < N; ++j) totals[j] = Op::identity();
  if (job.columns == N && rows_start_packs<N>(sweep, job, kFirst) &&
      (!Op::paired || sweep.across.stride[kSecond] == 0)) {
    fold_lane_columns<N, true>(totals, line, sweep, job);
  } else if (job.columns > 0) {
    fold_lane_columns<N, false>(totals, line, sweep, job);
  }
  MK_UNROLL
  for (uint j = 0; j < N; ++j) partials[j][index] = totals[j];

  MK_NO_UNROLL
  for (uint gap = (1u << sweep.lanes_log2) / 2; gap > 0; gap /= 2) {
    metal::threadgroup_barrier(metal::mem_flags::mem_threadgroup);
    const uint partner = index + (gap << sweep.column_lanes_log2);
    if (job.lane < gap) {
      MK_UNROLL
      for (uint j = 0; j < N; ++j) {
        partials[j][index] = Op::combine(partials[j][index], partials[j][partner]);
      }
    }
  }
  metal::threadgroup_barrier(metal::mem_flags::mem_threadgroup);

  // Neighbouring threads store neighbouring columns, whichever threads folded them.
  const uint threads = 1u << (sweep.lanes_log2 + sweep.column_lanes_log2);
  const uint leader = index & ~(threads - 1);
  MK_NO_UNROLL
  for (uint j = index - leader; j < block.columns; j += threads) {
    store_column<Op>(output, sweep, block, j, partials[j % N][leader + j / N], line.settings);
  }
}

template <typename Op>
kernel void fold_columns_serial(device const typename Op::In* first,
                                device typename Op::Second* second, device uchar* output,
                                constant Sweep& sweep, constant ulong& first_group,
                                uint position [[thread_position_in_grid]],
                                uint group_size [[threads_per_threadgroup]]) {
  using Acc = typename Op::Acc;
  constexpr uint N = kSerialColumnBytes / sizeof(Acc);
  const Job job = block_job(sweep, thread_number(first_group, group_size, position));
  const Line<Op> line = line_of<Op>(first, second, sweep, job);
  const long a_across = sweep.across.stride[kFirst];
  const long b_across = sweep.across.stride[kSecond];

  Acc totals[N];
  MK_NO_UNROLL
  for (uint j = 0; j < job.columns; ++j) totals[j] = before_first(Op::identity());
  uint done = 0;
  if (a_across == 1 && (!Op::paired || b_across == 0)) {
    // Several rows at once keep several streams from memory going.
    constexpr uint kRows = 4;
    MK_NO_UNROLL
    for (; done + kRows <= job.count; done += kRows) {
      MK_NO_UNROLL
      for (long j = 0; j < job.columns; ++j) {
        Acc total = totals[j];
        MK_UNROLL
        for (uint row = 0; row < kRows; ++row) {
          const long i = long(done) + row;
          const Acc item = line.lift(i * line.a_stride + j, i * line.b_stride, uint(i));
          total = row + 1 < kRows ? combine_in_order<Op>(total, item) : Op::combine(total, item);
        }
        totals[j] = total;
      }
    }
  }
  MK_NO_UNROLL
  for (long i = done; i < job.count; ++i) {
    MK_NO_UNROLL
    for (long j = 0; j < job.columns; ++j) {
      totals[j] = Op::combine(totals[j], line.lift(i * line.a_stride + j * a_across,
                                                   i * line.b_stride + j * b_across, uint(i)));
    }
  }
  store_columns<Op>(output, sweep, job, totals, line.settings);
}
