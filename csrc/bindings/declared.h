// What a kernel declares, in the form that converting a Python value to it needs.
#pragma once

#include "bindings/bindings.h"
#include "runtime/errors.h"

namespace mk::bindings {

/// A parameter or a function constant.
struct Declared {
  Declared(const MkKernel& kernel, const MkParameter& parameter);
  Declared(const MkKernel& kernel, const MkConstant& constant);

  /// Throws "saxpy: argument 'x' is 'device const float*' ", followed by `parts`.
  template <typename Thrown, typename... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    throw Thrown(text(kernel_name, ": ", role, " '", name, "' is '", spelling, "' ", parts...));
  }

  size_t scalars_per_element() const {
    return size_t{type.components} * type.columns * type.length;
  }
  /// From one vector to the next, within an element.
  size_t vector_stride() const { return size / type.columns / type.length; }

  const char* kernel_name;
  const char* role;
  const char* name;
  std::string spelling;
  MkType type;
  std::optional<DType> dtype;  ///< Absent for a struct or void.
  size_t size;                 ///< Of one element.
  size_t alignment = 1;
  bool writable = false;
  bool is_threadgroup = false;
  bool takes_any_type = false;
  /// Both are false where Metal's reflection, which does not tell, gave the signature.
  bool is_reference = true;
  bool is_pointer = false;
  bool takes_number = true;
  bool may_be_constant = false;
};

/// A number, or nested tuples and lists of numbers, as whole elements of the declared type.
std::string pack_numbers(const Declared& declared, py::handle value);

/// For messages: "str", "None".
std::string type_name_of(py::handle value);

}  // namespace mk::bindings
