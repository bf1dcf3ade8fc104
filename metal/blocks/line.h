// What every fold kernel needs of its op, and the elements of one job as that op sees them.
//
// An Op has types `In`, `Second` and `Acc`, a flag `paired`, and these static functions:
//   Acc identity()
//   Acc lift(In a, In b, uint i, Settings)   element i of the chunk; b is read only if `paired`
//   Acc combine(Acc, Acc)                    associative and commutative
//   void store(output, offset, Acc, Positions, Settings)
#pragma once

#include "job.h"

/// The flat index of a chunk's element i is `first + i * stride`.
struct Positions {
  long first;
  long stride;
};

template <typename Op>
struct Line {
  using In = typename Op::In;
  using Acc = typename Op::Acc;

  device const In* a;
  device const In* b;
  long a_stride;
  long b_stride;
  Settings settings;

  bool dense() const thread { return a_stride == 1 && (!Op::paired || b_stride == 1); }

  Acc lift(long a_offset, long b_offset, uint i) const thread {
    const In first = a[a_offset];
    In second = first;
    if (Op::paired) second = b[b_offset];
    return Op::lift(first, second, i, settings);
  }

  Acc at(uint i) const thread { return lift(long(i) * a_stride, long(i) * b_stride, i); }
  Acc dense_at(ulong i) const thread { return lift(long(i), long(i), uint(i)); }

  /// Folds elements `first`, `first + gap` and so on, below `end`, into `total`.
  Acc fold(Acc total, uint first, uint end, uint gap) const thread {
    MK_NO_UNROLL
    for (uint i = first; i < end; i += gap) total = Op::combine(total, at(i));
    return total;
  }
};

template <typename Op>
inline Line<Op> line_of(device const typename Op::In* first, device typename Op::Second* second,
                        constant Sweep& sweep, Job job) {
  using In = typename Op::In;
  device const In* b = reinterpret_cast<device const In*>(second);
  const Settings settings = sweep.settings;
  return Line<Op>{first + job.at.of[kFirst], b + (Op::paired ? job.at.of[kSecond] : 0),
                  sweep.along.stride[kFirst], sweep.along.stride[kSecond], settings};
}

/// Stores the result for one of a job's columns; a row is column 0.
template <typename Op>
inline void store_column(device uchar* output, constant Sweep& sweep, Job job, uint column,
                         typename Op::Acc total, Settings settings) {
  const Positions positions = {job.at.of[kSecond] + long(column) * sweep.across.stride[kSecond],
                               sweep.along.stride[kSecond]};
  const long offset = job.at.of[kOutput] + long(column) * sweep.across.stride[kOutput];
  Op::store(output, offset, total, positions, settings);
}

/// Stores the results for all of a job's columns.
template <typename Op>
inline void store_columns(device uchar* output, constant Sweep& sweep, Job job,
                          thread const typename Op::Acc* totals, Settings settings) {
  if (settings.format == kFormatFloat32 && sweep.across.stride[kOutput] == 1) {
    // With the format and the stride known, a CPU's compiler vectorises this. No op that stores
    // floats needs positions.
    settings.format = kFormatFloat32;
    MK_NO_UNROLL
    for (long j = 0; j < job.columns; ++j) {
      Op::store(output, job.at.of[kOutput] + j, totals[j], Positions{}, settings);
    }
    return;
  }
  MK_NO_UNROLL
  for (uint j = 0; j < job.columns; ++j)
    store_column<Op>(output, sweep, job, j, totals[j], settings);
}

// `any` and `all` get a notice board as their second buffer. A job that finds the answer posts the
// launch's ticket there, and jobs that start later skip their work. Other ops have no board.

template <typename T>
inline bool answer_is_posted(device const T*, Settings) {
  return false;
}

inline bool answer_is_posted(device metal::atomic_uint* board, Settings settings) {
  return settings.ticket != 0 &&
         metal::atomic_load_explicit(board, metal::memory_order_relaxed) == settings.ticket;
}

/// The same for a whole group. One thread asks, since loads of one address queue up on a GPU.
template <typename T>
inline bool answer_is_posted(device const T*, Settings, threadgroup bool&, uint) {
  return false;
}

inline bool answer_is_posted(device metal::atomic_uint* board, Settings settings,
                             threadgroup bool& shared, uint index) {
  if (index == 0) shared = answer_is_posted(board, settings);
  metal::threadgroup_barrier(metal::mem_flags::mem_threadgroup);
  return shared;
}

template <typename T, typename Acc>
inline void post_answer(device const T*, Acc, Settings) {}

template <typename Acc>
inline void post_answer(device metal::atomic_uint* board, Acc found, Settings settings) {
  if (settings.ticket != 0 && found != 0) {
    metal::atomic_store_explicit(board, settings.ticket, metal::memory_order_relaxed);
  }
}
