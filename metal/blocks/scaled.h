// A float with an exponent of its own, for products. In a parallel order, one part of a product can
// overflow while another reaches zero, which would give NaN where NumPy's order gives a number.
#pragma once

#include "types.h"

/// `digits` times 2 to the `exponent`. Unless it is zero, subnormal or not finite, `digits` has a
/// magnitude from 1 to 2^32. The exponent is a whole number, held as a float so that it cannot
/// wrap.
struct Scaled {
  float digits;
  float exponent;
};

inline Scaled scaled(Scaled value) { return value; }

inline Scaled scaled(float value) {
  const uint bits = as_type<uint>(value);
  constexpr int kStep = 1 << 23;  // From one exponent to the next.
  const bool normal = ((bits + kStep) & 0x7f000000u) != 0;
  const int exponent = normal ? int(bits & 0x7f800000u) - 127 * kStep : 0;
  return Scaled{as_type<float>(bits - uint(exponent)), float(exponent) * (1.0f / kStep)};
}

inline Scaled times(Scaled a, Scaled b) {
  constexpr float kLimit = 4294967296.0f;
  const float digits = a.digits * b.digits;
  const bool large = metal::abs(digits) > kLimit;
  return Scaled{digits * (large ? 1.0f / kLimit : 1.0f),
                a.exponent + b.exponent + (large ? 32.0f : 0.0f)};
}

inline float power_of_two(int exponent) { return as_type<float>(uint(exponent + 127) << 23); }

inline float unscaled(Scaled value) {
  // Past these bounds every result is zero or infinite, and within them each half is a float.
  const float capped = value.exponent > 250.0f ? 250.0f : value.exponent;
  const int exponent = int(capped < -250.0f ? -250.0f : capped);
  return value.digits * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
}

template <typename T>
inline T narrow_scaled(Scaled value, T) {
  return narrow<T>(unscaled(value));
}

inline Scaled narrow_scaled(Scaled value, Scaled) { return value; }
