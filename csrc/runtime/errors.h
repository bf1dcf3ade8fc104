// The errors of the C++ code. The bindings give each the Python type of the same name.
#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace mk {

struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct CompileError : Error {
  using Error::Error;
};
struct LibraryError : Error {
  using Error::Error;
};
struct DeviceError : Error {
  using Error::Error;
};
struct MemoryError : Error {
  using Error::Error;
};
struct TypeError : Error {
  using Error::Error;
};
struct ValueError : Error {
  using Error::Error;
};
/// A number that its type cannot hold. Both a ValueError and an OverflowError in Python.
struct RangeError : ValueError {
  using ValueError::ValueError;
};
struct BufferError : Error {
  using Error::Error;
};
/// Both a DeviceError and a ValueError in Python.
struct DeviceMismatchError : DeviceError {
  using DeviceError::DeviceError;
};
struct AxisError : Error {
  AxisError(const std::string& op, long axis, size_t rank) : Error(op), axis(axis), rank(rank) {}

  long axis;
  size_t rank;
};

/// Joins the parts of a message.
template <typename... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  (stream << ... << parts);
  return stream.str();
}

}  // namespace mk
