// The little of <type_traits> that the library's own code needs. No standard header is included
// anywhere, to keep builds quick and C's names out of the shader's sight.
//
// Everything sits in an unnamed namespace, so that units, and copies of one unit built for
// different processors, never share a symbol.
#pragma once

/// For a constant whose address is never taken. NVRTC would otherwise give every instance of every
/// trait a place in the cubin.
#ifdef __CUDACC_RTC__
#define MK_CONSTANT __device_builtin__ constexpr
#else
#define MK_CONSTANT constexpr
#endif

namespace {
namespace mk_impl {

template <typename T>
struct Identity {
  using type = T;
};

template <typename... T>
struct List {};

template <bool Condition, typename T>
struct EnableIf {};
template <typename T>
struct EnableIf<true, T> : Identity<T> {};
/// T if the condition holds. Otherwise it takes the declaration that uses it out of play.
template <bool Condition, typename T = int>
using If = typename EnableIf<Condition, T>::type;

template <bool Condition, typename Then, typename Else>
struct Choice : Identity<Else> {};
template <typename Then, typename Else>
struct Choice<true, Then, Else> : Identity<Then> {};
template <bool Condition, typename Then, typename Else>
using Choose = typename Choice<Condition, Then, Else>::type;

template <typename A, typename B>
MK_CONSTANT bool kSame = false;
template <typename A>
MK_CONSTANT bool kSame<A, A> = true;

/// T, in a form that the compiler cannot work out until it has the template argument `On`.
template <typename On, typename T>
using Dependent = Choose<kSame<On, T>, On, T>;

template <typename T, typename... Options>
MK_CONSTANT bool kOneOf = (kSame<T, Options> || ...);

template <typename T>
MK_CONSTANT bool kIsInteger = kOneOf<T, int, unsigned, long, unsigned long, short, unsigned short,
                                     char, signed char, unsigned char>;

/// Whether T turns into an integer in arithmetic.
template <typename T>
MK_CONSTANT bool kIsCountable = kIsInteger<T> || kSame<T, bool> || __is_enum(T);

template <unsigned long Size>
using UnsignedOfSize =
    Choose<Size == 1, unsigned char,
           Choose<Size == 2, unsigned short, Choose<Size == 4, unsigned, unsigned long>>>;

template <typename To, typename From>
constexpr To bit_cast(From value) {
  return __builtin_bit_cast(To, value);
}

}  // namespace mk_impl
}  // namespace
