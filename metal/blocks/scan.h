// Running totals along one axis, with the four work splits that fold.h describes.
//
// When the axis is cut into chunks, earlier launches have folded each chunk and scanned those
// results. `carries` holds them, laid out so that a job's offset finds the chunk before its own.
#pragma once

#include "lanes.h"
#include "totals.h"

template <typename Op>
inline typename Op::Acc carry_into(device const typename Op::Acc* carries, constant Sweep& sweep,
                                   Job job, uint column) {
  if (job.first_chunk) return Op::identity();
  return carries[job.at.of[kSecond] + long(column) * sweep.across.stride[kSecond]];
}

/// Reads up to N elements, `stride` apart. The identity stands in for those from `count` on.
template <typename Op, uint N>
inline void read_items(thread typename Op::Acc* items, device const typename Op::In* first,
                       long stride, uint count, bool is_pack, Settings settings) {
  using In = typename Op::In;
  if (is_pack) {
    const Pack<In, N> pack = load_pack<N>(first);
    MK_UNROLL
    for (uint j = 0; j < N; ++j) items[j] = Op::lift(pack.item[j], pack.item[j], 0, settings);
    return;
  }
  MK_UNROLL
  for (uint j = 0; j < N; ++j) {
    items[j] = Op::identity();
    if (j < count) items[j] = Op::lift(first[long(j) * stride], In(), 0, settings);
  }
}

template <typename Op, uint N>
inline void write_items(device typename Op::Running* first, thread const typename Op::Acc* items,
                        long stride, uint count, bool is_pack) {
  Pack<typename Op::Running, N> pack;
  MK_UNROLL
  for (uint j = 0; j < N; ++j) pack.item[j] = Op::running(items[j]);
  if (is_pack) return store_pack<N>(first, pack);
  MK_UNROLL
  for (uint j = 0; j < N; ++j) {
    if (j < count) first[long(j) * stride] = pack.item[j];
  }
}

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
    Acc items[N];
    read_items<Op, N>(items, input + job.at.of[kFirst] + long(i) * in_stride, in_stride, left,
                      in_packs && left >= N, settings);
    MK_UNROLL
    for (uint j = 1; j < N; ++j) items[j] = Op::combine(items[j - 1], items[j]);

    const Acc through_mine = Op::combine(carry, simd_scan<Op>(items[N - 1], lanes, simd_lane));
    const Acc previous = from_lane(through_mine, ushort(job.lane > 0 ? simd_lane - 1 : simd_lane));
    const Acc before = job.lane > 0 ? previous : carry;
    carry = from_lane(through_mine, ushort(simd_lane | (lanes - 1)));

    MK_UNROLL
    for (uint j = 0; j < N; ++j) items[j] = Op::combine(before, items[j]);
    write_items<Op, N>(output + job.at.of[kOutput] + long(i) * out_stride, items, out_stride, left,
                       out_packs && left >= N);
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

template <typename Op>
kernel void scan_columns(device const typename Op::In* input,
                         device const typename Op::Acc* carries,
                         device typename Op::Running* output, constant Sweep& sweep,
                         constant ulong& first_group, uint position [[thread_position_in_grid]],
                         uint group_size [[threads_per_threadgroup]]) {
  using Acc = typename Op::Acc;
  constexpr uint N = pack_length(sizeof(typename Op::Running));
  const Job job =
      own_columns<N>(sweep, block_job(sweep, thread_number(first_group, group_size, position)));
  if (job.columns == 0) return;
  const bool in_packs = columns_are_packs<N>(sweep, job, kFirst);
  const bool out_packs = columns_are_packs<N>(sweep, job, kOutput);
  const Settings settings = sweep.settings;

  Acc totals[N];
  MK_UNROLL
  for (uint j = 0; j < N; ++j) {
    totals[j] = carry_into<Op>(carries, sweep, job, metal::min(j, job.columns - 1));
  }
  // Reading a few rows before using any keeps that many loads in flight.
  constexpr uint kRows = 16 / N < 4 ? 16 / N : 4;
  MK_NO_UNROLL
  for (uint top = 0; top < job.count; top += kRows) {
    Acc items[kRows][N];
    MK_UNROLL
    for (uint row = 0; row < kRows; ++row) {
      const long i = metal::min(top + row, job.count - 1);
      read_items<Op, N>(items[row], input + job.at.of[kFirst] + i * sweep.along.stride[kFirst],
                        sweep.across.stride[kFirst], job.columns, in_packs, settings);
    }
    MK_UNROLL
    for (uint row = 0; row < kRows; ++row) {
      const long i = top + row;
      MK_UNROLL
      for (uint j = 0; j < N; ++j) totals[j] = Op::combine(totals[j], items[row][j]);
      if (i < job.count) {
        write_items<Op, N>(output + job.at.of[kOutput] + i * sweep.along.stride[kOutput], totals,
                           sweep.across.stride[kOutput], job.columns, out_packs);
      }
    }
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

#define MK_SCAN(op, Op, name, T)                                 \
  MK_KERNEL(op "_" name "_rows", scan_rows<Op<T>>)               \
  MK_KERNEL(op "_" name "_rows_serial", scan_rows_serial<Op<T>>) \
  MK_KERNEL(op "_" name "_columns", scan_columns<Op<T>>)         \
  MK_KERNEL(op "_" name "_columns_serial", scan_columns_serial<Op<T>>)
