// Gives `c ? a : b` Metal's type when an arm is a half or a bfloat. The translator writes
// `(Chosen(), c ? (Arm(), a) : (Arm(), b))`.
#pragma once

#include "stdlib/support/vector.h"

namespace {
namespace mk_impl {

struct Arm {};
struct Chosen {};

/// Converts only one way: from integers, and to floats and vectors.
template <Format F>
struct NarrowArm {
  Float16<F> value;

  constexpr explicit NarrowArm(Float16<F> narrow) : value(narrow) {}
  template <typename T, If<kIsCountable<T>> = 0>
  constexpr NarrowArm(T integer) : value(integer) {}

  template <typename T, If<kSame<T, float> || (kLanes<T> > 1)> = 0>
  constexpr operator T() const {
    return value;
  }
};

template <Format F>
constexpr NarrowArm<F> operator,(Arm, Float16<F> value) {
  return NarrowArm<F>(value);
}

template <Format F>
constexpr Float16<F> operator,(Chosen, NarrowArm<F> arm) {
  return arm.value;
}

}  // namespace mk_impl
}  // namespace
