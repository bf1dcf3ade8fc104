// What the matrix product kernels share: finding a tile, and staging slices of its factors.
#pragma once

#include "../tunings.h"
#include "job.h"

namespace mk {

/// The part of a result that one threadgroup computes.
struct TilePlace {
  Offsets at;  ///< Of its first row of a, first column of b and first result.
  uint rows;   ///< Fewer than the tile's at the result's edge.
  uint columns;
};

inline TilePlace find_tile(constant Product& product, ulong number, uint rows, uint columns) {
  const ulong column = take_coordinate(number, product.tile_columns);
  const ulong row = take_coordinate(number, product.tile_rows);
  Offsets at = origin_of(product.batch);
  advance(at, number, product.batch);
  const long top = long(row * rows);
  const long left = long(column * columns);
  at.of[kFirst] += top * product.a.edge;
  at.of[kSecond] += left * product.b.edge;
  at.of[kOutput] += top * product.out_row + left * product.out_column;
  return TilePlace{at, piece_size(product.m, row, rows), piece_size(product.n, column, columns)};
}

template <typename T, typename Acc>
inline void store_in_tile(device T* output, constant Product& product, TilePlace place, uint row,
                          uint column, Acc total) {
  if (row >= place.rows || column >= place.columns) return;
  const long offset = long(row) * product.out_row + long(column) * product.out_column;
  output[place.at.of[kOutput] + offset] = narrow<T>(total);
}

/// Moves one factor into threadgroup memory, `Depth` products at a time, through registers, so that
/// the next slice can be on its way while this one is used. Threads read four neighbours along
/// whichever axis is nearer in memory, which is why a transposed factor needs no copy.
template <typename T, uint Edge, uint Depth, uint Threads>
struct Stager {
  enum { packs = Edge * Depth / (4 * Threads) };

  device const T* next;  ///< This thread's first element of the next slice.
  long item_stride;
  long pack_stride;
  long slice_stride;
  uint edge;  ///< Where `next` lies in the slice.
  uint depth;
  uint edge_size;  ///< How much of the slice's edge exists.
  bool along_depth;
  bool aligned;
  Pack<T, 4> held[packs];

  // A thread's later packs lie further along the axis that its four neighbours do not.
  uint edge_of(uint pack) const thread {
    return edge + (along_depth ? pack * (4 * Threads / Depth) : 0);
  }
  uint depth_of(uint pack) const thread {
    return depth + (along_depth ? 0 : pack * (4 * Threads / Edge));
  }

  void start(device const T* data, long offset, FactorStrides strides, uint size,
             uint index) thread {
    along_depth = metal::abs(strides.depth) <= metal::abs(strides.edge);
    edge = along_depth ? index * 4 / Depth : index * 4 % Edge;
    depth = along_depth ? index * 4 % Depth : index * 4 / Edge;
    edge_size = size;
    const long other_stride = along_depth ? strides.edge : strides.depth;
    item_stride = along_depth ? strides.depth : strides.edge;
    pack_stride = other_stride * long(along_depth ? 4 * Threads / Depth : 4 * Threads / Edge);
    slice_stride = strides.depth * long(Depth);
    aligned = item_stride == 1 && starts_pack<4>(offset | other_stride) && size == Edge;
    next = data + offset + long(edge) * strides.edge + long(depth) * strides.depth;
  }

  /// Reads the next slice, of which `depth_size` exists. Zeros stand in for what does not.
  void fetch(uint depth_size) thread {
    if (aligned && depth_size == Depth) {
      MK_UNROLL
      for (uint p = 0; p < packs; ++p) held[p] = load_pack<4>(next + long(p) * pack_stride);
    } else {
      MK_UNROLL
      for (uint p = 0; p < packs; ++p) {
        const int edge_left = int(edge_size) - int(edge_of(p));
        const int depth_left = int(depth_size) - int(depth_of(p));
        const int count =
            along_depth ? (edge_left > 0 ? depth_left : 0) : (depth_left > 0 ? edge_left : 0);
        MK_UNROLL
        for (int j = 0; j < 4; ++j) {
          held[p].item[j] = narrow<T>(0);
          if (j < count) held[p].item[j] = next[long(p) * pack_stride + long(j) * item_stride];
        }
      }
    }
    next += slice_stride;
  }

  /// Writes the fetched slice in rows `Pitch` apart: one for each depth if `DepthMajor`, else one
  /// for each place on the edge.
  template <bool DepthMajor, uint Pitch, typename Staged>
  void stage(threadgroup Staged* slice) const thread {
    MK_UNROLL
    for (uint p = 0; p < packs; ++p) {
      Pack<Staged, 4> values;
      MK_UNROLL
      for (uint j = 0; j < 4; ++j) values.item[j] = Staged(widen(held[p].item[j]));
      threadgroup Staged* first = slice + (DepthMajor ? depth_of(p) * Pitch + edge_of(p)
                                                      : edge_of(p) * Pitch + depth_of(p));
      if (along_depth == DepthMajor) {
        MK_UNROLL
        for (uint j = 0; j < 4; ++j) first[j * Pitch] = values.item[j];
      } else {
        *reinterpret_cast<threadgroup Pack<Staged, 4>*>(first) = values;
      }
    }
  }
};

}  // namespace mk
