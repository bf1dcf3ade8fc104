// Waits that can be interrupted, which the driver's own cannot. Call them with the context current.
#pragma once

#include <atomic>

#include "backends/cuda/driver.h"

namespace mk::cuda {

/// Returns once the work now on the default stream has finished, and throws if it failed.
void wait_for_stream(const Driver& driver);

/// Pinned memory for short results. A copy into it is queued straight behind the work, whereas one
/// into ordinary memory must either block in the driver or start only after a wait.
class Mailbox {
 public:
  static constexpr size_t kSize = size_t{256} << 10;

  /// False, with nothing copied, if it is too small, in use, or cannot be allocated.
  bool download(const Driver& driver, void* destination, Address source, size_t size);

 private:
  std::atomic<bool> in_use_ = false;  // Not a mutex: a signal handler may come here during a wait.
  void* memory_ = nullptr;
};

}  // namespace mk::cuda
