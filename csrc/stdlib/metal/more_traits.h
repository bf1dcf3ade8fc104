// Type traits that Metal has but does not document. Shaders often define their own of these names,
// so they lie outside the shader's namespace, where those hide them.
#pragma once

#include "stdlib/metal/type_traits.h"

namespace {
namespace mk_more_traits {

using mk_msl::metal::bool_constant, mk_msl::metal::integral_constant, mk_msl::metal::remove_cv_t;

#define MK_TRANSFORM(name, ...)                    \
  template <typename T>                            \
  struct name : mk_impl::Identity<__VA_ARGS__> {}; \
  template <typename T>                            \
  using name##_t = typename name<T>::type;
// `constant` has become `const`, so that must go too.
MK_TRANSFORM(remove_addrspace, mk_msl::metal::remove_const_t<T>)
MK_TRANSFORM(make_scalar, mk_impl::ElementOf<remove_cv_t<T>>)
MK_TRANSFORM(decay, typename mk_impl::Bare<T>::type)
MK_TRANSFORM(underlying_type, __underlying_type(T))
MK_TRANSFORM(add_pointer, mk_msl::metal::remove_reference_t<T>*)
MK_TRANSFORM(remove_extent, T)
#undef MK_TRANSFORM
template <typename T, unsigned long N>
struct remove_extent<T[N]> : mk_impl::Identity<T> {};

#define MK_VALUE(name, Type, ...)                          \
  template <typename T>                                    \
  struct name : integral_constant<Type, (__VA_ARGS__)> {}; \
  template <typename T>                                    \
  constexpr Type name##_v = name<T>::value;
MK_VALUE(vec_elements, int,
         mk_impl::kLanes<remove_cv_t<T>> > 1 ? mk_impl::kLanes<remove_cv_t<T>> : 0)
MK_VALUE(is_vector, bool, vec_elements_v<T> > 0)
MK_VALUE(is_array, bool, !mk_impl::kSame<T, remove_extent_t<T>>)
MK_VALUE(alignment_of, unsigned long, alignof(T))
#undef MK_VALUE

template <typename Base, typename Derived>
struct is_base_of : bool_constant<__is_base_of(Base, Derived)> {};
template <typename Base, typename Derived>
constexpr bool is_base_of_v = __is_base_of(Base, Derived);

template <typename First, typename... Rest>
struct common_type : decay<First> {};
template <typename A, typename B, typename... Rest>
struct common_type<A, B, Rest...>
    : common_type<mk_impl::Choose<mk_impl::kSame<A, B>, A, decltype(A() + B())>, Rest...> {};
template <typename... T>
using common_type_t = typename common_type<T...>::type;

}  // namespace mk_more_traits

namespace mk_msl::metal {
using namespace mk_more_traits;
}
}  // namespace
