// astype, and with it copying and filling. An integer result has the same bits whatever its sign.
#include "blocks/map.h"

// A float that no integer of the width holds is undefined in C++ and differs between processors.
// These give NaN 0 and the others the nearest end, so that every device agrees.

inline uint truncate32(float value) {
  const float in_range = value > 4294967040.0f ? 4294967040.0f : value;
  const bool high = in_range >= 2147483648.0f;
  const float low = high ? in_range - 4294967296.0f : in_range;
  const float bounded = low < -2147483648.0f ? -2147483648.0f : low;
  return uint(int(value != value ? 0.0f : bounded));
}

inline ulong truncate64(float value) {
  if (value >= 18446744073709551616.0f) return ~ulong(0);
  if (value >= 9223372036854775808.0f) return ulong(value);
  if (value < -9223372036854775808.0f) return ulong(1) << 63;
  return value != value ? 0 : ulong(long(value));
}

template <typename To>
struct ToInteger {
  template <typename V>
  static To apply(V value, V, Settings) {
    return To(value);
  }
  static To apply(float value, float, Settings) {
    return sizeof(To) == 8 ? To(truncate64(value)) : To(truncate32(value));
  }
};

struct ToFloat {
  template <typename V>
  static float apply(V value, V, Settings) {
    return float(value);
  }
};

struct ToBool {
  template <typename V>
  static uchar apply(V value, V, Settings) {
    return value != V(0) ? 1 : 0;
  }
};

#define MK_TO_INTEGER(to, To, name, T) \
  MK_KERNEL("cast_" name "_" to, map<ToInteger<To>, false, To, T, T>)
#define MK_TO_FLOAT(to, To, name, T) MK_KERNEL("cast_" name "_" to, map<ToFloat, false, To, T, T>)
#define MK_TO_BOOL(to, To, name, T) MK_KERNEL("cast_" name "_" to, map<ToBool, false, To, T, T>)

MK_FOR_WRAPPING(MK_TO_BOOL, "bool", Bool)

#define MK_ALL_TO_INTEGER(to, To) \
  MK_FOR_BOOL(MK_TO_INTEGER, to, To) MK_FOR_WRAPPING(MK_TO_INTEGER, to, To)
MK_ALL_TO_INTEGER("uint8", uchar)
MK_ALL_TO_INTEGER("uint16", ushort)
MK_ALL_TO_INTEGER("uint32", uint)
MK_ALL_TO_INTEGER("uint64", ulong)

// The source's sign matters only when an integer gets wider.
MK_TO_INTEGER("uint16", ushort, "int8", char)
MK_TO_INTEGER("uint32", uint, "int8", char)
MK_TO_INTEGER("uint32", uint, "int16", short)
MK_TO_INTEGER("uint64", ulong, "int8", char)
MK_TO_INTEGER("uint64", ulong, "int16", short)
MK_TO_INTEGER("uint64", ulong, "int32", int)

#define MK_INTEGERS_TO_FLOAT(to, To) \
  MK_FOR_BOOL(MK_TO_FLOAT, to, To)   \
  MK_FOR_SIGNED(MK_TO_FLOAT, to, To) MK_FOR_UNSIGNED(MK_TO_FLOAT, to, To)
MK_INTEGERS_TO_FLOAT("float16", half)
MK_INTEGERS_TO_FLOAT("bfloat16", Bfloat)
MK_INTEGERS_TO_FLOAT("float32", float)

// A copy within one type moves bits, with an integer's kernel.
MK_TO_FLOAT("float16", half, "bfloat16", Bfloat)
MK_TO_FLOAT("float16", half, "float32", float)
MK_TO_FLOAT("bfloat16", Bfloat, "float16", half)
MK_TO_FLOAT("bfloat16", Bfloat, "float32", float)
MK_TO_FLOAT("float32", float, "float16", half)
MK_TO_FLOAT("float32", float, "bfloat16", Bfloat)
