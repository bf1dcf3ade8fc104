// Elementwise launches, and the ops that only move or convert elements.
#pragma once

#include <variant>

#include "ops/array.h"
#include "ops/plans/map.h"

namespace mk {

/// A number that travels with the launch, so that it needs no buffer.
struct Scalar {
  DType dtype;
  uint64_t bits;
};

/// An input of an elementwise op.
struct Input {
  std::variant<Array, Scalar> value;

  const Array* array() const { return std::get_if<Array>(&value); }
  DType dtype() const;
  const Dims& shape() const;
};

/// Runs `map` over `output`, to whose shape the inputs broadcast. `second` may be null.
void run_map(Map map, const Input& first, const Input* second, const Array& output);

/// Converts as NumPy's "unsafe" rule does. `source` must broadcast to `destination`, and share no
/// memory with it.
void copy_into(const Input& source, const Array& destination);
/// `destination[...] = source`, which checks for itself.
void assign(const Input& source, const Array& destination);

/// A dense copy, with its axes in the same order in memory.
Array astype(const Array& array, DType dtype);
/// `array` itself if it has this type already.
Array converted(const Array& array, DType dtype);
/// A view if the strides allow one, else a copy. The sizes must agree.
Array reshape(const Array& array, const Dims& shape);

/// Throws unless kernels may write to `array`.
void check_writable(std::string_view op, const Array& array);

}  // namespace mk
