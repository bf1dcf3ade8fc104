// The operands of a matrix product, as each target's implementation takes them.
#pragma once

#include "stdlib/tensors/layouts.h"

namespace mk_impl {

/// The part of a factor that exists. Its edge is the axis that survives: rows, or columns.
template <typename T, bool AlongDepth>
struct Factor {
  using Element = T;
  static constexpr bool kAlongDepth = AlongDepth;

  const T* data;
  long stride;  ///< Of the axis along which elements are not neighbours.
  int edge, depth;

  const T* address(long place, long k) const {
    return data + (AlongDepth ? place * stride + k : k * stride + place);
  }
};

/// The part of a result in memory that exists.
template <typename T>
struct Destination {
  T* data;
  long stride;
  int rows, columns;
};

inline int at_most(long extent, int limit) {
  return int(extent < 0 ? 0 : extent < limit ? extent : limit);
}

/// What products of these are added in.
template <typename A, typename B>
using Total =
    Choose<kIsInteger<typename A::Element> && kIsInteger<typename B::Element>, int, float>;

template <typename Sum, typename A>
[[gnu::always_inline]] inline Sum element_or_zero(const A& factor, int place, int k) {
  return place < factor.edge ? static_cast<Sum>(*factor.address(place, k)) : Sum(0);
}

/// Each thread adds to its own elements, straight from memory. This serves any types on any target.
template <typename Layout, typename A, typename B, typename Sum>
[[gnu::always_inline]] inline void multiply_plainly(const A& a, const B& b, Sum* totals) {
  MK_UNROLL_BY(1)
  for (int k = 0; k < a.depth; ++k) {
    MK_FOR_EACH_ELEMENT(i, Layout) {
      totals[i] += element_or_zero<Sum>(a, Layout::row(i), k) *
                   element_or_zero<Sum>(b, Layout::column(i), k);
    }
  }
}

/// The same into memory, whose elements the scope's threads take in turn.
template <int Threads, typename A, typename B, typename T>
[[gnu::always_inline]] inline void multiply_plainly(const A& a, const B& b, const Destination<T>& c,
                                                    bool accumulate) {
  using Sum = Total<A, B>;
  MK_UNROLL_BY(1)
  for (long i = target::thread() % Threads; i < long(c.rows) * c.columns; i += Threads) {
    const int row = int(i / c.columns), column = int(i % c.columns);
    T& result = c.data[row * c.stride + column];
    Sum total = accumulate ? static_cast<Sum>(result) : Sum(0);
    MK_UNROLL_BY(1)
    for (int k = 0; k < a.depth; ++k) {
      total += element_or_zero<Sum>(a, row, k) * element_or_zero<Sum>(b, column, k);
    }
    result = static_cast<T>(total);
  }
}

}  // namespace mk_impl
