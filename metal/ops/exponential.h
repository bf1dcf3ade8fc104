// Roots, exponentials, logarithms, and the functions built on them that Metal lacks.
#pragma once

#include <metal_stdlib>

namespace op {

inline float sqrt(float x) { return metal::precise::sqrt(x); }
inline float exp(float x) { return metal::precise::exp(x); }
inline float log(float x) { return metal::precise::log(x); }
inline float log2(float x) { return metal::precise::log2(x); }
inline float log10(float x) { return metal::precise::log10(x); }

/// Fused wherever there is an instruction for that. Elsewhere `fma` would be a slow call.
inline float multiply_add(float a, float b, float c) { return a * b + c; }

/// Coefficients go from the constant up. Those below are minimax fits, within 2^-24 of the result.
inline float polynomial(float, float last) { return last; }
template <typename... Rest>
inline float polynomial(float x, float first, float second, Rest... rest) {
  return multiply_add(polynomial(x, second, rest...), x, first);
}

inline float power_of_two(int exponent) { return as_type<float>(uint(exponent + 127) << 23); }

inline float hypot(float a, float b) {
  const float larger = metal::fmax(metal::fabs(a), metal::fabs(b));
  // Scaling is exact, and keeps both squares normal unless one is too small to matter.
  const int shift = larger > power_of_two(40) ? -80 : larger < power_of_two(-40) ? 100 : 0;
  const float x = a * power_of_two(shift), y = b * power_of_two(shift);
  const float length = sqrt(multiply_add(x, x, y * y)) * power_of_two(-shift);
  return larger == INFINITY ? INFINITY : length;  // Even if the other is NaN.
}

// These functions work out each case and then choose, since a GPU's threads seldom agree on one.

inline float expm1(float x) {
  const float bend = polynomial(x, 0.5f, 0.16666667f, 0.04166673f, 0.0083332965f, 0.0013885401f,
                                0.00019846755f, 2.5361493e-05f, 2.7570618e-06f);
  const float near = metal::copysign(multiply_add(x * x, bend, x), x), far = exp(x) - 1.0f;
  return metal::select(far, near, metal::fabs(x) < 1.0f);
}

/// With 1 + x = 2^k (1 + rest), and the rest from -1/4 to 1/2. It is found from x, not from the
/// sum, which has lost x's last bits.
inline float log1p(float x) {
  constexpr uint kFraction = (1u << 23) - 1;
  const float sum = 1.0f + x;
  const uint k_bits = (as_type<uint>(sum) - as_type<uint>(0.75f)) & ~kFraction;
  const float four_scaled = as_type<float>(as_type<uint>(4.0f) - k_bits);  // 2^-k may be subnormal.
  const float rest = as_type<float>(as_type<uint>(x) - k_bits) + (0.25f * four_scaled - 1.0f);
  const float bend = polynomial(rest, -0.5f, 0.33333454f, -0.25000057f, 0.19990593f, -0.16647695f,
                                0.14482139f, -0.13163109f, 0.1044978f, -0.04491628f);
  const float usual = multiply_add(float(as_type<int>(k_bits)), M_LN2_F * power_of_two(-23),
                                   multiply_add(rest * rest, bend, rest));
  // With `?:` or `&&` here, a CPU's compiler does not vectorise.
  const float positive = metal::select(metal::select(usual, x, sum == 1.0f), x, sum == INFINITY);
  return metal::select(metal::select(NAN, -INFINITY, sum == 0.0f), positive, sum > 0.0f);
}

inline float logaddexp(float a, float b) {
  // Infinities of one sign have no difference.
  const float gap = a == b ? 0.0f : metal::fabs(a - b);
  return (a > b ? a : b) + log1p(exp(-gap));
}

inline float sigmoid(float x) {
  const float small = exp(-metal::fabs(x));
  return (x < 0.0f ? small : 1.0f) / (1.0f + small);
}

inline float erf(float x) {
  const float size = metal::fabs(x);
  const float excess = polynomial(x * x, 0.12837917f, -0.37612626f, 0.11283579f, -0.026853347f,
                                  0.0051871617f, -0.0007997839f, 7.806804e-05f);
  // log(1 - erf) from 1 to 4, where the result has reached 1.
  const float tail =
      polynomial(size > 4.0f ? 3.0f : size - 1.0f, -1.8496056f, -2.6389632f, -0.843163f,
                 -0.041316487f, 0.009578623f, -0.0016036278f, 0.00013140003f);
  return metal::select(metal::copysign(1.0f - exp(tail), x), multiply_add(x, excess, x),
                       size < 1.0f);
}

}  // namespace op
