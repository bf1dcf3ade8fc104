// One argument of a user's kernel: checked against its declaration, then bound.
#pragma once

#include "bindings/call.h"
#include "bindings/declared.h"

namespace mk::bindings {

class CheckedArgument {
 public:
  /// Throws unless `value` suits `declared`. None suits an argument that is not `present`.
  CheckedArgument(const Declared& declared, py::handle value, bool present, Device& device);

  const Declared& declared() const { return *declared_; }
  /// In bytes.
  size_t size() const { return size_; }
  /// In the declared type; absent for anything but an array.
  std::optional<size_t> array_length() const;
  /// Throws if the two share memory that the kernel can write through this one.
  void check_apart_from(const CheckedArgument& other) const;

  // These need no GIL.

  /// Moves host memory to `device` if it must. The result may point into this object.
  Argument bind(Device& device);
  /// Whether the caller can see the memory by other means, so that the call must finish first.
  bool must_wait() const { return must_wait_; }
  /// Brings back to the host what the kernel wrote into a copy.
  void write_back() const;

 private:
  void take_threadgroup_memory(py::handle value);
  void take_numbers(py::handle value);
  void take_numpy(const py::array& array);
  void take_device_array(py::handle value, Device& device);
  void check_dtype(std::optional<DType> dtype, const std::function<std::string()>& name) const;
  void check_length(int64_t last_extent) const;
  Argument bind_device_array(const Array& array, Device& device) const;
  Argument bind_host_memory(const Array& array, Device& device);

  const Declared* declared_;
  bool present_;
  OptionalArray array_;  ///< C-contiguous. Host memory is held as bytes on the CPU device.
  bool on_host_ = false;
  OptionalArray copy_;  ///< What the kernel gets instead of host memory that it cannot use.
  std::string numbers_;
  size_t size_ = 0;  ///< In bytes, of whatever was given.
  bool must_wait_ = false;
};

}  // namespace mk::bindings
