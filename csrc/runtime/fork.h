// Staying safe across fork(), which copies locks but not the threads that hold them.
#pragma once

#include <mutex>

#include "runtime/interrupt.h"

namespace mk {

/// A number that is different in every forked child from what it was in the parent.
unsigned fork_generation();

/// Holds a mutex, and makes fork() wait meanwhile, so that a child never inherits it locked.
class ForkSafeLock {
 public:
  explicit ForkSafeLock(std::mutex& mutex);
  ForkSafeLock(const ForkSafeLock&) = delete;
  ForkSafeLock& operator=(const ForkSafeLock&) = delete;
  ~ForkSafeLock();

 private:
  Uninterruptible uninterruptible_;  // The check could wait for a thread that wants to fork.
  std::mutex& mutex_;
};

}  // namespace mk
