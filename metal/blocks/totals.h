// Sum and product, as both the folds and the scans use them.
#pragma once

#include "line.h"
#include "results.h"

namespace mk {

/// Floats accumulate in 32 bits. Integers do in 64, and `flip` is their sign bit if they have one.
template <typename T, bool Multiplies>
struct Total {
  using In = T;
  using Second = const T;
  enum { paired = false, is_float = metal::is_same_v<Value<T>, float> };
  using Acc = metal::conditional_t<(is_float != 0), float, ulong>;
  /// What a scan stores.
  using Running = metal::conditional_t<(is_float != 0), T, ulong>;

  static float extend(float value, Settings) { return value; }
  template <typename V>
  static ulong extend(V value, Settings settings) {
    return sizeof(V) == 8 ? ulong(value) : ulong(V(value ^ V(settings.flip))) - settings.flip;
  }

  static Acc identity() { return Acc(Multiplies ? 1 : 0); }
  static Acc combine(Acc a, Acc b) { return Multiplies ? a * b : a + b; }
  static Acc lift(T a, T, uint, Settings settings) { return extend(widen(a), settings); }
  static void store(device uchar* output, long offset, Acc total, Positions, Settings settings) {
    store_result(output, offset, total, settings);
  }
};

template <typename T>
using Sum = Total<T, false>;
template <typename T>
using Prod = Total<T, true>;

}  // namespace mk
