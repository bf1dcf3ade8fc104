// Giving up the GIL and taking it back, whatever state the interpreter is in by then.
#include <pthread.h>
#include <unistd.h>

#include <atomic>

#include "bindings/tracing.h"
#include "runtime/interrupt.h"

namespace mk::bindings {
namespace {

/// Before 3.14, Python ends a daemon thread that asks for the GIL during exit by unwinding its
/// stack. That aborts in a destructor, and elsewhere frees objects without the GIL. So stop the
/// unwinding here, and leave the thread asleep, as later versions do.
class SleepIfUnwound {
 public:
  SleepIfUnwound() = default;
  SleepIfUnwound(const SleepIfUnwound&) = delete;
  SleepIfUnwound& operator=(const SleepIfUnwound&) = delete;
  ~SleepIfUnwound() {
    if (dismissed_) return;
    for (;;) pause();
  }

  void dismiss() { dismissed_ = true; }

 private:
  bool dismissed_ = false;
};

// Inlined in a destructor, these two could terminate without running the guard's own.
[[gnu::noinline]] void retake_gil(PyThreadState* state) {
  SleepIfUnwound guard;
  PyEval_RestoreThread(state);
  guard.dismiss();
}

[[gnu::noinline]] void drop_reference(void* object) {
  if (!Py_IsInitialized()) return;
  SleepIfUnwound guard;
  const PyGILState_STATE state = PyGILState_Ensure();
  Py_DECREF(static_cast<PyObject*>(object));
  PyGILState_Release(state);
  guard.dismiss();
}

/// The only thread on which Python handles signals.
std::atomic<unsigned long> main_thread = 0;

void run_signal_handlers() {
  if (PyThread_get_thread_ident() != main_thread || !Py_IsInitialized()) return;
  const py::gil_scoped_acquire held;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

}  // namespace

// All work on a device lets go of the GIL, so this is where a trace learns of work that it missed.
ReleasedGil::ReleasedGil() { tracing().has_side_work = true; }

ReleasedGil::~ReleasedGil() { retake_gil(state_); }

Owner owner_of(py::object object) { return {object.release().ptr(), drop_reference}; }

[[gnu::noinline]] py::object call_back_with(py::handle function, const py::tuple& arguments) {
  SleepIfUnwound guard;
  PyObject* const result = PyObject_CallObject(function.ptr(), arguments.ptr());
  guard.dismiss();
  if (!result) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

void let_signals_interrupt() {
  const py::object thread = py::module_::import("threading").attr("main_thread")();
  main_thread = thread.attr("ident").cast<unsigned long>();
  pthread_atfork(nullptr, nullptr, [] { main_thread = PyThread_get_thread_ident(); });
  set_interrupt_check(run_signal_handlers);
}

}  // namespace mk::bindings
