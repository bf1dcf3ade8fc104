// Moving a scan's elements and running totals, a few at a time.
#pragma once

#include "line.h"

template <typename Op>
inline typename Op::Acc carry_into(device const typename Op::Acc* carries, constant Sweep& sweep,
                                   Job job, uint column) {
  if (job.first_chunk) return Op::identity();
  return carries[job.at.of[kSecond] + long(column) * sweep.across.stride[kSecond]];
}

/// Reads `count` elements, `stride` apart. What stands in for the rest reaches no stored total.
template <uint N, typename T>
inline Pack<T, N> read_items(device const T* first, long stride, uint count, bool is_pack) {
  if (is_pack) return load_pack<N>(first);
  Pack<T, N> items = {};
  MK_UNROLL
  for (uint j = 0; j < N; ++j) {
    if (j < count) items.item[j] = first[long(j) * stride];
  }
  return items;
}

template <uint N, typename T>
inline void write_items(device T* first, Pack<T, N> items, long stride, uint count, bool is_pack) {
  if (is_pack) return store_pack<N>(first, items);
  MK_UNROLL
  for (uint j = 0; j < N; ++j) {
    if (j < count) first[long(j) * stride] = items.item[j];
  }
}

/// An op on N elements side by side.
template <typename Op, uint N>
struct SideBySide {
  using Acc = Pack<typename Op::Acc, N>;

  static Acc lift(Pack<typename Op::In, N> items, Settings settings) {
    Acc lifted;
    MK_UNROLL
    for (uint j = 0; j < N; ++j)
      lifted.item[j] = Op::lift(items.item[j], items.item[j], 0, settings);
    return lifted;
  }

  static Acc combine(Acc a, Acc b) {
    MK_UNROLL
    for (uint j = 0; j < N; ++j) b.item[j] = Op::combine(a.item[j], b.item[j]);
    return b;
  }

  static Pack<typename Op::Running, N> running(Acc totals) {
    Pack<typename Op::Running, N> results;
    MK_UNROLL
    for (uint j = 0; j < N; ++j) results.item[j] = Op::running(totals.item[j]);
    return results;
  }
};
