// One fault for each sanitizer to find, to show that it is watching. `.ci/sanitizers` runs them.
#include <array>
#include <atomic>
#include <string_view>
#include <thread>

#include "backends/cpu/fiber.h"
#include "backends/cpu/thread_pool.h"

namespace {

void overrun_a_fibers_array(int index) {
  mk::cpu::Fiber fiber(0);
  const auto overrun = [](void* argument) noexcept {
    std::array<int, 2> numbers{};
    *(numbers.begin() + *static_cast<int*>(argument)) = 1;
  };
  fiber.reset(overrun, &index);
  fiber.resume();
}

void race_on_the_pool() {
  std::atomic<int> arrived = 0;
  uint64_t unguarded = 0;
  mk::cpu::ThreadPool().run(2, 2, [&](uint64_t first, uint64_t) {
    // Relaxed, so that it makes two threads take part without ordering them.
    arrived.fetch_add(1, std::memory_order_relaxed);
    for (int turn = 0; turn < 1000 || arrived.load(std::memory_order_relaxed) < 2; ++turn) {
      unguarded += first;
      std::this_thread::yield();
    }
  });
}

}  // namespace

// The count of arguments is 2, which the compiler cannot know.
int main(int count, char** arguments) {
  const std::string_view fault = count == 2 ? arguments[1] : "";
  if (fault == "overrun") overrun_a_fibers_array(count);
  if (fault == "race") race_on_the_pool();
  if (fault == "shift") return static_cast<int>(1U << (static_cast<unsigned>(count) * 20U));
  return 0;
}
