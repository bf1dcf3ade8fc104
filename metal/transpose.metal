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
    sector = 32 / sizeof(T),
    rows_at_once = kTransposeGroup / columns,
    columns_at_once = kTransposeGroup / rows,
    // Rows of an odd length, of whole words, so that a column's lie on different banks.
    pitch = columns + 1,
  };
  using Word = metal::conditional_t<sizeof(T) == 8, ulong, uint>;

  threadgroup Word* staged;  ///< At the tile's first row. A sector of rows lies before it.
  Tile tile;
  int index;

  /// Threads past the edge repeat it, which keeps the loads free of branches.
  template <int First, int Count>
  void stage(device const T* input, long stride) const thread {
    const int column = index % columns, first = First + index / columns;
    device const T* from = input + tile.at.of[kFirst] + metal::min(column, int(tile.columns) - 1);
    T held[Count / rows_at_once];
    MK_UNROLL
    for (int j = 0; j < Count / rows_at_once; ++j) {
      held[j] = from[metal::min(first + j * rows_at_once, int(tile.count) - 1) * stride];
    }
    MK_UNROLL
    for (int j = 0; j < Count / rows_at_once; ++j) {
      staged[(first + j * rows_at_once) * pitch + column] = held[j];
    }
  }

  /// Of each line, from the `First` place after its sector's start.
  template <bool Borrows, int First>
  void store(device T* output, long stride) const thread {
    const int least = Borrows && !tile.first_chunk ? -sector : 0;
    long line = tile.at.of[kOutput] + index / rows * stride;
    MK_UNROLL_4
    for (int j = 0; j < columns / columns_at_once; ++j, line += columns_at_once * stride) {
      const int column = index / rows + j * columns_at_once;
      const int row = First + index % rows - (Borrows ? int(line & (sector - 1)) : 0);
      if (column < int(tile.columns) && row >= least && row < int(tile.count)) {
        output[line + row] = T(staged[row * pitch + column]);
      }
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
  constexpr int kRows = Turn<T>::rows, kSector = Turn<T>::sector, kPitch = Turn<T>::pitch;
  threadgroup typename Turn<T>::Word staged[(kSector + kRows) * kPitch];
  const Tile tile = block_tile(tiling, thread_number(first_group + group, kTransposeGroup, index));
  const Turn<T> turn = {staged + kSector * kPitch, tile, int(index % kTransposeGroup)};
  const long from = tiling.along.stride[kFirst], to = tiling.across.stride[kOutput];
  const bool borrows = !starts_pack<kSector>(tile.at.of[kOutput] | to);

  turn.template stage<0, kRows>(input, from);
  if (borrows && !tile.first_chunk) turn.template stage<-kSector, kSector>(input, from);
  metal::threadgroup_barrier(metal::mem_flags::mem_threadgroup);
  if (!borrows) return turn.template store<false, 0>(output, to);
  turn.template store<true, 0>(output, to);
  if (is_last_chunk(tiling, first_group + group)) turn.template store<true, kRows>(output, to);
}

MK_FOR_WIDTHS(transpose_tile)
