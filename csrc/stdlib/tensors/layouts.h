// Which thread holds which element of a cooperative tensor.
//
// A layout has kCapacity elements in each thread, and gives the row and column of each for the
// calling thread. Those past kRows or kColumns are padding.
#pragma once

#include "stdlib/metal/simdgroup_matrix.h"

namespace mk_impl {

constexpr int parts_of(int whole, int part) { return (whole + part - 1) / part; }

template <int Rows, int Columns>
struct OneThread {
  static constexpr int kRows = Rows, kColumns = Columns, kCapacity = Rows * Columns;

  static int row(int i) { return i / Columns; }
  static int column(int i) { return i % Columns; }
};

/// As on Apple's GPUs, which MLX's kernels count on. The matrix is cut into fragments of 16 x 16,
/// row by row. In each, a lane has four neighbours from one row, and four from the row 8 below.
template <int Rows, int Columns>
struct OneSimdgroup {
  static constexpr int kRows = Rows, kColumns = Columns;
  static constexpr int kDown = parts_of(Rows, 16), kAcross = parts_of(Columns, 16);
  static constexpr int kPaddedRows = kDown * 16, kPaddedColumns = kAcross * 16;
  static constexpr int kCapacity = kDown * kAcross * 8;

  static int row(int i) {
    return i / (kAcross * 8) * 16 + i / 4 % 2 * 8 + int(AppleLayout::row(target::lane()));
  }
  static int column(int i) {
    return i / 8 % kAcross * 16 + i % 4 + 4 * int(AppleLayout::pair(target::lane()));
  }
};

/// As NVIDIA's matrix instructions leave their results. SIMD groups stand `Stacked` high, and take
/// bands of 16 rows in turn, so that four of them make up the 64 rows of Hopper's instruction.
template <int Rows, int Columns, int Stacked, int SideBySide>
struct SeveralSimdgroups {
  static constexpr int kRows = Rows, kColumns = Columns, kThreads = 32 * Stacked * SideBySide;
  static constexpr int kStacked = Stacked;
  /// Fragments of 16 x 16 in each SIMD group.
  static constexpr int kDown = parts_of(Rows, 16 * Stacked);
  static constexpr int kAcross = parts_of(Columns, 16 * SideBySide);
  static constexpr int kPaddedRows = kDown * Stacked * 16;
  static constexpr int kPaddedColumns = kAcross * SideBySide * 16;
  static constexpr int kCapacity = kDown * kAcross * 8;

  static int top(int band) { return (band * Stacked + int(target::thread() / 32 % Stacked)) * 16; }
  static int left() { return int(target::thread() / 32 / Stacked % SideBySide) * kAcross * 16; }

  static int row(int i) { return top(i / (kAcross * 8)) + i / 2 % 2 * 8 + int(target::lane() / 4); }
  static int column(int i) {
    return left() + i / 4 % (2 * kAcross) * 8 + i % 2 + 2 * int(target::lane() % 4);
  }
};

/// Whether Hopper's instruction, which takes four SIMD groups, covers such a layout exactly.
constexpr bool suits_warpgroups(int rows, int columns, int stacked, int side_by_side) {
  return stacked % 4 == 0 && rows % (16 * stacked) == 0 && columns % (64 * side_by_side) == 0;
}

/// How many SIMD groups to stack: for the least padding, and then the fewest loads.
constexpr int best_stacking(int rows, int columns, int simdgroups, bool has_warpgroups) {
  int best = 1, least_cost = 0;
  for (int stacked = simdgroups; stacked > 0; --stacked) {
    if (simdgroups % stacked != 0) continue;
    const int side_by_side = simdgroups / stacked;
    if (has_warpgroups && suits_warpgroups(rows, columns, stacked, side_by_side)) return stacked;
    const int down = parts_of(rows, 16 * stacked), across = parts_of(columns, 16 * side_by_side);
    const int cost = 1024 * down * across + down + across;
    if (least_cost != 0 && cost >= least_cost) continue;
    best = stacked;
    least_cost = cost;
  }
  return best;
}

template <int Rows, int Columns, int Simdgroups, bool HasWarpgroups,
          int Stacked = best_stacking(Rows, Columns, Simdgroups, HasWarpgroups)>
using SharedAmong = SeveralSimdgroups<Rows, Columns, Stacked, Simdgroups / Stacked>;

/// One value for each row, or each column, of a matrix in `Source`. Every lane that has a part of
/// that line holds a copy.
template <typename Source, bool OfRows>
struct Lines {
  static constexpr int kRows = 1, kColumns = OfRows ? Source::kRows : Source::kColumns;
  static constexpr int kCapacity = OfRows ? 2 * Source::kDown : 4 * Source::kAcross;
  /// The bits in which the lanes that share a line differ.
  static constexpr unsigned kSharing = OfRows ? 0b01001 : 0b10110;

  /// The value that an element of the matrix counts toward.
  static constexpr int line_of(int element) {
    if (OfRows) return element / (Source::kAcross * 8) * 2 + element / 4 % 2;
    return element / 8 % Source::kAcross * 4 + element % 4;
  }

  static int row(int /*i*/) { return 0; }
  static int column(int i) {
    if (OfRows) return Source::row(i / 2 * Source::kAcross * 8 + i % 2 * 4);
    return Source::column(i / 4 * 8 + i % 4);
  }
};

/// Whether this thread is the one that stores its elements, of all that have copies.
template <typename Layout>
bool stores_its_copy(Layout /*layout*/) {
  return true;
}
template <typename Source, bool OfRows>
bool stores_its_copy(Lines<Source, OfRows> layout) {
  return (target::lane() & layout.kSharing) == 0;
}

/// Elements stay in registers only if every loop over them is unrolled.
#define MK_FOR_EACH_ELEMENT(i, Layout)                                                      \
  MK_UNROLL_BY(Layout::kCapacity <= mk_impl::target::kMostUnrolled ? Layout::kCapacity : 1) \
  for (int i = 0; (i) < Layout::kCapacity; ++(i))

}  // namespace mk_impl
