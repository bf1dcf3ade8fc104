// All six comparisons: the launch says which outcomes count as true.
#include "blocks/map.h"

template <typename V>
inline uchar compare(V a, V b, uint outcomes) {
  // Choosing in the operands' own width lets a CPU narrow one vector to bytes, rather than three.
  using Flag = metal::conditional_t<(sizeof(V) == 1), uchar,
                                    metal::conditional_t<(sizeof(V) == 2), ushort, uint>>;
  Flag result = Flag((outcomes & kUnordered) != 0);
  result = a < b ? Flag((outcomes & kLess) != 0) : result;
  result = a > b ? Flag((outcomes & kGreater) != 0) : result;
  return uchar(a == b ? Flag((outcomes & kEqual) != 0) : result);
}

// No one type holds both sides of the next three, so they are compared exactly, in parts.

inline uchar compare(long a, ulong b, uint outcomes) {
  return a < 0 ? uchar((outcomes & kLess) != 0) : compare(ulong(a), b, outcomes);
}

inline uchar compare(ulong a, float b, uint outcomes) {
  // Rounding keeps the order, if not equality.
  if (float(a) != b) return compare(float(a), b, outcomes);
  return b >= 18446744073709551616.0f ? uchar((outcomes & kLess) != 0)
                                      : compare(a, ulong(b), outcomes);
}

inline uchar compare(long a, float b, uint outcomes) {
  if (float(a) != b) return compare(float(a), b, outcomes);
  return b >= 9223372036854775808.0f ? uchar((outcomes & kLess) != 0)
                                     : compare(a, long(b), outcomes);
}

struct Compare {
  template <typename A, typename B>
  static uchar apply(A a, B b, Settings settings) {
    return compare(a, b, settings.outcomes);
  }
};

#define MK_COMPARE(op, Op, name, T) MK_KERNEL(op "_" name, map<Op, true, Bool, T, T>)
MK_FOR_ALL(MK_COMPARE, "compare", Compare)
MK_KERNEL("compare_int64_uint64", map<Compare, true, Bool, long, ulong>)
MK_KERNEL("compare_int64_float32", map<Compare, true, Bool, long, float>)
MK_KERNEL("compare_uint64_float32", map<Compare, true, Bool, ulong, float>)
