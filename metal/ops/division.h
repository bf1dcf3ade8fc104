// Quotients, remainders and powers, with NumPy's signs.
#pragma once

#include "../blocks/types.h"
#include "arithmetic.h"

namespace op {

inline float divide(float a, float b) { return a / b; }

template <typename V>
inline V reciprocal(V x) {
  return abs(x) == V(1) ? x : V(0);
}
inline float reciprocal(float x) { return 1.0f / x; }

template <typename V>
struct Division {
  V quotient;
  V remainder;
};

/// Divides the sizes, since `%` of a negative is undefined, as is the least integer over -1.
template <typename V>
inline Division<V> divide_down(V a, V b) {
  if (b == V(0)) return {V(0), V(0)};
  const auto top = wrapping(abs(a)), bottom = wrapping(abs(b));
  const V whole = V(top / bottom);
  const bool is_inexact = wrapping(whole) * bottom != top;
  const bool is_negative = (a < V(0)) != (b < V(0));
  const V quotient = is_negative ? subtract(negative(whole), V(is_inexact)) : whole;
  return {quotient, subtract(a, multiply(quotient, b))};
}

/// For a finite `b`, and a `ratio` that is at most one too high once it is rounded down.
inline Division<float> divide_down_nearby(float a, float b, float ratio) {
  const float guess = metal::floor(ratio), rest = metal::fma(-guess, b, a);
  const float quotient = rest != 0.0f && (rest < 0.0f) != (b < 0.0f) ? guess - 1.0f : guess;
  return {metal::copysign(quotient, ratio), metal::copysign(metal::fma(-quotient, b, a), b)};
}

/// Starts from the remainder, which is exact, since `a / b` can round up to a whole number.
inline Division<float> divide_down(float a, float b) {
  const float ratio = a / b;
  // A CPU would stop vectorising at the branch.
  if (!MK_ON_CPU && metal::fabs(ratio) < 1048576.0f && metal::isfinite(b)) {
    return divide_down_nearby(a, b, ratio);
  }
  const float rest = metal::precise::fmod(a, b);
  if (b == 0.0f) return {ratio, rest};
  const bool overshoots = rest != 0.0f && (rest < 0.0f) != (b < 0.0f);
  const float nearly_whole = (a - rest) / b - (overshoots ? 1.0f : 0.0f);
  const float below = metal::floor(nearly_whole);
  const float quotient = nearly_whole - below > 0.5f ? below + 1.0f : below;
  return {metal::copysign(quotient, ratio), overshoots ? rest + b : metal::copysign(rest, b)};
}

template <typename V>
inline V floor_divide(V a, V b) {
  return divide_down(a, b).quotient;
}

template <typename V>
inline V remainder(V a, V b) {
  return divide_down(a, b).remainder;
}

/// By squaring, which stays exact where a float would not.
template <typename V>
inline V pow(V a, V b) {
  V base = b < V(0) ? reciprocal(a) : a, power = V(1);
  for (auto bits = wrapping(abs(b)); bits != 0; bits >>= 1) {
    if ((bits & 1) != 0) power = multiply(power, base);
    base = square(base);
  }
  return power;
}

/// For a `b` of 0, 1, 2, 3 or 4. It has no branch, so a CPU vectorises it.
template <typename V>
inline V pow_small(V a, V b) {
  const V odd = b == V(1) || b == V(3) ? a : V(1), squared = square(a);
  return multiply(b >= V(2) ? squared : V(1), b == V(4) ? squared : odd);
}

inline float pow(float a, float b) {
  if (b >= 0.0f && b <= 4.0f && metal::trunc(b) == b) return pow_small(a, b);
  // Metal does not say what its own gives for a negative base.
  const float size = metal::precise::pow(metal::fabs(a), b);
  if (!MK_ON_CPU && a > 0.0f) return size;
  if (metal::trunc(b) != b) return a < 0.0f && a > -INFINITY ? NAN : size;
  const bool is_odd = metal::trunc(0.5f * b) != 0.5f * b;
  return is_odd ? metal::copysign(size, a) : size;
}

}  // namespace op
