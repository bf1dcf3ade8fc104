// A GPU's copy of a transposed array. The input has neighbours across a tile, and the output has
// them along it. The tile turns in threadgroup memory, so both go by rows.
//
// Memory is slow to write a part of a sector. So each line of the output starts on one, with rows
// that are borrowed from the tile before, and leaves as many to the next.
#include "blocks/tiling.h"

template <typename T>
struct Turn {
  enum : int {
    rows = transpose_rows(sizeof(T)),
    columns = kTransposeSide,
    // Narrower elements would lose more to borrowing than they gain.
    sector = sizeof(T) >= 4 ? 32 / sizeof(T) : 1,
    borrowed = sector > 1 ? sector : 0,
    rows_at_once = kTransposeGroup / columns,
    columns_at_once = kTransposeGroup / rows,
    // Rows of an odd length, of whole words, so that a column's lie on different banks.
    pitch = columns + 1,
  };
  using Word = metal::conditional_t<sizeof(T) == 8, ulong, uint>;

  threadgroup Word* staged;  ///< At the tile's first row. The borrowed ones lie before it.
  Tile tile;
  int index;
  int least;  ///< The first row that is used.

  bool has_row(int row) const thread { return uint(row - least) < tile.count - uint(least); }

  /// Threads past the last column repeat it.
  void stage(device const T* input, long stride) const thread {
    constexpr int kEach = (borrowed + rows) / rows_at_once;
    const int column = index % columns, first = index / columns - borrowed;
    long at = tile.at.of[kFirst] + metal::min(column, int(tile.columns) - 1) + first * stride;
    T held[kEach];
    MK_UNROLL
    for (int j = 0; j < kEach; ++j, at += rows_at_once * stride) {
      held[j] = has_row(first + j * rows_at_once) ? input[at] : T(0);
    }
    MK_UNROLL
    for (int j = 0; j < kEach; ++j) staged[(first + j * rows_at_once) * pitch + column] = held[j];
  }

  /// Of each line, from so many places after its sector's start.
  void store(device T* output, long stride, int first) const thread {
    long line = tile.at.of[kOutput] + index / rows * stride;
    MK_UNROLL_4
    for (int column = index / rows; column < int(tile.columns); column += columns_at_once) {
      const int row = first + index % rows - int(line & (sector - 1));
      if (has_row(row)) output[line + row] = T(staged[row * pitch + column]);
      line += columns_at_once * stride;
    }
  }
};

inline bool is_last_chunk(constant Tiling& tiling, ulong tile) {
  take_coordinate(tile, tiling.blocks.extent);
  return take_coordinate(tile, tiling.chunks.extent) + 1 == tiling.chunks.extent;
}

template <typename T>
[[max_total_threads_per_threadgroup(kTransposeGroup)]] kernel void transpose_tile(
    device const T* input, device const T*, device T* output, constant Tiling& tiling,
    constant ulong& first_group, uint group [[threadgroup_position_in_grid]],
    uint index [[thread_index_in_threadgroup]]) {
  constexpr int kRows = Turn<T>::rows, kBorrowed = Turn<T>::borrowed, kPitch = Turn<T>::pitch;
  threadgroup typename Turn<T>::Word staged[(kBorrowed + kRows) * kPitch];
  const Tile tile = block_tile(tiling, thread_number(first_group + group, kTransposeGroup, index));
  const long stride = tiling.across.stride[kOutput];
  const bool is_skewed = !starts_pack<Turn<T>::sector>(tile.at.of[kOutput] | stride);
  const Turn<T> turn = {staged + kBorrowed * kPitch, tile, int(index % kTransposeGroup),
                        is_skewed && !tile.first_chunk ? -kBorrowed : 0};

  turn.stage(input, tiling.along.stride[kFirst]);
  metal::threadgroup_barrier(metal::mem_flags::mem_threadgroup);
  turn.store(output, stride, 0);
  if (is_skewed && is_last_chunk(tiling, first_group + group)) turn.store(output, stride, kRows);
}

MK_FOR_WIDTHS(transpose_tile)
