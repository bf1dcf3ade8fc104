#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "ops/array.h"

namespace mk::bindings {

namespace py = pybind11;

// Each adds one file's part of the module.
void bind_devices(py::module_& module);
void bind_arrays(py::module_& module);
void bind_views(py::module_& module);
void bind_dlpack(py::module_& module);
void bind_elementwise(py::module_& module);
void bind_ops(py::module_& module);
void bind_compound(py::module_& module);
void bind_formulas(py::module_& module);
void bind_sequences(py::module_& module);
void bind_survey(py::module_& module);
void bind_tracing(py::module_& module);
void bind_builtins(py::module_& module);
void bind_kernels(py::module_& module);
void bind_textures(py::module_& module);
void bind_shipped(py::module_& module);
void bind_sanitizer(py::module_& module);

// Each fills the submodule of its name.
void bind_sorting(py::module_ module);
void bind_indexing(py::module_ module);
void bind_norms(py::module_ module);
void bind_random(py::module_ module);
void bind_creation(py::module_ module);

py::tuple tuple_of(const Dims& dims);

/// What `device=` names; null for None.
Device* device_from(py::handle device);
/// The same, with the default device for None.
Device& device_or_default(py::handle device);

/// Keeps a Python object alive, and takes the GIL to let go of it.
Owner owner_of(py::object object);

/// Calls Python. Unlike a plain call, safe in a daemon thread while Python exits.
py::object call_back_with(py::handle function, const py::tuple& arguments);

template <typename... Arguments>
py::object call_back(py::handle function, Arguments&&... arguments) {
  return call_back_with(function, py::make_tuple(std::forward<Arguments>(arguments)...));
}

/// Makes long work run Python's signal handlers, and stop if one raises.
void let_signals_interrupt();

/// Unlike pybind11's gil_scoped_release, safe in a daemon thread while Python exits.
class ReleasedGil {
 public:
  ReleasedGil();
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil();

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

/// Returns what `work` returns, having let other Python threads run meanwhile.
template <typename Work>
decltype(auto) without_gil(const Work& work) {
  const ReleasedGil released;
  return work();
}

/// A type or function that the package handed over as it was imported; see its _helpers.py.
py::object helper_named(const char* name);

/// The same, looked up only once.
class Helper {
 public:
  constexpr explicit Helper(const char* name) noexcept : name_(name) {}

  py::handle get() {
    if (!object_) object_ = helper_named(name_).release().ptr();
    return object_;
  }

 private:
  const char* name_;
  PyObject* object_ = nullptr;
};

/// An attribute of another project's module, imported on first use.
class Imported {
 public:
  constexpr Imported(const char* module, const char* name) noexcept
      : module_(module), name_(name) {}

  py::handle get() {
    // The GIL is the only guard. Two threads that both import just leak one reference.
    if (!object_) object_ = py::object(py::module_::import(module_).attr(name_)).release().ptr();
    return object_;
  }

 private:
  const char* module_;
  const char* name_;
  PyObject* object_ = nullptr;
};

}  // namespace mk::bindings
