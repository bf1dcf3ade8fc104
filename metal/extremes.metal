// min, max, argmin and argmax. Each element's bits become an unsigned key that is highest for the
// element wanted, so one kernel serves both directions and every type of a width. `flip` holds the
// sign bit for a signed type, inverted as a whole to find a minimum. A NaN beats everything.
#include "blocks/fold.h"
#include "blocks/results.h"

/// For a negative float, the bits below its sign; otherwise 0.
template <typename Bits>
inline Bits negative_mask(Bits bits, Settings settings) {
  const bool may_be_float = sizeof(Bits) == 2 || sizeof(Bits) == 4;
  const Bits mask = may_be_float && settings.infinity != 0 ? Bits(settings.magnitude) : Bits(0);
  return (bits >> (8 * sizeof(Bits) - 1)) != 0 ? mask : Bits(0);
}

/// With `MergeZeros`, -0 and +0 get the same key, and a key no longer tells which it was.
template <bool MergeZeros, typename Bits>
inline Bits key_of(Bits bits, Settings settings) {
  if (sizeof(Bits) != 2 && sizeof(Bits) != 4) return Bits(bits ^ Bits(settings.flip));
  const Bits negative = negative_mask(bits, settings);
  const Bits ordered = Bits(Bits(bits ^ negative) + (MergeZeros ? Bits(negative & 1) : Bits(0)));
  const Bits magnitude = settings.infinity != 0 ? Bits(settings.magnitude) : Bits(0);
  const Bits nan = Bits(bits & magnitude) > Bits(settings.infinity) ? Bits(~Bits(0)) : Bits(0);
  return Bits(Bits(ordered ^ Bits(settings.flip)) | nan);
}

template <typename Bits>
struct Extreme {
  using In = Bits;
  using Second = const Bits;
  using Acc = Bits;
  enum { paired = false };

  static Acc identity() { return 0; }
  static Acc lift(Bits a, Bits, uint, Settings settings) { return key_of<false>(a, settings); }
  static Acc combine(Acc a, Acc b) { return a > b ? a : b; }
  static void store(device uchar* output, long offset, Acc key, Positions, Settings settings) {
    const Bits ordered = Bits(key ^ Bits(settings.flip));
    store_as(output, offset, Bits(ordered ^ negative_mask(ordered, settings)));
  }
};

/// What one pass of argmin or argmax leaves for the next.
using Finalist = Candidate<ulong, ulong>;

/// The first of equal elements wins, as in NumPy.
template <typename C>
inline C better(C a, C b) {
  const bool second = b.key > a.key || (b.key == a.key && b.index < a.index);
  return C{second ? b.key : a.key, second ? b.index : a.index};
}

inline void store_finalist(device uchar* output, long offset, Finalist best, Settings settings) {
  if (settings.format == kFormatAccumulator) {
    store_as(output, offset, best);
  } else {
    store_as(output, offset, best.index);
  }
}

template <typename Bits>
struct ArgExtreme {
  using In = Bits;
  using Second = const Bits;
  using Acc = Candidate<Bits, uint>;
  enum { paired = false };

  static Acc identity() { return Acc{0, ~0u}; }
  static Acc lift(Bits a, Bits, uint i, Settings settings) {
    return Acc{key_of<true>(a, settings), i};
  }
  static Acc combine(Acc a, Acc b) { return better(a, b); }
  static void store(device uchar* output, long offset, Acc best, Positions positions,
                    Settings settings) {
    const ulong index = ulong(positions.first + long(best.index) * positions.stride);
    store_finalist(output, offset, Finalist{best.key, index}, settings);
  }
};

struct ArgFinal {
  using In = Finalist;
  using Second = const Finalist;
  using Acc = Finalist;
  enum { paired = false };

  static Acc identity() { return Acc{0, ~ulong(0)}; }
  static Acc lift(In a, In, uint, Settings) { return a; }
  static Acc combine(Acc a, Acc b) { return better(a, b); }
  static void store(device uchar* output, long offset, Acc best, Positions, Settings settings) {
    store_finalist(output, offset, best, settings);
  }
};

MK_FOR_UNSIGNED(MK_FOLD, "extreme", Extreme)
MK_FOR_UNSIGNED(MK_FOLD, "arg", ArgExtreme)
MK_FOLD_AS("arg_final", ArgFinal)
