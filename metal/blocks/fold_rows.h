// Reductions along the axis that is nearest in memory.
#pragma once

#include "in_order.h"
#include "line.h"
#include "run.h"

/// Folds the N neighbours from element `i` on. An op may specialise this with a quicker way.
template <typename Op, uint N>
struct PackFolder {
  static typename Op::Acc fold(Line<Op> line, uint i) {
    const Pack<typename Op::In, N> x = load_pack<N>(line.a + i);
    const Pack<typename Op::In, N> y = Op::paired ? load_pack<N>(line.b + i) : x;
    typename Op::Acc part = Op::lift(x.item[0], y.item[0], i, line.settings);
    MK_UNROLL
    for (uint j = 1; j < N; ++j) {
      part = combine_in_order<Op>(part, Op::lift(x.item[j], y.item[j], i + j, line.settings));
    }
    return part;
  }
};

/// Folds this lane's share of the `packs` that start at element `head`, `Batch` at a time.
template <uint Batch, uint N, typename Op>
inline typename Op::Acc fold_packs(Line<Op> line, uint head, uint packs, uint lane, uint lanes) {
  typename Op::Acc total = Op::identity();
  MK_NO_UNROLL
  for (uint first = lane; first < packs; first += Batch * lanes) {
    MK_UNROLL
    for (uint b = 0; b < Batch; ++b) {
      // Repeating the last pack, whose copies are dropped, keeps the loads free of branches.
      const uint pack = first + b * lanes;
      const auto part = PackFolder<Op, N>::fold(line, head + metal::min(pack, packs - 1) * N);
      total = Op::combine(total, pack < packs ? part : Op::identity());
    }
  }
  return total;
}

/// Folds this lane's share of a chunk.
template <typename Op>
inline typename Op::Acc fold_lane(Line<Op> line, Job job, uint lanes) {
  constexpr uint N = pack_length(sizeof(typename Op::In));
  typename Op::Acc total = Op::identity();
  uint done = 0;
  if (line.dense() && (!Op::paired || starts_pack<N>(job.at.of[kFirst] ^ job.at.of[kSecond]))) {
    const uint head = metal::min(uint(-job.at.of[kFirst]) & (N - 1), job.count);
    const uint packs = (job.count - head) / N;
    total = packs > lanes * kFoldBatch / 2
                ? fold_packs<kFoldBatch, N>(line, head, packs, job.lane, lanes)
                : fold_packs<1, N>(line, head, packs, job.lane, lanes);
    total = line.fold(total, job.lane, head, lanes);
    done = head + packs * N;
  }
  return line.fold(total, done + job.lane, job.count, lanes);
}

template <typename Op>
[[max_total_threads_per_threadgroup(kMaxFoldGroup)]] kernel void fold_rows(
    device const typename Op::In* first, device typename Op::Second* second, device uchar* output,
    constant Sweep& sweep, constant ulong& first_group, uint position [[thread_position_in_grid]],
    uint group_size [[threads_per_threadgroup]], uint index [[thread_index_in_threadgroup]]) {
  using Acc = typename Op::Acc;
  threadgroup Acc partials[kMaxFoldGroup / kSimdWidth];
  threadgroup bool posted;
  const Job job = row_job(sweep, thread_number(first_group, group_size, position));
  const Line<Op> line = line_of<Op>(first, second, sweep, job);
  const uint lanes = 1u << sweep.lanes_log2;

  Acc mine = Op::identity();
  if (!answer_is_posted(second, line.settings, posted, index)) mine = fold_lane(line, job, lanes);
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
