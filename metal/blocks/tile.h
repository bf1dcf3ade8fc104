// What the matrix product kernels share: finding a tile, and staging slices of its factors.
#pragma once

#include "../product_tiles.h"
#include "tiling.h"

/// Where a tile lies along m or n. The last tile is moved back to end with the result, so that its
/// loads need no bounds checks, and it then skips what its neighbour stores.
struct Span {
  long first;
  uint skipped;
  uint size;  ///< Less than the tile's only if the whole result is.
};

inline Span span_of(ulong extent, ulong tile, uint size) {
  const uint own = piece_size(extent, tile, size);
  const uint skipped = tile > 0 ? size - own : 0;
  return Span{long(tile * size - skipped), skipped, own + skipped};
}

/// The part of a result that one threadgroup computes.
struct TilePlace {
  Offsets at;  ///< Of its first row of a, first column of b and first result.
  Span rows;
  Span columns;
  ulong depth;
};

/// `number` counts the parts of the depth, and then the results of the batch.
inline TilePlace place_tile(constant Product& product, ulong number, Span rows, Span columns) {
  const ulong part = take_coordinate(number, product.parts), skipped = part * product.part_depth;
  Offsets at = origin_of(product.batch);
  advance_through(at, number, product.batch);
  at.of[kFirst] += rows.first * product.a.edge + long(skipped) * product.a.depth;
  at.of[kSecond] += columns.first * product.b.edge + long(skipped) * product.b.depth;
  at.of[kOutput] += rows.first * product.out_row + columns.first * product.out_column +
                    long(part) * product.out_part;
  return TilePlace{at, rows, columns, metal::min(product.part_depth, product.k - skipped)};
}

inline TilePlace find_tile(constant Product& product, ulong number, uint height, uint width) {
  const Span columns = span_of(product.n, take_coordinate(number, product.tile_columns), width);
  const Span rows = span_of(product.m, take_coordinate(number, product.tile_rows), height);
  return place_tile(product, number, rows, columns);
}

inline bool owns(Span span, uint first, uint count) {
  return first >= span.skipped && first + count <= span.size;
}

/// Stores the N results of a row from `column` on, or those of them that belong to the tile.
template <uint N, typename T, typename Acc>
inline void store_results(device T* output, constant Product& product, TilePlace place, uint row,
                          uint column, thread const Acc* totals) {
  if (!owns(place.rows, row, 1)) return;
  const long offset =
      place.at.of[kOutput] + long(row) * product.out_row + long(column) * product.out_column;
  Pack<T, N> results;
  MK_UNROLL
  for (uint j = 0; j < N; ++j) results.item[j] = narrow<T>(totals[j]);
  if (product.out_column == 1 && starts_pack<N>(offset) && owns(place.columns, column, N)) {
    return store_pack<N>(output + offset, results);
  }
  MK_UNROLL
  for (uint j = 0; j < N; ++j) {
    if (owns(place.columns, column + j, 1))
      output[offset + j * product.out_column] = results.item[j];
  }
}

/// The same, but for the totals of a part of the depth, which stay floats.
template <uint N, typename T, typename Acc>
inline void store_in_tile(device T* output, constant Product& product, TilePlace place, uint row,
                          uint column, thread const Acc* totals) {
  if (metal::is_same_v<Acc, float> && sizeof(T) < sizeof(Acc) && product.parts > 1) {
    return store_results<N>(reinterpret_cast<device Acc*>(output), product, place, row, column,
                            totals);
  }
  store_results<N>(output, product, place, row, column, totals);
}

inline ushort bits_of(ushort element) { return element; }
inline ushort bits_of(half element) { return as_type<ushort>(element); }
inline ushort bits_of(Bfloat element) { return element.bits; }
inline ushort from_bits(ushort bits, ushort) { return bits; }
inline half from_bits(ushort bits, half) { return as_type<half>(bits); }
inline Bfloat from_bits(ushort bits, Bfloat) { return Bfloat{bits}; }

