// Letting the embedding program stop long work, as Python does on Ctrl-C.
#pragma once

#include <chrono>

namespace mk {

/// How long work goes on between checks. Anything shorter is never checked, and so pays nothing.
constexpr auto kInterruptInterval = std::chrono::milliseconds(50);

/// `check` throws to stop the calling thread's work. It may run any code, our own ops included.
void set_interrupt_check(void (*check)());

/// Calls the check. Hold no lock that is not a ForkSafeLock.
void check_interrupt();

/// Calls the check once in each interval of one piece of work.
class InterruptTimer {
 public:
  using Clock = std::chrono::steady_clock;

  explicit InterruptTimer(Clock::time_point start) : due_(start + kInterruptInterval) {}

  void poll(Clock::time_point now) {
    if (now < due_) return;
    due_ = now + kInterruptInterval;
    check_interrupt();
  }

 private:
  Clock::time_point due_;
};

/// Switches the check off on this thread, for as long as it lives.
class Uninterruptible {
 public:
  Uninterruptible();
  Uninterruptible(const Uninterruptible&) = delete;
  Uninterruptible& operator=(const Uninterruptible&) = delete;
  ~Uninterruptible();
};

}  // namespace mk
