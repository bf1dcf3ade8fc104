// count_nonzero, any and all. They test bits, so one kernel serves every type of a width.
#include "blocks/fold.h"
#include "blocks/results.h"

template <typename Bits>
struct Count {
  using In = Bits;
  using Second = const Bits;
  using Acc = uint;  // Enough for a chunk.
  enum { paired = false };

  static Acc identity() { return 0; }
  static Acc lift(Bits a, Bits, uint, Settings settings) {
    return Bits(a & Bits(settings.magnitude)) != 0 ? 1 : 0;
  }
  static Acc combine(Acc a, Acc b) { return a + b; }
  static void store(device uchar* output, long offset, Acc total, Positions, Settings settings) {
    store_result(output, offset, total, settings);
  }
};

/// Looks for an element that is true. With a `flip` of 1 it looks for a false one, and inverts its
/// answer, which is `all`.
template <typename Bits>
struct Search {
  using In = Bits;
  using Second = metal::atomic_uint;
  using Acc = Bits;
  enum { paired = false };

  static Acc identity() { return 0; }
  static Acc lift(Bits a, Bits, uint, Settings settings) {
    const Bits truth = Bits(a & Bits(settings.magnitude)) != 0 ? Bits(1) : Bits(0);
    return Bits(truth ^ Bits(settings.flip));
  }
  static Acc combine(Acc a, Acc b) { return Bits(a | b); }
  static void store(device uchar* output, long offset, Acc found, Positions, Settings settings) {
    store_result(output, offset, ulong(found) ^ settings.flip, settings);
  }
};

MK_FOR_UNSIGNED(MK_FOLD, "count", Count)
MK_FOR_UNSIGNED(MK_FOLD, "search", Search)
