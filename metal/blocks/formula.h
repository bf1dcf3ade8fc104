// How generated kernels reach their operands, of which there may be any number.
//
// Such a kernel has a struct of operands, and one or more stages. A stage is a struct with masks
// `reads` and `writes` of the operands that it uses, and functions that take the operands and an
// `Items`. They say only what is computed; the blocks say where, and call them.
#pragma once

#include "../ops/conversions.h"
#include "../ops/functions.h"
#include "tiling.h"

#define MK_ALWAYS_INLINE inline __attribute__((always_inline))

/// `value` as an array of T would hold it, so that a fused step rounds or wraps as it does alone.
template <typename T, typename V>
inline Wide<T> as(V value) {
  return load(convert<T>(value));
}

template <typename T, uint N>
inline Pack<T, N> load_whole(device const T* first, Pack<T, N>) {
  return load_pack<N>(first);
}

/// Not as floats, or a compiler would merge these loads with the narrow ones of another branch.
inline Pack<float, 4> load_whole(device const float* first, Pack<float, 4>) {
  const Pack<ulong, 2> pairs = load_pack<2>(reinterpret_cast<device const ulong*>(first));
  const auto low = as_type<metal::float2>(pairs.item[0]),
             high = as_type<metal::float2>(pairs.item[1]);
  return {{low.x, low.y, high.x, high.y}};
}

/// What is known of the operands' strides and alignment.
enum Spacing {
  kAnyStrides,
  kAdjacent,    ///< Strides are 1.
  kAllPacked,   ///< And the items start a pack.
  kSomePacked,  ///< Each operand is tested for that.
};

/// Up to N positions along one axis, in each of K operands. Bit k of `Repeated` is set if operand k
/// has a stride of 0 along it.
template <uint N, Spacing How, uint K, uint Repeated>
struct Items {
  enum : uint { size = N };

  OffsetsOf<K> origin;
  constant AxisOf<K>* axis;
  long first;
  uint gap;
  uint count;  ///< At least 1. Past it, reads repeat the last item and writes do nothing.

  long stride(uint k) const thread {
    if (((Repeated >> k) & 1) != 0) return 0;
    return How == kAdjacent || How == kAllPacked ? 1 : axis->stride[k];
  }

  bool is_pack(uint k) const thread {
    if (How != kSomePacked) return How == kAllPacked && stride(k) == 1;
    return count >= N && stride(k) == 1 && starts_pack<N>(origin.of[k] + first);
  }

  template <typename T>
  Pack<T, N> read(device const T* data, uint k) const thread {
    if (is_pack(k)) return load_whole(data + (origin.of[k] + first), Pack<T, N>{});
    device const T* start = data + origin.of[k] + first * stride(k);
    Pack<T, N> items;
    MK_UNROLL
    for (uint j = 0; j < N; ++j)
      items.item[j] = start[long(metal::min(j, count - 1) * gap) * stride(k)];
    return items;
  }

  template <typename T>
  void write(device T* data, uint k, Pack<T, N> items) const thread {
    if (is_pack(k)) return store_pack<N>(data + (origin.of[k] + first), items);
    device T* start = data + origin.of[k] + first * stride(k);
    MK_UNROLL
    for (uint j = 0; j < N; ++j) {
      if (j < count) start[long(j * gap) * stride(k)] = items.item[j];
    }
  }
};

/// Whether each operand in `mask` has a stride of 1.
template <uint K>
inline bool are_adjacent(constant AxisOf<K>& axis, uint mask) {
  bool adjacent = true;
  MK_UNROLL
  for (uint k = 0; k < K; ++k)
    adjacent = adjacent && (((mask >> k) & 1) == 0 || axis.stride[k] == 1);
  return adjacent;
}

/// Whether each operand in `mask` starts a pack `ahead` elements on.
template <uint N, uint K>
inline bool start_packs(OffsetsOf<K> at, uint mask, uint ahead = 0) {
  long bits = 0;
  MK_UNROLL
  for (uint k = 0; k < K; ++k) bits |= ((mask >> k) & 1) != 0 ? at.of[k] + ahead : 0;
  return starts_pack<N>(bits);
}

/// Whether, in every row, each operand in `mask` has a pack at the tile's first column.
template <uint N, uint K>
inline bool columns_are_packs(constant TilingOf<K>& tiling, OffsetsOf<K> at, uint mask) {
  return are_adjacent(tiling.across, mask) && start_packs<N>(at, mask) &&
         start_packs<N>(moved(at, tiling.along, 1), mask);
}
