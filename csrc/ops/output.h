#pragma once

#include <initializer_list>

#include "ops/array.h"

namespace mk {

/// Where an op's kernels write: `out` itself if they can, else a new array that then goes to it.
class Output {
 public:
  struct Request {
    std::string_view op;
    Device& device;
    DType dtype;  ///< That the kernels produce.
    const Dims& shape;
    const Dims* model = nullptr;  ///< Strides whose order a new array should follow.
    /// Whether `out` may be of an earlier kind, as NumPy allows for reductions but not for others.
    bool any_cast = false;
  };

  /// Checks `out`. Null inputs are ignored.
  Output(const Request& request, const OptionalArray& out,
         std::initializer_list<const Array*> inputs);

  const Array& target() const { return target_; }
  /// Call once the kernels are queued. Returns `out` if there is one.
  Array finish();

 private:
  Array target_;
  const Array* copy_to_ = nullptr;
};

}  // namespace mk
