// Integer arithmetic where Metal defines more than C++ does. The translator writes `a / b` as
// `a MK_DIVIDE / b`, `a <<= b` as `a MK_SHIFT_INTO <<= b`, and `int(x)` as `int((CastTo<int>(),
// x))`.
//
// Each marker has the precedence of the operator after it, so it takes that one's left operand. It
// wraps an integer, and hands anything else on.
#pragma once

#include "stdlib/support/float16.h"

// NOLINTBEGIN(bugprone-macro-parentheses): each is half of an expression.
#if MK_DIVISION_TRAPS
#define MK_DIVIDE % ::mk_impl::ReadMarker()
#define MK_DIVIDE_INTO % ::mk_impl::WriteMarker()
#else
#define MK_DIVIDE
#define MK_DIVIDE_INTO
#endif
#define MK_SHIFT << ::mk_impl::ReadMarker()
#define MK_SHIFT_INTO << ::mk_impl::WriteMarker()

namespace {
namespace mk_impl {

/// Metal leaves the results for a divisor of zero unspecified.
template <typename A, typename B>
constexpr auto quotient(A a, B b) -> decltype(a / b) {
  using R = decltype(a / b);
  if constexpr (MK_DIVISION_TRAPS && kIsInteger<R>) {
    if (b == B(0)) return 0;
    // The most negative number has no opposite, which traps as well.
    if (R(-1) < R(0) && R(b) == R(-1)) return R(0 - UnsignedOfSize<sizeof(R)>(a));
  }
  return a / b;
}

template <typename A, typename B>
constexpr auto modulo(A a, B b) -> decltype(a % b) {
  using R = decltype(a % b);
  if constexpr (MK_DIVISION_TRAPS && kIsInteger<R>) {
    if (b == B(0)) return a;
    if (R(-1) < R(0) && R(b) == R(-1)) return 0;
  }
  return a % b;
}

template <typename A, typename B>
constexpr auto shifted_left(A a, B count) -> decltype(a << count) {
  using R = decltype(a << count);
  return R(UnsignedOfSize<sizeof(R)>(R(a)) << (count & (8 * sizeof(R) - 1)));
}

template <typename A, typename B>
constexpr auto shifted_right(A a, B count) -> decltype(a >> count) {
  return a >> (count & (8 * sizeof(a >> count) - 1));
}

/// For `field /= b`, where no reference can be bound to the field.
template <typename B>
constexpr B nonzero(B divisor) {
  return kIsInteger<B> && divisor == B(0) ? B(1) : divisor;
}

struct ReadMarker {};
struct WriteMarker {};

template <typename T>
struct Bare : Identity<T> {};
template <typename T>
struct Bare<T&> : Bare<T> {};
template <typename T>
struct Bare<const T> : Bare<T> {};
template <typename T>
struct Bare<volatile T> : Bare<T> {};
template <typename T>
struct Bare<const volatile T> : Bare<T> {};

/// An enum may have operators of its own, so only integers and bool are wrapped.
template <typename T>
MK_CONSTANT bool kIsWhole =
    kIsInteger<typename Bare<T>::type> || kSame<typename Bare<T>::type, bool>;
/// A bit-field or a constant that a lambda has not captured can be passed only by value.
template <typename T>
MK_CONSTANT bool kIsBuiltIn =
    !__is_class(typename Bare<T>::type) && !__is_union(typename Bare<T>::type);

template <typename A>
struct LeftOperand {
  A value;
};

template <typename A>
struct AssignedOperand {
  A& value;
};

template <typename T>
MK_CONSTANT bool kIsMarker = kOneOf<T, ReadMarker, WriteMarker>;
template <typename A>
MK_CONSTANT bool kIsMarker<LeftOperand<A>> = true;
template <typename T>
using IfNoMarker = If<!kIsMarker<typename Bare<T>::type>>;

#define MK_MARKER(op)                                                             \
  template <typename A, If<kIsBuiltIn<A>> = 0>                                    \
  constexpr Choose<kIsWhole<A>, LeftOperand<A>, A> operator op(A a, ReadMarker) { \
    return {a};                                                                   \
  }                                                                               \
  template <typename A, If<!kIsBuiltIn<A>> = 0>                                   \
  constexpr A&& operator op(A&& a, ReadMarker) {                                  \
    return static_cast<A&&>(a);                                                   \
  }                                                                               \
  template <typename A, If<kIsWhole<A>> = 0>                                      \
  constexpr AssignedOperand<A> operator op(A& a, WriteMarker) {                   \
    return {a};                                                                   \
  }                                                                               \
  template <typename A, If<!kIsWhole<A>> = 0>                                     \
  constexpr A&& operator op(A&& a, WriteMarker) {                                 \
    return static_cast<A&&>(a);                                                   \
  }
MK_MARKER(%)
MK_MARKER(<<)
#undef MK_MARKER

#define MK_GUARDED(op, function)                                                           \
  template <typename A, typename B, If<kIsBuiltIn<B>> = 0>                                 \
  constexpr auto operator op(LeftOperand<A> a, B b)->decltype(function(a.value, b)) {      \
    return function(a.value, b);                                                           \
  }                                                                                        \
  template <typename A, typename B, If<!kIsBuiltIn<B>> = 0>                                \
  constexpr auto operator op(LeftOperand<A> a, const B& b)->decltype(a.value op b) {       \
    return a.value op b;                                                                   \
  }                                                                                        \
  template <typename A, typename B>                                                        \
  constexpr auto operator op## = (AssignedOperand<A> a, B b)->decltype(a.value op## = b) { \
    return a.value = LeftOperand<typename Bare<A>::type>{a.value} op b;                    \
  }
MK_GUARDED(/, quotient)
MK_GUARDED(%, modulo)
MK_GUARDED(<<, shifted_left)
MK_GUARDED(>>, shifted_right)
#undef MK_GUARDED
// NOLINTEND(bugprone-macro-parentheses)

/// T(value), except that NaN gives an integer 0.
template <typename T, typename S>
constexpr T convert(S value) {
  if constexpr (kIsInteger<T> && kIsFloating<S>) {
    const float wide = value;
    return T(wide == wide ? wide : 0.0f);
  } else {
    return T(value);
  }
}

/// For any other pair of types the comma is the built-in one, and does nothing.
template <typename T>
struct CastTo {};

template <typename T, typename S, If<kIsInteger<T> && kIsFloating<S>> = 0>
constexpr T operator,(CastTo<T>, S value) {
  return convert<T>(value);
}

}  // namespace mk_impl
}  // namespace
