// A stack of its own for each GPU thread that has to stop half way, at a barrier or a SIMD call.
#pragma once

#include <cstddef>

namespace mk::cpu {

class Fiber {
 public:
  using Function = void (*)(void* argument) noexcept;

  /// Fibers with different numbers start their stacks on different cache sets.
  explicit Fiber(unsigned number);
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber();

  /// Makes the next `resume` call `function`. Whatever the fiber was doing is abandoned.
  void reset(Function function, void* argument);
  /// Runs the fiber until it suspends or its function returns.
  void resume();
  /// From inside the fiber: goes back to whoever resumed it.
  void suspend();

 private:
  static void start(Fiber* self);

  std::byte* mapping_;
  // Only AddressSanitizer needs to know where the resumer's stack lies.
  const void* resumer_stack_ = nullptr;
  size_t resumer_stack_size_ = 0;
  size_t stagger_;
  void* stack_pointer_ = nullptr;
  void* resumer_stack_pointer_ = nullptr;
  Function function_ = nullptr;
  void* argument_ = nullptr;
};

}  // namespace mk::cpu
