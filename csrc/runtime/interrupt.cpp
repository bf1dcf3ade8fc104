#include "runtime/interrupt.h"

#include <atomic>

namespace mk {
namespace {

std::atomic<void (*)()> interrupt_check = nullptr;
thread_local unsigned uninterruptible_depth = 0;

}  // namespace

void set_interrupt_check(void (*check)()) { interrupt_check = check; }

void check_interrupt() {
  if (const auto check = interrupt_check.load(); check && uninterruptible_depth == 0) check();
}

Uninterruptible::Uninterruptible() { ++uninterruptible_depth; }

Uninterruptible::~Uninterruptible() { --uninterruptible_depth; }

}  // namespace mk
