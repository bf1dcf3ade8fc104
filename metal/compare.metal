// All six comparisons: the launch says which outcomes count as true.
#include "blocks/map.h"

namespace mk {

template <typename V>
inline uchar outcome(V a, V b) {
  const uchar ordered = (a < b ? uchar(kLess) : uchar(0)) | (a == b ? uchar(kEqual) : uchar(0)) |
                        (a > b ? uchar(kGreater) : uchar(0));
  return ordered != 0 ? ordered : uchar(kUnordered);
}

// No one type holds both sides of the next three, so they are compared exactly, in parts.

inline uchar outcome(long a, ulong b) { return a < 0 ? uchar(kLess) : outcome(ulong(a), b); }

inline uchar outcome(ulong a, float b) {
  if (float(a) != b) return outcome(float(a), b);  // Rounding keeps the order, if not equality.
  return b >= 18446744073709551616.0f ? uchar(kLess) : outcome(a, ulong(b));
}

inline uchar outcome(long a, float b) {
  if (float(a) != b) return outcome(float(a), b);
  return b >= 9223372036854775808.0f ? uchar(kLess) : outcome(a, long(b));
}

struct Compare {
  template <typename A, typename B>
  static uchar apply(A a, B b, Settings settings) {
    return (outcome(a, b) & uchar(settings.outcomes)) != 0 ? 1 : 0;
  }
};

#define MK_COMPARE(op, Op, name, T) MK_KERNEL(op "_" name, map<Op, true, Bool, T, T>)
MK_FOR_ALL(MK_COMPARE, "compare", Compare)
MK_KERNEL("compare_int64_uint64", map<Compare, true, Bool, long, ulong>)
MK_KERNEL("compare_int64_float32", map<Compare, true, Bool, long, float>)
MK_KERNEL("compare_uint64_float32", map<Compare, true, Bool, ulong, float>)

}  // namespace mk
