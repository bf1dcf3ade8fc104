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
  // Signed, because CPUs' vector units compare nothing else.
  using Signed = metal::make_signed_t<Bits>;
  constexpr Bits kSign = Bits(Bits(1) << (8 * sizeof(Bits) - 1));
  const bool is_float = settings.infinity != 0;
  const bool negative = Signed(bits) < Signed(is_float ? Bits(0) : kSign);
  const Bits ordered = negative ? Bits(kSign - bits - (MergeZeros ? 0 : 1)) : bits;
  const bool nan = Signed(bits & (is_float ? Bits(~kSign) : Bits(0))) > Signed(settings.infinity);
  return Bits(Bits(ordered ^ Bits(settings.flip)) | (nan ? Bits(~Bits(0)) : Bits(0)));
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

/// `key_of<true>` for the two 16-bit elements of a word at once. No sum carries out of its half.
inline uint keys_of_pair(uint pair, Settings settings) {
  constexpr uint kBoth = 0x10001u;
  const uint floats = settings.infinity != 0 ? kBoth : 0;
  const uint negative = (pair >> 15) & floats;
  const uint ordered = (pair ^ negative * 0x7fffu ^ kBoth * 0x8000u) + negative;
  const uint beyond =
      (pair & kBoth * 0x7fffu) + kBoth * ((0x7fffu - uint(settings.infinity)) & 0x7fffu);
  const uint nan = (beyond >> 15) & floats;
  return (ordered ^ kBoth * ((uint(settings.flip) ^ 0x8000u) & 0xffffu)) | nan * 0xffffu;
}

/// One at a time, 16-bit elements take a GPU longer to rank than to read. With its place below its
/// key, an element needs only one comparison, and the first of equals wins.
template <uint N>
struct PackFolder<ArgExtreme<ushort>, N> {
  static Candidate<ushort, uint> fold(Line<ArgExtreme<ushort>> line, uint i) {
    const Pack<uint, N / 2> x = load_pack<N / 2>(reinterpret_cast<device const uint*>(line.a + i));
    uint best = 0;
    MK_UNROLL
    for (uint j = 0; j < N; j += 2) {
      const uint keys = keys_of_pair(x.item[j / 2], line.settings);
      best = metal::max(best, (keys << 16) | (N - 1 - j));
      best = metal::max(best, (keys & 0xffff0000u) | (N - 2 - j));
    }
    return Candidate<ushort, uint>{ushort(best >> 16), i + (N - 1) - (best & (N - 1))};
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
