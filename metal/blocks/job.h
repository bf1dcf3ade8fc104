// From a thread's number to its place in the arrays.
#pragma once

#include "types.h"

struct Offsets {
  long of[kOperands];
};

/// Takes the fastest-varying coordinate off `index`.
inline ulong take_coordinate(thread ulong& index, ulong extent) {
  if (extent == 1) return 0;
  const ulong whole = index;
  if (whole < extent) {
    index = 0;
    return whole;
  }
  // GPUs emulate 64-bit division, at several times the cost.
  index = (whole >> 32) == 0 ? ulong(uint(whole) / uint(extent)) : whole / extent;
  return whole - index * extent;
}

/// Moves `at` along `axis` by the fastest-varying coordinate of `index`, and returns that.
inline ulong advance(thread Offsets& at, thread ulong& index, constant Axis& axis) {
  const ulong coordinate = take_coordinate(index, axis.extent);
  at.of[kFirst] += long(coordinate) * axis.stride[kFirst];
  at.of[kSecond] += long(coordinate) * axis.stride[kSecond];
  at.of[kOutput] += long(coordinate) * axis.stride[kOutput];
  return coordinate;
}

inline void advance(thread Offsets& at, ulong index, constant Layout& layout) {
  MK_NO_UNROLL
  for (uint axis = 0; index != 0; ++axis) advance(at, index, layout.axes[axis]);
}

inline Offsets origin_of(constant Layout& layout) {
  return Offsets{{layout.origin[kFirst], layout.origin[kSecond], layout.origin[kOutput]}};
}

/// How much of a `size`-long piece lies inside an axis, when `piece` others come before it.
inline uint piece_size(ulong extent, ulong piece, uint size) {
  const ulong left = extent - piece * size;
  return left < size ? uint(left) : size;
}

/// A thread's view of its job.
struct Job {
  Offsets at;    ///< Of the job's first element.
  uint count;    ///< Elements along the chunk. Like `columns`, 0 for a thread with no job.
  uint columns;  ///< Elements across the block.
  uint lane;
  uint column_lane;
  bool exists;
  bool first_chunk;
};

template <bool HasColumns>
inline Job find_job(constant Sweep& sweep, ulong thread_number) {
  const uint column_lanes_log2 = HasColumns ? sweep.column_lanes_log2 : 0;
  ulong index = thread_number >> (sweep.lanes_log2 + column_lanes_log2);
  Job job = {origin_of(sweep.rest), 0, 0, 0, 0, index < sweep.jobs, true};
  job.column_lane = uint(thread_number) & ((1u << column_lanes_log2) - 1);
  job.lane = (uint(thread_number) >> column_lanes_log2) & ((1u << sweep.lanes_log2) - 1);
  if (!job.exists) return job;
  if (HasColumns) {
    const ulong block = advance(job.at, index, sweep.blocks);
    job.columns = piece_size(sweep.across.extent, block, sweep.block_width);
  }
  const ulong chunk = advance(job.at, index, sweep.chunks);
  job.count = piece_size(sweep.along.extent, chunk, sweep.chunk_length);
  job.first_chunk = chunk == 0;
  advance(job.at, index, sweep.rest);
  return job;
}

/// A long job is split over several launches, each of which numbers its threads from 0.
inline ulong thread_number(ulong first_group, uint group_size, uint position) {
  return first_group * group_size + position;
}

inline Job row_job(constant Sweep& sweep, ulong thread_number) {
  return find_job<false>(sweep, thread_number);
}

inline Job block_job(constant Sweep& sweep, ulong thread_number) {
  return find_job<true>(sweep, thread_number);
}

/// Narrows a job's block to the columns that this thread takes: N neighbours, or if `interleaved`,
/// one in each of N runs, so that neighbouring threads take neighbouring columns.
template <uint N>
inline Job own_columns(constant Sweep& sweep, Job job, bool interleaved = false) {
  const uint first = interleaved ? job.column_lane : job.column_lane * N;
  const uint gap_log2 = interleaved ? sweep.column_lanes_log2 : 0;
  job.columns =
      first < job.columns ? metal::min(((job.columns - first - 1) >> gap_log2) + 1, N) : 0;
  job.at.of[kFirst] += long(first) * sweep.across.stride[kFirst];
  job.at.of[kSecond] += long(first) * sweep.across.stride[kSecond];
  job.at.of[kOutput] += long(first) * sweep.across.stride[kOutput];
  return job;
}

/// Whether, in every row, the job's first column of an operand starts a pack.
template <uint N>
inline bool rows_start_packs(constant Sweep& sweep, Job job, uint operand) {
  return sweep.across.stride[operand] == 1 &&
         starts_pack<N>(job.at.of[operand] | sweep.along.stride[operand]);
}
