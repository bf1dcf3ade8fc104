// Slices of a product's factors in shared memory. Include the instructions before this.
#pragma once

#include "stdlib/tensors/factors.h"

namespace mk_impl::tensor_cores {

constexpr unsigned kRowBytes = 128, kPieceBytes = 16;
/// The swizzle repeats after eight rows, and starts at a multiple of that.
constexpr unsigned kSwizzleBytes = 8 * kRowBytes;

/// A slice is one row deep. It keeps the factor's order, with a row for each place on the edge, or
/// else for each depth in each panel of a row's width. The pieces of a row are swizzled, so that
/// those of eight rows lie on different banks.
template <typename X, int Edge>
struct Slice {
  using Element = typename X::Element;
  static constexpr int kDepth = kRowBytes / sizeof(Element);
  static constexpr int kRows = X::kAlongDepth ? Edge : parts_of(Edge, kDepth) * kDepth;
  static constexpr unsigned kBytes = kRows * kRowBytes;

  static unsigned offset(unsigned place, unsigned k) {
    return X::kAlongDepth ? offset_in_row(place, k)
                          : offset_in_row(place / kDepth * kDepth + k, place % kDepth);
  }

  /// What Hopper's instruction needs to know of the matrix that starts at this element.
  static unsigned long describe(unsigned slice, int place, int k) {
    constexpr unsigned long kPanelBytes = X::kAlongDepth ? 16 : kDepth * kRowBytes, kSwizzle128 = 1;
    const unsigned long start = (slice + offset(place, k)) % (1U << 18U);
    return start / 16 | kPanelBytes / 16 << 16U | kSwizzleBytes / 16UL << 32U | kSwizzle128 << 62U;
  }

  /// 16 places by two pieces' depth, as the first operand of a warp's instruction has them.
  static void load(unsigned (&words)[4], unsigned slice, int place, int k) {
    const unsigned lane = target::lane();
    if constexpr (sizeof(Element) == 4 && !X::kAlongDepth) {
      MK_UNROLL
      for (unsigned i = 0; i < 4; ++i) {
        words[i] =
            ptx::load_word(slice + offset(place + i % 2 * 8 + lane / 4, k + i / 2 * 4 + lane % 4));
      }
    } else {
      const unsigned row = lane % 8, matrix = lane / 8, piece = kPieceBytes / sizeof(Element);
      ptx::load_matrices<!X::kAlongDepth>(
          words, slice + offset(place + matrix % 2 * 8 + (X::kAlongDepth ? row : 0),
                                k + matrix / 2 * piece + (X::kAlongDepth ? 0 : row)));
    }
  }

  static unsigned offset_in_row(unsigned row, unsigned element) {
    return row * kRowBytes + (element * unsigned{sizeof(Element)} ^ row % 8 * kPieceBytes);
  }
};

/// One thread's part in copying a factor's slices. Zeros stand in for what does not exist.
template <typename X, int Edge, int Threads>
class Copier {
  using Shape = Slice<X, Edge>;
  using Element = typename X::Element;
  static constexpr int kDepth = Shape::kDepth, kRows = Shape::kRows;
  static constexpr int kPiece = kPieceBytes / sizeof(Element), kWord = 4 / sizeof(Element);
  static constexpr int kRowsAtOnce = Threads / 8, kWarps = Threads / 32;
  static constexpr int kHeight = X::kAlongDepth ? kRows : kDepth;  // Of a panel.
  /// Each of a thread's pieces is then at a known distance from its first, in both memories.
  static constexpr bool kIsRegular =
      kRowsAtOnce % 8 == 0 && (X::kAlongDepth || kDepth % kRowsAtOnce == 0);

 public:
  explicit Copier(const X& factor) : factor_(factor) {
    const unsigned row = target::thread() % Threads / 8, element = target::thread() % 8 * kPiece;
    const int place = int(X::kAlongDepth ? row : element), k = int(X::kAlongDepth ? element : row);
    next_ = factor.address(place, k);
    offset_ = Shape::offset_in_row(row, element);
    places_ = factor.edge - place;
    depths_ = factor.depth - k;
    const bool has_pieces = X::kAlongDepth || factor.edge % kPiece == 0;
    streamed_ = !kIsRegular || !has_pieces || !can_stream(kPieceBytes) ? 0
                : X::kAlongDepth && factor.depth % kPiece != 0         ? factor.depth & -kDepth
                                                                       : factor.depth;
  }

