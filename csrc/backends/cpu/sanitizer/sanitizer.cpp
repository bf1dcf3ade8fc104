#include "backends/cpu/sanitizer/sanitizer.h"

#include <dlfcn.h>

#include <atomic>
#include <limits>

#include "backends/cpu/sanitizer/checker.h"
#include "runtime/fork.h"

namespace mk::cpu::sanitizer {
namespace {

// As floats: NaN, huge, hugely negative and zero. Hardly any arithmetic treats all four alike.
constexpr std::array<int, 4> kGarbage = {0xff, 0x7b, 0xfb, 0};

std::mutex launch_mutex;
std::atomic<double> time_limit_in_seconds = std::numeric_limits<double>::infinity();

/// Call with the lock held. Never destroyed, since another thread can be in a launch at exit.
Workspace& the_workspace() {
  static Workspace* made = nullptr;
  if (!made) made = new Workspace();
  return *made;
}

MkChecks** checks_of_module_with(MkCpuEntry entry) {
  Dl_info module{};
  if (dladdr(reinterpret_cast<void*>(entry), &module) == 0) return nullptr;
  void* handle = dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (!handle) return nullptr;
  void* found = dlsym(handle, "mk_checks");
  dlclose(handle);
  return static_cast<MkChecks**>(found);
}

}  // namespace

bool is_sanitized(MkCpuEntry entry) { return checks_of_module_with(entry) != nullptr; }

void run(const Dispatch& dispatch) {
  MkChecks** checks = checks_of_module_with(dispatch.entry);
  const ForkSafeLock lock(launch_mutex);
  *checks = &the_workspace().checks;
  // Valid kernels load unwritten values and then drop them. Running again tells those apart.
  std::vector<size_t> first_results;
  for (const int garbage : kGarbage) {
    Checker checker(the_workspace(), dispatch, time_limit_in_seconds, garbage);
    checker.run();
    const std::optional<Finding>& read = checker.unwritten_read();
    if (!read) return checker.write_back();
    if (garbage == kGarbage.front()) first_results = checker.hash_results();
    if (checker.hash_results() != first_results) throw Finding(*read);
    if (garbage == kGarbage.back()) checker.write_back();
  }
}

void set_time_limit(double seconds) { time_limit_in_seconds = seconds; }

}  // namespace mk::cpu::sanitizer
