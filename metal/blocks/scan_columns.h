// Running totals down columns, whose neighbours are nearer in memory.
#pragma once

#include "lanes.h"
#include "scan_items.h"

/// Returns all that comes before this lane's rows, whose total is `mine`, and moves `carry` past
/// the rows of every lane. `shared` has a place for each thread.
template <typename Op, typename Acc>
inline Acc pass_down_lanes(Acc mine, thread Acc& carry, threadgroup Acc* shared,
                           constant Sweep& sweep, uint index) {
  Acc before = carry;
  if (sweep.lanes_log2 == 0) {
    carry = Op::combine(carry, mine);
    return before;
  }
  // A run is the part of a job that lies in one SIMD group.
  const uint step = 1u << sweep.column_lanes_log2, threads = step << sweep.lanes_log2;
  const uint run = metal::min(threads, uint(kSimdWidth));
  mine = simd_scan<Op>(mine, run, step, index % kSimdWidth);
  metal::threadgroup_barrier(metal::mem_flags::mem_threadgroup);
  shared[index] = mine;
  metal::threadgroup_barrier(metal::mem_flags::mem_threadgroup);

  const uint leader = index & ~(threads - 1), own_run = index & ~(run - 1);
  MK_NO_UNROLL
  for (uint first = leader; first < leader + threads; first += run) {
    if (first == own_run) before = carry;
    carry = Op::combine(carry, shared[first + run - step + (index & (step - 1))]);
  }
  return index - own_run >= step ? Op::combine(before, shared[index - step]) : before;
}

/// A thread's columns of one operand.
template <uint N, typename T>
struct Strip {
  device T* first;
  long row_stride;
  long column_stride;
  uint rows;
  uint columns;

  /// Reads a batch from row `top` on. Repeating the last row keeps the loads free of branches.
  template <bool IsPack, typename Item>
  void read(thread Pack<Item, N>* batch, uint top) const thread {
    MK_UNROLL
    for (uint row = 0; row < kScanBatch; ++row) {
      const long offset = long(metal::min(top + row, rows - 1)) * row_stride;
      batch[row] = read_items<N>(first + offset, column_stride, columns, IsPack);
    }
  }

  template <bool IsPack>
  void write(thread const Pack<T, N>* batch, uint top) const thread {
    MK_UNROLL
    for (uint row = 0; row < kScanBatch; ++row) {
      if (top + row >= rows) return;
      write_items<N>(first + long(top + row) * row_stride, batch[row], column_stride, columns,
                     IsPack);
    }
  }
};

template <uint N, typename T>
inline Strip<N, T> strip_of(device T* data, constant Sweep& sweep, Job job, uint operand,
                            uint gap) {
  return Strip<N, T>{data + job.at.of[operand], sweep.along.stride[operand],
                     long(gap) * sweep.across.stride[operand], job.count, job.columns};
}

/// The lanes of a job take a batch of rows each, so a few thousand columns fill a GPU in one pass.
template <typename Op>
[[max_total_threads_per_threadgroup(kMaxFoldGroup)]] kernel void scan_columns(
    device const typename Op::In* input, device const typename Op::Acc* carries,
    device typename Op::Running* output, constant Sweep& sweep, constant ulong& first_group,
    uint position [[thread_position_in_grid]], uint group_size [[threads_per_threadgroup]],
    uint index [[thread_index_in_threadgroup]]) {
  constexpr uint N = pack_length(sizeof(typename Op::Acc));
  using RowOp = SideBySide<Op, N>;
  using Row = typename RowOp::Acc;
  threadgroup Row shared[kMaxFoldGroup];
  const Job block = block_job(sweep, thread_number(first_group, group_size, position));
  const bool aligned =
      rows_start_packs<N>(sweep, block, kFirst) && rows_start_packs<N>(sweep, block, kOutput);
  const Job job = own_columns<N>(sweep, block, !aligned);
  const uint gap = aligned ? 1 : 1u << sweep.column_lanes_log2;
  const bool is_pack = aligned && job.columns == N;
  const auto source = strip_of<N>(input, sweep, job, kFirst, gap);
  const auto target = strip_of<N>(output, sweep, job, kOutput, gap);
  const Settings settings = sweep.settings;

  Row carry;
  MK_UNROLL
  for (uint j = 0; j < N; ++j) {
    carry.item[j] = j < job.columns ? carry_into<Op>(carries, sweep, job, j * gap) : Op::identity();
  }
  // Every thread makes every pass, even past its own job's end, so that the barriers stay whole.
  MK_NO_UNROLL
  for (uint start = 0; start < sweep.chunk_length; start += uint(kScanBatch) << sweep.lanes_log2) {
    const uint top = start + job.lane * kScanBatch;
    Pack<typename Op::In, N> items[kScanBatch];
    is_pack ? source.template read<true>(items, top) : source.template read<false>(items, top);
    Row totals[kScanBatch];
    totals[0] = RowOp::lift(items[0], settings);
    MK_UNROLL
    for (uint row = 1; row < kScanBatch; ++row) {
      totals[row] = RowOp::combine(totals[row - 1], RowOp::lift(items[row], settings));
    }

    const Row before = pass_down_lanes<RowOp>(totals[kScanBatch - 1], carry, shared, sweep, index);
    Pack<typename Op::Running, N> results[kScanBatch];
    MK_UNROLL
    for (uint row = 0; row < kScanBatch; ++row) {
      results[row] = RowOp::running(RowOp::combine(before, totals[row]));
    }
    is_pack ? target.template write<true>(results, top)
            : target.template write<false>(results, top);
  }
}

template <typename Op>
kernel void scan_columns_serial(device const typename Op::In* input,
                                device const typename Op::Acc* carries,
                                device typename Op::Running* output, constant Sweep& sweep,
                                constant ulong& first_group,
                                uint position [[thread_position_in_grid]],
                                uint group_size [[threads_per_threadgroup]]) {
  using Acc = typename Op::Acc;
  using Out = typename Op::Running;
  constexpr uint N = kSerialColumnBytes / sizeof(Acc);
  const Job job = block_job(sweep, thread_number(first_group, group_size, position));
  const Line<Op> line = line_of<Op>(input, input, sweep, job);
  const long in_across = sweep.across.stride[kFirst];
  const long out_across = sweep.across.stride[kOutput];

  Acc totals[N];
  MK_NO_UNROLL
  for (uint j = 0; j < job.columns; ++j) totals[j] = carry_into<Op>(carries, sweep, job, j);
  MK_NO_UNROLL
  for (uint i = 0; i < job.count; ++i) {
    const long row = long(i) * line.a_stride;
    device Out* out = output + job.at.of[kOutput] + long(i) * sweep.along.stride[kOutput];
    if (in_across == 1 && out_across == 1) {
      MK_NO_UNROLL
      for (long j = 0; j < job.columns; ++j) {
        totals[j] = Op::combine(totals[j], line.lift(row + j, 0, i));
        out[j] = Op::running(totals[j]);
      }
    } else {
      MK_NO_UNROLL
      for (long j = 0; j < job.columns; ++j) {
        totals[j] = Op::combine(totals[j], line.lift(row + j * in_across, 0, i));
        out[j * out_across] = Op::running(totals[j]);
      }
    }
  }
}
