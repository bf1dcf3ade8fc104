// Elementwise stages of generated kernels. Such a stage has `static void apply(operands, items)`.
#pragma once

#include "formula.h"

/// The GPU's way. Lanes take alternate packs, or if an operand has none, alternate elements.
template <typename Stage, typename Operands, uint K>
inline void map_row(Operands operands, constant TilingOf<K>& tiling, TileOf<K> tile) {
  constexpr uint N = Operands::pack, kRepeated = Operands::repeated;
  constexpr uint kMoving = (Stage::reads | Stage::writes) & ~kRepeated;
  const uint lanes = 1u << tiling.size.lanes_log2;
  const bool adjacent = are_adjacent(tiling.along, kMoving);
  uint i = tile.lane;
  if (adjacent && start_packs<N>(tile.at, kMoving)) {
    const uint whole = tile.count / N * N;
    MK_NO_UNROLL
    for (uint first = tile.lane * N; first < whole; first += N * lanes) {
      Stage::apply(operands,
                   Items<N, kAllPacked, K, kRepeated>{tile.at, &tiling.along, first, 1, N});
    }
    i += whole;
  } else if (adjacent && lanes >= kSimdWidth) {
    // A SIMD group takes a run. With a constant gap, an operand's items share one address.
    constexpr uint kRun = N * kSimdWidth;
    const uint whole = tile.count / kRun * kRun;
    MK_NO_UNROLL
    for (uint first = i / kSimdWidth * kRun + i % kSimdWidth; first < whole; first += N * lanes) {
      Stage::apply(operands,
                   Items<N, kAdjacent, K, kRepeated>{tile.at, &tiling.along, first, kSimdWidth, N});
    }
    i += whole;
  }
  MK_NO_UNROLL
  for (; i < tile.count; i += lanes) {
    Stage::apply(operands, Items<1, kAnyStrides, K, kRepeated>{tile.at, &tiling.along, i, 1, 1});
  }
}

template <typename Stage, Spacing How, typename Operands, uint K>
inline void map_range(Operands operands, constant AxisOf<K>& axis, OffsetsOf<K> at, long first,
                      long end) {
  MK_NO_UNROLL
  for (long i = first; i < end; ++i) {
    Stage::apply(operands, Items<1, How, K, Operands::repeated>{at, &axis, i, 1, 1});
  }
}

/// The CPU's way: a plain loop, which its compiler vectorises.
template <typename Stage, typename Operands, uint K>
inline void map_row_serial(Operands operands, constant TilingOf<K>& tiling, TileOf<K> tile) {
  if (are_adjacent(tiling.along, (Stage::reads | Stage::writes) & ~uint(Operands::repeated))) {
    map_range<Stage, kAdjacent>(operands, tiling.along, tile.at, 0, tile.count);
  } else {
    map_range<Stage, kAnyStrides>(operands, tiling.along, tile.at, 0, tile.count);
  }
}

/// For a transposed input. Neighbouring threads take neighbouring columns, so that together they
/// read whole sectors of it, while each moves packs of the other operands.
template <typename Stage, typename Operands, uint K>
inline void map_block(Operands operands, constant TilingOf<K>& tiling, TileOf<K> block) {
  constexpr uint N = Operands::pack;
  const TileOf<K> tile = own_columns<1>(tiling, block);
  if (tile.columns == 0) return;
  MK_NO_UNROLL
  for (LanePacks<N> packs = lane_packs<N>(tiling, tile, K - 1); packs.remain();) {
    const PackSpan own = packs.take();
    Stage::apply(operands, Items<N, kSomePacked, K, Operands::repeated>{tile.at, &tiling.along,
                                                                        own.first, 1, own.count});
  }
}

/// The same for one thread alone, in strips whose cache lines last from one column to the next.
template <typename Stage, typename Operands, uint K>
inline void map_block_serial(Operands operands, constant TilingOf<K>& tiling, TileOf<K> tile) {
  // Lines a power of two apart share one set of the cache, which may have only eight ways.
  constexpr uint kStrip = 8;
  MK_NO_UNROLL
  for (uint first = 0; first < tile.count; first += kStrip) {
    MK_NO_UNROLL
    for (long j = 0; j < tile.columns; ++j) {
      map_range<Stage, kAnyStrides>(operands, tiling.along, moved(tile.at, tiling.across, j), first,
                                    metal::min(first + kStrip, tile.count));
    }
  }
}

/// Runs a stage once for a row, to store what its folds gave.
template <typename Stage, typename Operands, uint K>
inline void map_once(Operands operands, constant TilingOf<K>& tiling, TileOf<K> tile) {
  if (tile.exists && tile.lane == 0)
    map_range<Stage, kAnyStrides>(operands, tiling.along, tile.at, 0, 1);
}
