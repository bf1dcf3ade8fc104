// Reductions along one axis. There are four ways to split the work:
//
//   rows            the axis is the one nearest in memory; lanes take alternate packs of a chunk
//   columns         another axis is nearer; a thread keeps a pack of columns and walks down them
//   rows_serial     as rows, one thread for each chunk, in loops that a CPU vectorises
//   columns_serial  as columns, one thread for each wide block, likewise
//
// A long axis is cut into chunks, whose results a later launch folds again. So no threadgroup waits
// for another, and the order of the arithmetic depends only on the shape.
#pragma once

#include "lanes.h"
#include "line.h"
#include "run.h"

template <typename Op, typename Acc>
inline Acc combine_in_order(Acc earlier, Acc later) {
  return Op::combine(earlier, later);
}

/// Knowing the order saves comparing the indices.
template <typename Op, typename Key>
inline Candidate<Key, uint> combine_in_order(Candidate<Key, uint> earlier,
                                             Candidate<Key, uint> later) {
  const bool wins = later.key > earlier.key;
  return Candidate<Key, uint>{wins ? later.key : earlier.key, wins ? later.index : earlier.index};
}

/// Folds this lane's share of a chunk.
template <typename Op>
inline typename Op::Acc fold_lane(Line<Op> line, Job job, uint lanes) {
  using In = typename Op::In;
  using Acc = typename Op::Acc;
  constexpr uint N = pack_length(sizeof(In));
  Acc total = Op::identity();
  uint done = 0;
  if (line.dense() && (!Op::paired || starts_pack<N>(job.at.of[kFirst] ^ job.at.of[kSecond]))) {
    const uint head = metal::min(uint(-job.at.of[kFirst]) & (N - 1), job.count);
    const uint packs = (job.count - head) / N;
    MK_UNROLL_4
    for (uint pack = job.lane; pack < packs; pack += lanes) {
      const uint i = head + pack * N;
      const Pack<In, N> x = load_pack<N>(line.a + i);
      const Pack<In, N> y = Op::paired ? load_pack<N>(line.b + i) : x;
      Acc part = Op::lift(x.item[0], y.item[0], i, line.settings);
      MK_UNROLL
      for (uint j = 1; j < N; ++j) {
        part = combine_in_order<Op>(part, Op::lift(x.item[j], y.item[j], i + j, line.settings));
      }
      total = Op::combine(total, part);
    }
    total = line.fold(total, job.lane, head, lanes);
    done = head + packs * N;
  }
  return line.fold(total, done + job.lane, job.count, lanes);
}

template <typename Op>
kernel void fold_rows(device const typename Op::In* first, device typename Op::Second* second,
                      device uchar* output, constant Sweep& sweep, constant ulong& first_group,
                      uint position [[thread_position_in_grid]],
                      uint group_size [[threads_per_threadgroup]],
                      uint index [[thread_index_in_threadgroup]]) {
  using Acc = typename Op::Acc;
  threadgroup Acc partials[kMaxFoldGroup / kSimdWidth];
  const Job job = row_job(sweep, thread_number(first_group, group_size, position));
  const Line<Op> line = line_of<Op>(first, second, sweep, job);
  const uint lanes = 1u << sweep.lanes_log2;

  Acc mine = Op::identity();
  if (!answer_is_posted(second, line.settings)) mine = fold_lane(line, job, lanes);
  const Acc total = threadgroup_fold<Op>(mine, lanes, partials, index);
  if (!job.exists || job.lane != 0) return;
  post_answer(second, total, line.settings);
  store_column<Op>(output, sweep, job, 0, total, line.settings);
}

template <typename Op>
kernel void fold_rows_serial(device const typename Op::In* first,
                             device typename Op::Second* second, device uchar* output,
                             constant Sweep& sweep, constant ulong& first_group,
                             uint position [[thread_position_in_grid]],
                             uint group_size [[threads_per_threadgroup]]) {
  const Job job = row_job(sweep, thread_number(first_group, group_size, position));
  if (!job.exists) return;
  const Line<Op> line = line_of<Op>(first, second, sweep, job);

  typename Op::Acc total = Op::identity();
  if (!answer_is_posted(second, line.settings)) total = fold_run(line, job.count, total);
  post_answer(second, total, line.settings);
  store_column<Op>(output, sweep, job, 0, total, line.settings);
}

/// Folds this lane's share of the rows, for each of its N columns.
template <uint N, typename Op>
inline void fold_lane_columns(thread typename Op::Acc* totals, Line<Op> line, constant Sweep& sweep,
                              Job job) {
  using In = typename Op::In;
  const uint lanes = 1u << sweep.lanes_log2;
  const long a_across = sweep.across.stride[kFirst];
  const long b_across = sweep.across.stride[kSecond];
  if (columns_are_packs<N>(sweep, job, kFirst) && (!Op::paired || b_across == 0)) {
    MK_UNROLL_4
    for (uint i = job.lane; i < job.count; i += lanes) {
      const Pack<In, N> x = load_pack<N>(line.a + long(i) * line.a_stride);
      In y = x.item[0];
      if (Op::paired) y = line.b[long(i) * line.b_stride];
      MK_UNROLL
      for (uint j = 0; j < N; ++j) {
        totals[j] = Op::combine(totals[j], Op::lift(x.item[j], y, i, line.settings));
      }
    }
  } else if (job.columns > 0) {
    MK_NO_UNROLL
    for (uint i = job.lane; i < job.count; i += lanes) {
      MK_UNROLL
      for (uint j = 0; j < N; ++j) {
        // Repeating the last column, whose copies are dropped, keeps the loads free of branches.
        const long column = metal::min(j, job.columns - 1);
        totals[j] =
            Op::combine(totals[j], line.lift(long(i) * line.a_stride + column * a_across,
                                             long(i) * line.b_stride + column * b_across, i));
      }
    }
  }
}

template <typename Op>
kernel void fold_columns(device const typename Op::In* first, device typename Op::Second* second,
                         device uchar* output, constant Sweep& sweep, constant ulong& first_group,
                         uint position [[thread_position_in_grid]],
                         uint group_size [[threads_per_threadgroup]],
                         uint index [[thread_index_in_threadgroup]]) {
  using Acc = typename Op::Acc;
  constexpr uint N = pack_length(sizeof(typename Op::In));
  threadgroup Acc partials[N][kMaxFoldGroup];
  const Job block = block_job(sweep, thread_number(first_group, group_size, position));
  const Job job = own_columns<N>(sweep, block);
  const Line<Op> line = line_of<Op>(first, second, sweep, job);

  Acc totals[N];
  MK_UNROLL
  for (uint j = 0; j < N; ++j) totals[j] = Op::identity();
  fold_lane_columns<N>(totals, line, sweep, job);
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
  for (uint j = 0; j < job.columns; ++j) totals[j] = Op::identity();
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
          total = Op::combine(total, line.lift(i * line.a_stride + j, i * line.b_stride, uint(i)));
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
  MK_NO_UNROLL
  for (uint j = 0; j < job.columns; ++j) {
    store_column<Op>(output, sweep, job, j, totals[j], line.settings);
  }
}

#define MK_FOLD_AS(name, Op)                           \
  MK_KERNEL(name "_rows", fold_rows<Op>)               \
  MK_KERNEL(name "_rows_serial", fold_rows_serial<Op>) \
  MK_KERNEL(name "_columns", fold_columns<Op>)         \
  MK_KERNEL(name "_columns_serial", fold_columns_serial<Op>)
#define MK_FOLD(op, Op, name, T) MK_FOLD_AS(op "_" name, Op<T>)