  /// Starts to copy the next slice, which begins at depth `first`.
  void fetch(unsigned slice, int first) {
    if (first < streamed_) {
      stream_pieces(slice + offset_, depths_ - first);
    } else if (can_stream(4)) {
      each_column<kWord>(slice, first, stream_words);
    } else {
      each_column<1>(slice, first, copy_elements);
    }
    next_ += X::kAlongDepth ? kDepth : kDepth * factor_.stride;
  }

 private:
  bool can_stream(unsigned bytes) const {
    const unsigned long bits = (unsigned long)factor_.data | factor_.stride * sizeof(Element);
    return bits % bytes == 0 && ptx::is_in_device_memory(factor_.data);
  }

  void stream_pieces(unsigned to, int depths) const {
    const unsigned long pitch = factor_.stride * sizeof(Element) * kRowsAtOnce;
    const char* line = (const char*)next_;
    MK_UNROLL
    for (int row = 0; row < kHeight; row += kRowsAtOnce, line += pitch) {
      if (row + kRowsAtOnce > kRows && row + offset_ / kRowBytes >= kRows) break;
      MK_UNROLL
      for (int panel = 0; panel < (X::kAlongDepth ? 1 : kRows); panel += kDepth) {
        const int place = X::kAlongDepth ? row : panel, k = X::kAlongDepth ? 0 : row;
        ptx::start_piece(to + (panel + row) * kRowBytes, line + panel * sizeof(Element),
                         place < places_ && k < depths);
      }
    }
  }

  /// What is not made of whole, aligned pieces, a warp copies a row at a time. So a thread has the
  /// same few elements of every kWarps-th row of a panel.
  struct Column {
    unsigned panel;
    int top, element;
    const Element* from;
    long pitch;
    int rows;   ///< How many exist, from the top on.
    int count;  ///< How many elements exist in each of those.

    bool has(int row) const { return (kHeight % kWarps == 0 ? row : top + row) < kHeight; }
    unsigned to(int row) const { return panel + Shape::offset_in_row(top + row, element); }
  };

  template <int Length, typename Copy>
  void each_column(unsigned slice, int first, Copy copy) const {
    // Otherwise what is worked out here would be kept in registers all through the product.
    const unsigned thread = ptx::opaque(target::thread()) % Threads;
    const X factor = {factor_.data, ptx::opaque(factor_.stride), factor_.edge, factor_.depth};
    const int top = int(thread / 32), start = int(thread % 32) * Length;
    MK_UNROLL_BY(1)
    for (int across = 0; across < (X::kAlongDepth ? kDepth : kRows); across += 32 * Length) {
      const int place = X::kAlongDepth ? top : start + across;
      const int k = first + (X::kAlongDepth ? start + across : top);
      const int places = factor.edge - place, depths = factor.depth - k;
      const int count = at_most(X::kAlongDepth ? depths : places, Length);
      const int rows = X::kAlongDepth ? places : depths;
      copy(Column{slice + across / kDepth * kDepth * kRowBytes, top, start + across % kDepth,
                  factor.address(place, k), factor.stride * kWarps, count > 0 ? rows : 0, count});
    }
  }

  static void stream_words(Column column) {
    MK_UNROLL_BY(1)
    for (int row = 0; column.has(row); row += kWarps, column.from += column.pitch) {
      const unsigned bytes = row < column.rows ? column.count * sizeof(Element) : 0;
      ptx::start_word(column.to(row), column.from, bytes);
    }
  }

  /// Loads a batch before it stores any, so that it waits for memory only once.
  static void copy_elements(Column column) {
    using Bits = Choose<kWord == 2, unsigned short, unsigned>;
    constexpr int kMost = kWord == 2 ? 16 : 1, kRounds = parts_of(kHeight, kWarps);
    constexpr int kBatch = kRounds < kMost ? kRounds : kMost;
    MK_UNROLL_BY(1)
    for (int first = 0; first < kHeight; first += kBatch * kWarps) {
      Bits batch[kBatch];
      MK_UNROLL
      for (int i = 0; i < kBatch; ++i, column.from += column.pitch) {
        const bool exists = column.has(first + i * kWarps) && first + i * kWarps < column.rows;
        batch[i] = exists ? bit_cast<Bits>(*column.from) : 0;
      }
      MK_UNROLL
      for (int i = 0; i < kBatch; ++i) {
        if (column.has(first + i * kWarps)) ptx::store(column.to(first + i * kWarps), batch[i]);
      }
    }
  }

  const X& factor_;
  const Element* next_;  ///< This thread's first piece of the next slice.
  unsigned offset_;      ///< Of that piece in the slice.
  int places_, depths_;  ///< How many exist, from that piece of the first slice on.
  int streamed_;         ///< Slices that begin before this depth are made of aligned pieces.
};

}  // namespace mk_impl::tensor_cores
