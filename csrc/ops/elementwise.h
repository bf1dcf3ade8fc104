// Ops are named as in Python: "relu", "add", "less_equal".
#pragma once

#include "ops/copy.h"

namespace mk {

/// A Python number is weak: it takes the other operand's type if that is of its kind or a later
/// one.
struct InputType {
  DType dtype;
  bool weak = false;
};

/// The types that a binary op converts its inputs to.
std::array<DType, 2> binary_input_types(std::string_view op, InputType a, InputType b);
bool is_comparison(std::string_view op);

Array unary(std::string_view op, const Array& x, const OptionalArray& out);
/// `types` come from binary_input_types, and a scalar input must have its own already.
Array binary(std::string_view op, Device& device, const Input& a, const Input& b,
             std::array<DType, 2> types, const OptionalArray& out);

}  // namespace mk
