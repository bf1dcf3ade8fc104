#include "bindings/numpy.h"

#include <cstring>

#include "ops/transfer.h"
#include "runtime/errors.h"
#include "runtime/registry.h"

namespace mk::bindings {
namespace {

Imported numpy_array("numpy", "array");
Helper dtype_named("dtype_named");
Helper advise_cast("advise_conversion");

}  // namespace

std::optional<DType> match_dtype(const py::dtype& dtype) {
  const auto size = static_cast<size_t>(dtype.itemsize());
  constexpr int kFirstUserType = 256;
  if (dtype.num() >= kFirstUserType) {
    const bool is_bfloat = dtype.attr("name").cast<std::string>() == name_of(DType::bfloat16);
    return is_bfloat ? std::optional(DType::bfloat16) : std::nullopt;
  }
  switch (dtype.kind()) {
    case 'b': return DType::boolean;
    case 'u': return find_dtype(Kind::unsigned_integer, size);
    case 'i': return find_dtype(Kind::signed_integer, size);
    case 'f': return find_dtype(Kind::floating, size);
    default: return std::nullopt;
  }
}

std::optional<DType> dtype_argument(std::string_view op, py::handle dtype) {
  if (dtype.is_none()) return std::nullopt;
  const py::dtype given = py::isinstance<py::dtype>(dtype)
                              ? py::reinterpret_borrow<py::dtype>(dtype)
                              : py::dtype(call_back(dtype_named.get(), dtype));
  if (const std::optional<DType> matched = match_dtype(given)) return matched;
  throw TypeError(text(op, ": Metal has no ", std::string(py::str(given)),
                       "; use dtype=\"float32\", a 16-bit float, an integer type or bool"));
}

py::dtype numpy_dtype(DType dtype) {
  static std::array<PyObject*, kDTypeCount> known{};
  PyObject*& entry = known[static_cast<size_t>(dtype)];
  if (!entry) entry = call_back(dtype_named.get(), name_of(dtype)).release().ptr();
  return py::reinterpret_borrow<py::dtype>(entry);
}

void refuse_dtype(std::string_view op, std::string_view argument, py::handle value,
                  std::string_view dtype) {
  const std::string start = text(op, ": argument '", argument, "' is ", dtype);
  if (dtype == "float64" && argument != "out") {
    const py::str remedy = call_back(advise_cast.get(), value, argument, dtype, "float32", false);
    throw TypeError(text(start, ", which Metal lacks; ", std::string(remedy)));
  }
  throw TypeError(text(start, "; use an array of bool, integers, float16, bfloat16 or float32"));
}

bool is_usable(const py::array& array) {
  const char order = array.dtype().byteorder();
  auto bits = reinterpret_cast<uintptr_t>(array.data());
  for (py::ssize_t axis = 0; axis < array.ndim(); ++axis) {
    if (array.shape(axis) > 1) bits |= static_cast<uintptr_t>(array.strides(axis));
  }
  return order != '>' && bits % static_cast<uintptr_t>(array.itemsize()) == 0;
}

Array view_of_numpy(const py::array& array, DType dtype) {
  Dims strides(array.strides(), array.strides() + array.ndim());
  for (int64_t& stride : strides) stride /= array.itemsize();
  return adopt(
      find_device(DeviceKind::cpu),
      {const_cast<void*>(array.data()), 0, dtype, Dims(array.shape(), array.shape() + array.ndim()),
       std::move(strides), array.writeable()},
      owner_of(array));
}

py::array numpy_view_of(Array array) {
  for (int64_t& stride : array.strides) stride *= static_cast<int64_t>(size_of(array.dtype));
  const py::capsule base(new BufferPtr(array.buffer),
                         [](void* held) { delete static_cast<BufferPtr*>(held); });
  py::array result(numpy_dtype(array.dtype), array.shape, array.strides,
                   array.buffer->host() + array.byte_offset(), base);
  if (!array.writable) result.attr("setflags")(false);
  return result;
}

Scalar scalar_as(py::handle number, DType dtype) {
  const py::array converted = call_back(numpy_array.get(), number, numpy_dtype(dtype));
  Scalar scalar{dtype, 0};
  std::memcpy(&scalar.bits, converted.data(), size_of(dtype));
  return scalar;
}

}  // namespace mk::bindings
