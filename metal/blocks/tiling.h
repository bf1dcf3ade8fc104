// From a thread's number to its place in the arrays.
#pragma once

#include "types.h"

template <uint K>
struct OffsetsOf {
  long of[K];
};

/// `at`, moved `steps` along an axis.
template <uint K>
inline OffsetsOf<K> moved(OffsetsOf<K> at, constant AxisOf<K>& axis, long steps) {
  MK_UNROLL
  for (uint k = 0; k < K; ++k) at.of[k] += steps * axis.stride[k];
  return at;
}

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
template <uint K>
inline ulong advance(thread OffsetsOf<K>& at, thread ulong& index, constant AxisOf<K>& axis) {
  const ulong coordinate = take_coordinate(index, axis.extent);
  at = moved(at, axis, long(coordinate));
  return coordinate;
}

template <uint K>
inline void advance_through(thread OffsetsOf<K>& at, ulong index, constant LayoutOf<K>& layout) {
  MK_NO_UNROLL
  for (uint axis = 0; index != 0; ++axis) advance(at, index, layout.axes[axis]);
}

template <uint K>
inline OffsetsOf<K> origin_of(constant LayoutOf<K>& layout) {
  OffsetsOf<K> origin;
  MK_UNROLL
  for (uint k = 0; k < K; ++k) origin.of[k] = layout.origin[k];
  return origin;
}

/// How much of a `size`-long piece lies inside an axis, when `piece` others come before it.
inline uint piece_size(ulong extent, ulong piece, uint size) {
  const ulong left = extent - piece * size;
  return left < size ? uint(left) : size;
}

/// A thread's view of its tile.
template <uint K>
struct TileOf {
  OffsetsOf<K> at;  ///< Of the tile's first element.
  uint count;       ///< Elements along the chunk. Like `columns`, 0 for a thread with no tile.
  uint columns;     ///< Elements across the block.
  uint lane;
  uint column_lane;
  bool exists;
  bool first_chunk;
};

using Offsets = OffsetsOf<kOperands>;
using Tiling = TilingOf<kOperands>;
using Tile = TileOf<kOperands>;

template <bool HasColumns, uint K>
inline TileOf<K> locate_tile(constant TilingOf<K>& tiling, ulong thread_number) {
  const uint column_lanes_log2 = HasColumns ? tiling.size.column_lanes_log2 : 0;
  ulong index = thread_number >> (tiling.size.lanes_log2 + column_lanes_log2);
  TileOf<K> tile = {origin_of(tiling.rest), 0, 0, 0, 0, index < tiling.size.tiles, true};
  tile.column_lane = uint(thread_number) & ((1u << column_lanes_log2) - 1);
  tile.lane = (uint(thread_number) >> column_lanes_log2) & ((1u << tiling.size.lanes_log2) - 1);
  if (!tile.exists) return tile;
  if (HasColumns) {
    const ulong block = advance(tile.at, index, tiling.blocks);
    tile.columns = piece_size(tiling.across.extent, block, tiling.size.block_width);
  }
  const ulong chunk = advance(tile.at, index, tiling.chunks);
  tile.count = piece_size(tiling.along.extent, chunk, tiling.size.chunk_length);
  tile.first_chunk = chunk == 0;
  advance_through(tile.at, index, tiling.rest);
  return tile;
}

/// Long work is split over several launches, each of which numbers its threads from 0.
inline ulong thread_number(ulong first_group, uint group_size, uint position) {
  return first_group * group_size + position;
}

template <uint K>
inline TileOf<K> row_tile(constant TilingOf<K>& tiling, ulong thread_number) {
  return locate_tile<false>(tiling, thread_number);
}

template <uint K>
inline TileOf<K> block_tile(constant TilingOf<K>& tiling, ulong thread_number) {
  return locate_tile<true>(tiling, thread_number);
}

/// Narrows a tile's block to the columns that this thread takes: N neighbours, or if `interleaved`,
/// one in each of N runs, so that neighbouring threads take neighbouring columns.
template <uint N, uint K>
inline TileOf<K> own_columns(constant TilingOf<K>& tiling, TileOf<K> tile,
                             bool interleaved = false) {
  const uint first = interleaved ? tile.column_lane : tile.column_lane * N;
  const uint gap_log2 = interleaved ? tiling.size.column_lanes_log2 : 0;
  tile.columns =
      first < tile.columns ? metal::min(((tile.columns - first - 1) >> gap_log2) + 1, N) : 0;
  tile.at = moved(tile.at, tiling.across, long(first));
  return tile;
}

/// Narrows a tile's chunk to this lane's part, a multiple of N long, so that lanes are in the order
/// of their elements. The result is a tile for one lane alone.
template <uint N, uint K>
inline TileOf<K> own_segment(constant TilingOf<K>& tiling, TileOf<K> tile) {
  const uint lanes = 1u << tiling.size.lanes_log2;
  const uint length = ((tile.count + lanes * N - 1) >> tiling.size.lanes_log2) / N * N;
  const uint first = metal::min(tile.lane * length, tile.count);
  tile.at = moved(tile.at, tiling.along, long(first));
  tile.count = metal::min(tile.count - first, length);
  tile.lane = 0;
  return tile;
}

/// Up to a pack of a tile's elements.
struct PackSpan {
  uint first;
  uint count;
};

/// A lane's packs of a chunk, each of which starts where one of `operand` does. The first may
/// therefore be short, like the last.
template <uint N>
struct LanePacks {
  int start, step, end;

  bool remain() const thread { return start < end; }
  PackSpan take() thread {
    const int first = metal::max(start, 0), last = metal::min(start + int(N), end);
    start += step;
    return PackSpan{uint(first), uint(last - first)};
  }
};

template <uint N, uint K>
inline LanePacks<N> lane_packs(constant TilingOf<K>& tiling, TileOf<K> tile, uint operand) {
  const uint skew = uint(tile.at.of[operand]) % N;
  return LanePacks<N>{int(tile.lane * N) - int(skew), int(N << tiling.size.lanes_log2),
                      int(tile.count)};
}

/// Whether, in every row, the tile's first column of an operand starts a pack.
template <uint N, uint K>
inline bool rows_start_packs(constant TilingOf<K>& tiling, TileOf<K> tile, uint operand) {
  return tiling.across.stride[operand] == 1 &&
         starts_pack<N>(tile.at.of[operand] | tiling.along.stride[operand]);
}
