#include "bindings/bindings.h"
#include "runtime/errors.h"

namespace mk::bindings {
namespace {

template <typename Thrown>
bool is(const Error& error) {
  return dynamic_cast<const Thrown*>(&error) != nullptr;
}

py::object python_type_of(const Error& error) {
  const auto builtin = [](PyObject* type) { return py::reinterpret_borrow<py::object>(type); };
  if (is<TypeError>(error)) return builtin(PyExc_TypeError);
  if (is<RangeError>(error)) return py::module_::import("metal_kernels._kernel").attr("RangeError");
  if (is<ValueError>(error)) return builtin(PyExc_ValueError);
  if (is<MemoryError>(error)) return builtin(PyExc_MemoryError);
  if (is<BufferError>(error)) return builtin(PyExc_BufferError);
  const py::module_ ours = py::module_::import("metal_kernels._errors");
  if (is<CompileError>(error)) return ours.attr("CompileError");
  if (is<LibraryError>(error)) return ours.attr("LibraryError");
  if (is<DeviceMismatchError>(error)) return ours.attr("DeviceMismatchError");
  return ours.attr(is<DeviceError>(error) ? "DeviceError" : "Error");
}

void translate(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const AxisError& error) {
    const py::object type = py::module_::import("numpy.exceptions").attr("AxisError");
    py::set_error(type, type(error.axis, error.rank, error.what()));
  } catch (const Error& error) {
    py::set_error(python_type_of(error), error.what());
  }
}

}  // namespace

}  // namespace mk::bindings

PYBIND11_MODULE(_core, module) {
  pybind11::register_local_exception_translator(mk::bindings::translate);
  mk::bindings::let_signals_interrupt();
  mk::bindings::bind_devices(module);
  mk::bindings::bind_arrays(module);
  mk::bindings::bind_dlpack(module);
  mk::bindings::bind_ops(module);
  mk::bindings::bind_builtins(module);
  mk::bindings::bind_kernels(module);
  mk::bindings::bind_shipped(module);
  mk::bindings::bind_sanitizer(module);
}
