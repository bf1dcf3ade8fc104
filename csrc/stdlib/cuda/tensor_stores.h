// Stores a product's results by way of shared memory. As the matrix instructions leave them, a
// warp's neighbouring elements lie in eight rows, and device memory wants them in one.
#pragma once

#include "stdlib/tensors/factors.h"

namespace mk_impl::tensor_cores {

/// The most that divides `whole`.
constexpr int divisor_up_to(int most, int whole) {
  return whole % most == 0 ? most : divisor_up_to(most - 1, whole);
}

/// 16 rows of one warp's results, and as many of its columns as fit in `RowBytes`.
template <typename Layout, typename T, int RowBytes>
class Band {
  static constexpr int kAcross = divisor_up_to(RowBytes / 16 / sizeof(T), Layout::kAcross);
  static constexpr int kColumns = 16 * kAcross;
  /// The padding puts the pairs that a warp writes at once on different banks.
  static constexpr int kPitch = kColumns + (sizeof(T) == 1 ? 16 : 8);
  static constexpr int kPiece = 16 / sizeof(T);

  using Pair = T __attribute__((ext_vector_type(2), may_alias));
  using Piece = unsigned __attribute__((ext_vector_type(4), may_alias));

 public:
  static constexpr unsigned kBytes = 16 * kPitch * sizeof(T);

  /// `bits_of` gives one of this thread's elements, by its number.
  template <typename BitsOf>
  [[gnu::always_inline]] static void store_all(BitsOf bits_of, const Destination<T>& to, T* band) {
    const unsigned lane = target::lane();
    T* const own = band + lane / 4 * kPitch + lane % 4 * 2;
    MK_UNROLL
    for (int first = 0; first < Layout::kCapacity; first += 8 * kAcross) {
      target::simdgroup_barrier();
      MK_UNROLL
      for (int i = 0; i < 8 * kAcross; i += 2) {
        *(Pair*)(own + i / 2 % 2 * 8 * kPitch + i / 4 * 8) =
            Pair{bits_of(first + i), bits_of(first + i + 1)};
      }
      target::simdgroup_barrier();
      const int top = Layout::top(first / 8 / Layout::kAcross);
      const int left = Layout::left() + first / 8 % Layout::kAcross * 16;
      store(band, {to.data + top * to.stride + left, to.stride, to.rows - top, to.columns - left});
    }
    target::simdgroup_barrier();
  }

 private:
  [[gnu::always_inline]] static void store(const T* band, const Destination<T>& to) {
    const bool is_aligned = ((unsigned long)to.data | to.stride * sizeof(T)) % sizeof(Piece) == 0;
    if (is_aligned && (to.columns >= kColumns || to.columns % kPiece == 0)) {
      return store_in<Piece, kColumns / kPiece>(band, to);
    }
    store_in<T, kColumns>(band, to);
  }

  template <typename Unit, unsigned UnitsInRow>
  [[gnu::always_inline]] static void store_in(const T* band, const Destination<T>& to) {
    MK_UNROLL_BY(sizeof(Unit) == 16 ? 4 : 2)
    for (unsigned first = 0; first < 16 * UnitsInRow; first += 32) {
      const unsigned i = first + target::lane();
      const int row = int(i / UnitsInRow), column = int(i % UnitsInRow * (kColumns / UnitsInRow));
      if (row >= 16 || row >= to.rows || column >= to.columns) continue;
      *(Unit*)(to.data + row * to.stride + column) = *(const Unit*)(band + row * kPitch + column);
    }
  }
};

}  // namespace mk_impl::tensor_cores
