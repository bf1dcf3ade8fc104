// The block of function constants, on both targets. The translator defines MK_CONSTANT_COUNT.
#pragma once

#include "abi/bundle.h"
#include "stdlib/support/signature.h"

namespace {
namespace mk_impl {

struct ConstantBlock {
  /// C++ has no empty arrays. long4 is the largest type that a function constant can have.
  enum : unsigned { count = MK_CONSTANT_COUNT > 0 ? MK_CONSTANT_COUNT : 1, value_size = 32 };
  unsigned char values[count][value_size];
  unsigned char defined[count];
};

/// `Constant` is a struct that the translator puts beside the declaration.
template <typename Constant>
constexpr MkConstant describe_constant(const char* name, unsigned number, bool required) {
  using T = mk_msl::metal::remove_cv_t<typename Constant::mk_type>;
  static_assert(kLanes<T> > 0, "a function constant must be a scalar or a vector");
  const unsigned value_offset = number * ConstantBlock::value_size;
  const unsigned defined_offset = sizeof(ConstantBlock::values) + number;
  return {name, Constant::mk_index, type_of<T>(), required, value_offset, defined_offset};
}

/// An array that a function can return, and that still acts as an array.
template <typename T, unsigned long N>
struct ArrayValue {
  T elements[N];

  operator const T*() const { return elements; }
  const T* begin() const { return elements; }
  const T* end() const { return elements + N; }
};

/// What the function that stands for a computed constant returns.
template <typename T>
T as_value(const T& value) {
  return value;
}

template <typename T, unsigned long N>
ArrayValue<T, N> as_value(const T (&elements)[N]) {
  return reinterpret_cast<const ArrayValue<T, N>&>(elements);
}

}  // namespace mk_impl
}  // namespace