template <typename Staged, typename T>
inline Staged staged(T element, Staged) {
  return Staged(widen(element));
}
inline half staged(half element, half) { return element; }

/// Four elements on their way from device memory.
template <typename T, bool InPairs = (sizeof(T) == 2)>
struct Held {
  Pack<T, 4> pack;

  void load(device const T* first) thread { pack = load_pack<4>(first); }
  void set(Pack<T, 4> items) thread { pack = items; }
  T get(uint j) const thread { return pack.item[j]; }
};

/// 16-bit ones stay as they were loaded. Unpacking them at once would wait for the load.
template <typename T>
struct Held<T, true> {
  Pack<uint, 2> pack;

  void load(device const T* first) thread {
    pack = load_pack<2>(reinterpret_cast<device const uint*>(first));
  }
  void set(Pack<T, 4> items) thread {
    MK_UNROLL
    for (uint i = 0; i < 2; ++i) {
      pack.item[i] = uint(bits_of(items.item[2 * i])) | uint(bits_of(items.item[2 * i + 1])) << 16;
    }
  }
  T get(uint j) const thread { return from_bits(ushort(pack.item[j / 2] >> (j % 2 * 16)), T()); }
};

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
  bool whole;  ///< A pack's elements are adjacent, and the slice's edge is full.
  bool aligned;
  Held<T> held[packs];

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
    whole = item_stride == 1 && size == Edge;
    aligned = whole && starts_pack<4>(offset | other_stride);
    next = data + offset + long(edge) * strides.edge + long(depth) * strides.depth;
  }

  /// Reads the next slice, of which `depth_size` exists. Zeros stand in for what does not.
  void fetch(uint depth_size) thread {
    if (aligned && depth_size == Depth) {
      MK_UNROLL
      for (uint p = 0; p < packs; ++p) held[p].load(next + long(p) * pack_stride);
    } else if (whole && depth_size == Depth) {
      MK_UNROLL
      for (uint p = 0; p < packs; ++p) {
        device const T* first = next + long(p) * pack_stride;
        held[p].set(Pack<T, 4>{{first[0], first[1], first[2], first[3]}});
      }
    } else {
      MK_UNROLL
      for (uint p = 0; p < packs; ++p) {
        const int edge_left = int(edge_size) - int(edge_of(p));
        const int depth_left = int(depth_size) - int(depth_of(p));
        const int count =
            along_depth ? (edge_left > 0 ? depth_left : 0) : (depth_left > 0 ? edge_left : 0);
        Pack<T, 4> items;
        MK_UNROLL
        for (int j = 0; j < 4; ++j) {
          items.item[j] = narrow<T>(0);
          if (j < count) items.item[j] = next[long(p) * pack_stride + long(j) * item_stride];
        }
        held[p].set(items);
      }
    }
    next += slice_stride;
  }

  /// Writes the fetched slice in rows `Pitch` apart: one for each depth if `DepthMajor`, else one
  /// for each place on the edge.
  template <bool DepthMajor, uint Pitch, typename Staged>
  void stage(threadgroup Staged* slice) const thread {
    threadgroup Staged* first = slice + (DepthMajor ? depth * Pitch + edge : edge * Pitch + depth);
    constexpr uint kRowLength = DepthMajor ? Edge : Depth, kRows = DepthMajor ? Depth : Edge;
    if (along_depth == DepthMajor) {
      MK_UNROLL
      for (uint i = 0; i < 4 * packs; ++i) {
        first[i % 4 * Pitch + i / 4 * (4 * Threads / kRows)] =
            staged(held[i / 4].get(i % 4), Staged());
      }
      return;
    }
    MK_UNROLL
    for (uint p = 0; p < packs; ++p) {
      Pack<Staged, 4> values;
      MK_UNROLL
      for (uint j = 0; j < 4; ++j) values.item[j] = staged(held[p].get(j), Staged());
      *reinterpret_cast<threadgroup Pack<Staged, 4>*>(first + p * (4 * Threads / kRowLength) *
                                                                  Pitch) = values;
    }
  }
};
