// Matrix products by plain arithmetic: one result for each thread, or tiles of them.
#include "blocks/tile.h"

template <typename T>
kernel void matmul_naive(device const T* a, device const T* b, device T* output,
                         constant Product& product, constant ulong& first_group,
                         uint position [[thread_position_in_grid]],
                         uint group_size [[threads_per_threadgroup]]) {
  using Acc = Factor<T>;
  const ulong number = thread_number(first_group, group_size, position);
  if (number >= product.tiles) return;
  const TilePlace place = find_tile(product, number, 1, 1);
  Acc total = 0;
  MK_UNROLL_16
  for (long k = 0; k < long(product.k); ++k) {
    total += Acc(widen(a[place.at.of[kFirst] + k * product.a.depth])) *
             Acc(widen(b[place.at.of[kSecond] + k * product.b.depth]));
  }
  output[place.at.of[kOutput]] = narrow<T>(total);
}

/// A thread's results are 4 by 4 squares spread over its SIMD group's part of the tile, in which
/// lanes stand 4 down by 8 across. Lanes then read few, neighbouring values, without conflicts.
template <typename Tuning>
struct Share {
  enum { row_gap = 4 * 4, column_gap = 8 * 4 };
  uint first_row;
  uint first_column;

  uint row(uint i) const thread { return first_row + i / 4 * row_gap + i % 4; }
  uint column(uint j) const thread { return first_column + j / 4 * column_gap + j % 4; }
};

template <typename Tuning>
inline Share<Tuning> share_of(uint index) {
  constexpr uint across = Tuning::columns / (8 * Tuning::share_columns);
  const uint simd_group = index / kSimdWidth;
  const uint lane = index % kSimdWidth;
  return Share<Tuning>{simd_group / across * (4 * Tuning::share_rows) + lane / 8 * 4,
                       simd_group % across * (8 * Tuning::share_columns) + lane % 8 * 4};
}

template <uint N, uint Gap, typename Acc>
inline void read_share(thread Acc* values, threadgroup const Acc* first) {
  MK_UNROLL
  for (uint i = 0; i < N; i += 4) {
    const Pack<Acc, 4> pack =
        *reinterpret_cast<threadgroup const Pack<Acc, 4>*>(first + i / 4 * Gap);
    MK_UNROLL
    for (uint j = 0; j < 4; ++j) values[i + j] = pack.item[j];
  }
}

/// One depth of both factors, as far as a thread's share needs them.
template <typename Acc, typename Tuning>
struct Fragment {
  // Padding puts the four values that a thread transposes on other banks than its neighbours'.
  enum { a_pitch = Tuning::rows + 4, b_pitch = Tuning::columns + 4 };
  Acc x[Tuning::share_rows];
  Acc y[Tuning::share_columns];

  void read(threadgroup const Acc* a_slice, threadgroup const Acc* b_slice, Share<Tuning> share,
            uint k) thread {
    using Gaps = Share<Tuning>;
    read_share<Tuning::share_rows, Gaps::row_gap>(x, a_slice + k * a_pitch + share.first_row);
    read_share<Tuning::share_columns, Gaps::column_gap>(y,
                                                        b_slice + k * b_pitch + share.first_column);
  }

  void add_to(thread Acc* totals) const thread {
    MK_UNROLL
    for (uint i = 0; i < Tuning::share_rows; ++i) {
      MK_UNROLL
      for (uint n = 0; n < Tuning::share_columns; ++n) {
        // Back and forth, so that each product shares an operand's register with the one before.
        const uint j = i % 2 ? Tuning::share_columns - 1 - n : n;
        totals[i * Tuning::share_columns + j] += x[i] * y[j];
      }
    }
  }
};

/// Every load is made one step ahead of its use: the next slice from device memory while this one
/// is multiplied, and the next fragment from threadgroup memory likewise.
template <typename T, typename Tuning>
[[max_total_threads_per_threadgroup(Tuning::threads)]] kernel void matmul_tiled(
    device const T* a, device const T* b, device T* output, constant Product& product,
    constant ulong& first_group, uint group [[threadgroup_position_in_grid]],
    uint index [[thread_index_in_threadgroup]]) {
  using Acc = Factor<T>;
  using Step = Fragment<Acc, Tuning>;
  constexpr uint depth = Tuning::depth, columns = Tuning::share_columns;
  // Two of each, so that one barrier a slice is enough.
  threadgroup Pack<Acc, 4> a_slices[2][depth * Step::a_pitch / 4];
  threadgroup Pack<Acc, 4> b_slices[2][depth * Step::b_pitch / 4];

  const TilePlace place = find_tile(product, first_group + group, Tuning::rows, Tuning::columns);
  const Share<Tuning> share = share_of<Tuning>(index);
  Stager<T, Tuning::rows, depth, Tuning::threads> left;
  Stager<T, Tuning::columns, depth, Tuning::threads> right;
  left.start(a, place.at.of[kFirst], product.a, place.rows.size, index);
  right.start(b, place.at.of[kSecond], product.b, place.columns.size, index);
  left.fetch(piece_size(place.depth, 0, depth));
  right.fetch(piece_size(place.depth, 0, depth));

  Acc totals[Tuning::share_rows * columns] = {};
  Step held = {};  // The last of the slice before, which is multiplied after the barrier.
  uint side = 0;
  MK_NO_UNROLL
  for (long remaining = long(place.depth); remaining > 0; side ^= 1) {
    threadgroup Acc* a_slice = reinterpret_cast<threadgroup Acc*>(a_slices[side]);
    threadgroup Acc* b_slice = reinterpret_cast<threadgroup Acc*>(b_slices[side]);
    left.template stage<true, Step::a_pitch>(a_slice);
    right.template stage<true, Step::b_pitch>(b_slice);
    remaining -= depth;
    if (remaining > 0) {
      left.fetch(piece_size(remaining, 0, depth));
      right.fetch(piece_size(remaining, 0, depth));
    }
    metal::threadgroup_barrier(metal::mem_flags::mem_threadgroup);
    MK_UNROLL
    for (uint k = 0; k < depth; ++k) {
      Step next;
      next.read(a_slice, b_slice, share, k);
      held.add_to(totals);
      held = next;
    }
  }
  held.add_to(totals);
  MK_UNROLL
  for (uint i = 0; i < Tuning::share_rows * columns; i += 4) {
    store_in_tile<4>(output, product, place, share.row(i / columns), share.column(i % columns),
                     totals + i);
  }
}

#define MK_NAIVE(op, unused, name, T) MK_KERNEL(op "_" name, matmul_naive<T>)
#define MK_TILED(op, Tuning, name, T) MK_KERNEL(op "_" name, matmul_tiled<T, Tuning>)

MK_FOR_WRAPPING(MK_NAIVE, "matmul_naive", )
MK_FOR_FLOATS(MK_TILED, "matmul_small", SmallTile)
MK_TILED("matmul_small", SmallTile, "uint8", uchar)
MK_TILED("matmul_small", SmallTile, "uint16", ushort)
MK_TILED("matmul_small", SmallTile, "uint32", uint)
MK_TILED("matmul_small", SmallWideTile, "uint64", ulong)
MK_TILED("matmul_large", LargeTile, "float32", float)
