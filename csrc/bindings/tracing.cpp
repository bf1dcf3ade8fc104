#include "bindings/tracing.h"

#include <utility>

namespace mk::bindings {
namespace {

/// Sets this thread's trace for as long as it lives.
class TraceScope {
 public:
  explicit TraceScope(PyObject* trace) : outer_(std::exchange(tracing(), {trace})) {}
  TraceScope(const TraceScope&) = delete;
  TraceScope& operator=(const TraceScope&) = delete;
  ~TraceScope() { tracing() = outer_; }

 private:
  Tracing outer_;
};

/// Returns what `function` does, and whether it had side work.
py::tuple run_traced(const py::object& trace, const py::function& function) {
  const TraceScope scope(trace.is_none() ? nullptr : trace.ptr());
  const py::object result = call_back(function);
  return py::make_tuple(result, tracing().has_side_work);
}

}  // namespace

Tracing& tracing() {
  static thread_local Tracing state;
  return state;
}

py::object call_trace(const char* name, const py::tuple& arguments) {
  const py::object method = py::handle(tracing().trace).attr(name);
  const TraceScope scope(nullptr);
  return method(*arguments);
}

void bind_tracing(py::module_& module) {
  module.def("run_traced", run_traced);
  module.def("current_trace", [] {
    PyObject* const trace = tracing().trace;
    return py::reinterpret_borrow<py::object>(trace ? trace : Py_None);
  });
}

}  // namespace mk::bindings
