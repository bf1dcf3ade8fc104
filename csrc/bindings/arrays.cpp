// Storage, the native half of an mk.Array, and the functions that make and move one.
#include "bindings/call.h"
#include "bindings/tracing.h"
#include "ops/transfer.h"
#include "runtime/errors.h"
#include "runtime/registry.h"

namespace mk::bindings {
namespace {

/// `copy` is as in NumPy, except that memory is shared between devices only when it is false.
Array moved(const Array& array, Device& device, DType dtype, std::optional<bool> copy) {
  if (copy == false) {
    if (dtype != array.dtype) {
      throw ValueError(text("converting ", name_of(array.dtype), " to ", name_of(dtype),
                            " needs a copy; leave out copy=False"));
    }
    if (OptionalArray shared = share(array, device)) return *std::move(shared);
    throw ValueError(text("device '", device.label(), "' cannot share this memory with '",
                          array.device->label(), "'; leave out copy=False"));
  }
  if (array.device != &device) return converted(copy_to(array, device), dtype);
  return copy || dtype != array.dtype ? astype(array, dtype) : array;
}

py::object as_array(py::handle x, py::handle dtype, py::handle device, py::handle copy_option) {
  const auto copy_given = copy_option.cast<std::optional<bool>>();
  const Operand source = Operand::from("asarray", "x", x);
  if (source.copied && copy_given == false) {
    throw ValueError(text("asarray: ",
                          source.has_device() ? "a lazily negated or zeroed tensor"
                                              : "a misaligned or byte-swapped array",
                          " needs a copy; leave out copy=False"));
  }
  // Sharing by default would make a later change to a NumPy array show on some devices only.
  const std::optional<bool> copy = source.has_device() ? copy_given : copy_given.value_or(true);
  Device& target =
      source.has_device() && device.is_none() ? *source.array.device : device_or_default(device);
  const DType type = dtype_argument("asarray", dtype).value_or(source.array.dtype);
  if (source.form == Operand::Form::ours && &target == source.array.device &&
      type == source.array.dtype && copy != true) {
    return py::reinterpret_borrow<py::object>(x);
  }
  return wrap(without_gil([&] {
    Array result = moved(source.array, target, type, copy);
    if (source.form == Operand::Form::foreign) target.synchronize();
    return result;
  }));
}

py::array to_numpy(const Array& array, bool copy) {
  return numpy_view_of(
      without_gil([&] { return moved(array, find_device(DeviceKind::cpu), array.dtype, copy); }));
}

py::object new_array(std::string_view op, const Dims& shape, py::handle dtype, py::handle device) {
  const DType type = dtype_argument(op, dtype).value_or(DType::float32);
  Device& target = device_or_default(device);
  return wrap(without_gil([&] {
    Array array = empty(target, type, shape);
    if (op == "zeros") copy_into({Scalar{type, 0}}, array);
    return array;
  }));
}

py::object assign_to(py::handle destination, py::handle value) {
  constexpr std::string_view kOp = "assignment";
  const Operand source = Operand::from(kOp, "value", value, true);
  const DType dtype = Operand::from(kOp, "out", destination).array.dtype;
  const Scalar scalar = source.number ? scalar_as(source.number, dtype) : Scalar{};
  Call call(kOp, {&source}, destination, py::none());
  return call.run([&](const OptionalArray& target) {
    assign(source.number ? Input{scalar} : Input{call.place(source)}, target.value());
    return Array{};
  });
}

}  // namespace

void bind_arrays(py::module_& module) {
  // pybind11 finds NumPy's C API on first use, and runs Python code under a lock to do so. Left to
  // the first op, that would hang an op in a signal handler, or in a child forked meanwhile.
  py::dtype::of<float>();

  py::class_<Array>(module, "Storage", py::module_local())
      .def_property_readonly("shape", [](const Array& self) { return tuple_of(self.shape); })
      .def_property_readonly("strides", [](const Array& self) { return tuple_of(self.strides); })
      .def_property_readonly("dtype", [](const Array& self) { return numpy_dtype(self.dtype); })
      .def_readonly("offset", &Array::offset)
      .def_property_readonly(
          "device", [](const Array& self) { return self.device; },
          py::return_value_policy::reference)
      .def("view",
           [](const Array& self, Dims shape, Dims strides, int64_t offset) {
             return wrap(view(self, std::move(shape), std::move(strides), offset));
           })
      .def("reshape",
           [](const Array& self, const Dims& shape) {
             if (OptionalArray viewed = reshaped_view(self, shape)) return wrap(*std::move(viewed));
             return wrap(without_gil([&] { return reshape(self, shape); }));
           })
      .def("read_only",
           [](Array self) {
             self.writable = false;
             return wrap(std::move(self));
           })
      .def("to_numpy", to_numpy);
  def_op(module, "asarray", as_array);
  module.def("new_array", new_array);
  def_op(module, "assign", assign_to);
}

}  // namespace mk::bindings
