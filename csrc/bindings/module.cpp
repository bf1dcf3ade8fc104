#include "bindings/bindings.h"
#include "runtime/errors.h"

namespace mk::bindings {
namespace {

// Never released, since an error may be raised while Python exits.
py::handle helpers;

void set_helpers(py::dict given) { helpers = given.release(); }

template <typename Thrown>
bool is(const Error& error) {
  return dynamic_cast<const Thrown*>(&error) != nullptr;
}

py::object python_type_of(const Error& error) {
  const auto builtin = [](PyObject* type) { return py::reinterpret_borrow<py::object>(type); };
  if (is<TypeError>(error)) return builtin(PyExc_TypeError);
  if (is<RangeError>(error)) return helper_named("RangeError");
  if (is<ValueError>(error)) return builtin(PyExc_ValueError);
  if (is<MemoryError>(error)) return builtin(PyExc_MemoryError);
  if (is<BufferError>(error)) return builtin(PyExc_BufferError);
  if (is<CompileError>(error)) return helper_named("CompileError");
  if (is<LibraryError>(error)) return helper_named("LibraryError");
  if (is<DeviceMismatchError>(error)) return helper_named("DeviceMismatchError");
  return helper_named(is<DeviceError>(error) ? "DeviceError" : "Error");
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

py::object helper_named(const char* name) {
  if (!helpers) throw py::import_error("metal_kernels has not finished importing");
  return helpers[name];
}

}  // namespace mk::bindings

PYBIND11_MODULE(_core, module) {
  pybind11::register_local_exception_translator(mk::bindings::translate);
  module.def("set_helpers", mk::bindings::set_helpers);
  mk::bindings::let_signals_interrupt();
  mk::bindings::bind_devices(module);
  mk::bindings::bind_arrays(module);
  mk::bindings::bind_views(module);
  mk::bindings::bind_dlpack(module);
  mk::bindings::bind_elementwise(module);
  mk::bindings::bind_ops(module);
  mk::bindings::bind_compound(module);
  mk::bindings::bind_formulas(module);
  mk::bindings::bind_sequences(module);
  mk::bindings::bind_survey(module);
  mk::bindings::bind_tracing(module);
  mk::bindings::bind_sorting(module.def_submodule("sorting"));
  mk::bindings::bind_indexing(module.def_submodule("indexing"));
  mk::bindings::bind_norms(module.def_submodule("norms"));
  mk::bindings::bind_random(module.def_submodule("random"));
  mk::bindings::bind_creation(module.def_submodule("creation"));
  mk::bindings::bind_builtins(module);
  mk::bindings::bind_kernels(module);
  mk::bindings::bind_textures(module);
  mk::bindings::bind_shipped(module);
  mk::bindings::bind_sanitizer(module);
}
