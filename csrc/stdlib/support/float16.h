// half and bfloat. They are classes because NVRTC has no such built-in types.
//
// Comparisons, and arithmetic with a float, go through the conversion to float. Other arithmetic
// is done in float and rounded, which for + - * / gives the correctly rounded 16-bit result.
#pragma once

#include "stdlib/support/float16_bits.h"
#include "stdlib/support/traits.h"

namespace {
namespace mk_impl {

enum class Format { half, bfloat };

template <Format F>
struct Float16 {
  unsigned short mk_bits;

  Float16() = default;

  /// Metal converts a float to bfloat only when asked.
  template <typename T, If<kIsCountable<T> || (kSame<T, float> && F == Format::half)> = 0>
  constexpr Float16(T value) : mk_bits(encode(static_cast<float>(value))) {}
  constexpr explicit Float16(float value) : mk_bits(encode(value)) {}

  constexpr operator float() const {
    return F == Format::half ? target::half_to_float(mk_bits) : portable::bfloat_to_float(mk_bits);
  }

  // Templates, so that the class stays trivial.
  template <int = 0>
  Float16(const volatile Float16& other) : mk_bits(other.mk_bits) {}
  template <int = 0>
  void operator=(Float16 other) volatile {
    mk_bits = other.mk_bits;
  }
  operator float() const volatile { return from_bits(mk_bits); }

  constexpr Float16& operator++() { return *this = Float16(*this + 1.0f); }
  constexpr Float16& operator--() { return *this = Float16(*this - 1.0f); }
  constexpr Float16 operator++(int) {
    const Float16 before = *this;
    ++*this;
    return before;
  }
  constexpr Float16 operator--(int) {
    const Float16 before = *this;
    --*this;
    return before;
  }

  constexpr Float16 operator+() const { return *this; }
  constexpr Float16 operator-() const { return from_bits(mk_bits ^ 0x8000u); }

  static constexpr Float16 from_bits(unsigned short bits) { return bit_cast<Float16>(bits); }

 private:
  static constexpr unsigned short encode(float value) {
    return F == Format::half ? target::float_to_half(value) : target::float_to_bfloat(value);
  }
};

using half = Float16<Format::half>;
using bfloat = Float16<Format::bfloat>;

template <typename T>
MK_CONSTANT bool kIsFloat16 = kOneOf<T, half, bfloat>;
template <typename T>
MK_CONSTANT bool kIsFloating = kOneOf<T, float, half, bfloat>;
template <typename T>
MK_CONSTANT bool kIsScalar = kIsFloating<T> || kIsCountable<T>;

template <typename... T>
using IfAnyIsFloat16 = If<(kIsFloat16<T> || ...) && (kIsScalar<T> && ...)>;

/// The type of arithmetic between A and B, where that is a 16-bit float.
template <typename A, typename B>
using Narrow = If<kIsFloat16<A> ? kSame<A, B> || kIsCountable<B> : kIsFloat16<B> && kIsCountable<A>,
                  Choose<kIsFloat16<A>, A, B>>;

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator.
#define MK_FLOAT16_OPERATOR(op)                                     \
  template <typename A, typename B>                                 \
  constexpr Narrow<A, B> operator op(A a, B b) {                    \
    using R = Narrow<A, B>;                                         \
    return R(static_cast<float>(R(a)) op static_cast<float>(R(b))); \
  }                                                                 \
  template <Format F, typename B, If<kIsScalar<B>> = 0>             \
  constexpr Float16<F>& operator op## = (Float16<F> & a, B b) {     \
    return a = Float16<F>(a op b);                                  \
  }                                                                 \
  template <Format F, typename B, If<kIsScalar<B>> = 0>             \
  void operator op## = (volatile Float16<F> & a, B b) {             \
    a = Float16<F>(a op b);                                         \
  }
MK_FLOAT16_OPERATOR(+)
MK_FLOAT16_OPERATOR(-)
MK_FLOAT16_OPERATOR(*)
MK_FLOAT16_OPERATOR(/)
#undef MK_FLOAT16_OPERATOR
// NOLINTEND(bugprone-macro-parentheses)

/// The type in which a scalar's functions are computed.
template <typename T>
using Wide = Choose<kIsFloat16<T>, float, T>;

}  // namespace mk_impl
}  // namespace
