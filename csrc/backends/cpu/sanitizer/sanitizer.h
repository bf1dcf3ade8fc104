// Runs the kernels of sanitized modules under checks.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "runtime/kernel.h"

namespace mk::cpu {
struct Dispatch;
}

namespace mk::cpu::sanitizer {

/// One thread's part in a bug.
struct Witness {
  Size3 thread;  ///< thread_position_in_threadgroup
  Size3 group;
  Size3 thread_in_grid;
  std::vector<uintptr_t> calls;  ///< Return addresses as offsets in the module, innermost first.
};

/// A bug in a kernel. what() calls the first witness "this thread", and any second "another".
struct Finding : std::runtime_error {
  using std::runtime_error::runtime_error;

  /// Where in the module the first witness is.
  uintptr_t code() const { return witnesses.front().calls.front(); }

  std::string kind;
  std::string kernel;
  std::string variable;  ///< Empty if the bug is not about one.
  std::string module_path;
  std::vector<Witness> witnesses;
};

/// Whether its module was built with the checks.
bool is_sanitized(MkCpuEntry entry);

/// Runs every group on this thread. If that throws a Finding, no argument has changed.
void run(const Dispatch& dispatch);

/// For each later launch. It may be infinite.
void set_time_limit(double seconds);

}  // namespace mk::cpu::sanitizer
