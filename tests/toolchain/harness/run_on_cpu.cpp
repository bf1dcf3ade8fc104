// Lets ctypes run one kernel through the CPU back end's group runner.
#include <memory>
#include <string>
#include <vector>

#include "backends/cpu/group_runner.h"

/// A null address asks for `sizes[i]` bytes of threadgroup memory. Returns null, or what went
/// wrong.
extern "C" const char* run_on_cpu(const MkKernel* kernel, const mk::Grid* grid,
                                  void* const* addresses, const size_t* sizes) {
  static std::string failure;
  try {
    std::vector<mk::Argument> arguments(kernel->parameter_count);
    for (size_t i = 0; i < arguments.size(); ++i) arguments[i].size = sizes[i];
    const mk::Size3 groups = grid->groups();
    std::make_unique<mk::cpu::GroupRunner>()->run(
        {*kernel, kernel->cpu_entry, *grid, arguments, {addresses, arguments.size()}}, 0,
        uint64_t{groups[0]} * groups[1] * groups[2]);
    return nullptr;
  } catch (const std::exception& error) {
    failure = error.what();
    return failure.c_str();
  }
}
