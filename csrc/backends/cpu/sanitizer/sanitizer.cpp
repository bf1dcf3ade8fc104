#include "backends/cpu/sanitizer/sanitizer.h"

#include <dlfcn.h>

#include <atomic>
#include <limits>

#include "backends/cpu/sanitizer/checker.h"
#include "backends/cpu/sanitizer/reruns.h"
#include "runtime/errors.h"
#include "runtime/fork.h"

namespace mk::cpu::sanitizer {
namespace {

std::atomic<double> time_limit_in_seconds = std::numeric_limits<double>::infinity();

struct SharedWorkspace {
  std::timed_mutex in_use;
  unsigned generation = fork_generation();
  Workspace workspace;
};

std::mutex making_mutex;

/// Never destroyed, since another thread can be in a launch at exit.
SharedWorkspace& shared_workspace() {
  const ForkSafeLock lock(making_mutex);
  static SharedWorkspace* made = nullptr;
  if (made && made->generation != fork_generation()) {
    // A launch that was under way in the parent never ends here.
    made->generation = fork_generation();
    if (!std::unique_lock(made->in_use, std::try_to_lock)) made = nullptr;
  }
  if (!made) made = new SharedWorkspace();
  return *made;
}

std::unique_lock<std::timed_mutex> take_turn(SharedWorkspace& shared) {
  std::unique_lock lock(shared.in_use, std::defer_lock);
  while (!lock.try_lock_for(kInterruptInterval)) check_interrupt();
  return lock;
}

using Connect = void (*)(MkChecks*);

/// Null unless the module is sanitized.
Connect connector_of_module_with(MkCpuEntry entry) {
  Dl_info module{};
  if (dladdr(reinterpret_cast<void*>(entry), &module) == 0) return nullptr;
  void* handle = dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (!handle) return nullptr;
  void* found = dlsym(handle, "mk_connect");
  dlclose(handle);
  return reinterpret_cast<Connect>(found);
}

}  // namespace

bool is_sanitized(MkCpuEntry entry) { return connector_of_module_with(entry) != nullptr; }

void run(const Dispatch& dispatch) {
  if (Checker::is_running_here()) {
    throw DeviceError(text(dispatch.signature.name,
                           ": a signal handler cannot start a checked launch during another; "
                           "launch it after the handler returns"));
  }
  SharedWorkspace& shared = shared_workspace();
  const auto turn = take_turn(shared);
  connector_of_module_with(dispatch.entry)(&shared.workspace.checks);
  check_launch(shared.workspace, dispatch, time_limit_in_seconds);
}

void set_time_limit(double seconds) { time_limit_in_seconds = seconds; }

}  // namespace mk::cpu::sanitizer
