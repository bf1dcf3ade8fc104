#include "backends/cuda/waiting.h"

#include <cstring>
#include <memory>
#include <thread>

#include "runtime/interrupt.h"

namespace mk::cuda {
namespace {

using Clock = InterruptTimer::Clock;

// A wait this long hides the cost of making an event.
constexpr auto kStreamSpinTime = std::chrono::microseconds(200);
// Spin at first, as the driver does. After this long, a nap adds under 0.1% to the wait.
constexpr auto kEventSpinTime = std::chrono::milliseconds(200);
constexpr auto kNapTime = std::chrono::microseconds(100);
constexpr std::string_view kFinishAction = "finish the queued work";

bool is_finished(const Driver& driver, Result answer) {
  if (answer == kNotReady) return false;
  driver.check(answer, kFinishAction);
  return true;
}

/// Unlike the stream, an event finishes even if other threads keep queueing work.
void wait_for_new_event(const Driver& driver, Clock::time_point start) {
  Event event = nullptr;
  driver.check(driver.create_event(&event, kEventDisableTiming), kFinishAction);
  const std::unique_ptr<CUevent_st, Result (*)(Event)> owned(event, driver.destroy_event);
  driver.check(driver.record_event(event, nullptr), kFinishAction);
  InterruptTimer timer(start);
  while (!is_finished(driver, driver.query_event(event))) {
    const Clock::time_point now = Clock::now();
    timer.poll(now);
    if (now - start > kEventSpinTime) std::this_thread::sleep_for(kNapTime);
  }
}

}  // namespace

void wait_for_stream(const Driver& driver) {
  const Clock::time_point start = Clock::now();
  while (!is_finished(driver, driver.query_stream(nullptr))) {
    if (Clock::now() - start > kStreamSpinTime) return wait_for_new_event(driver, start);
  }
}

bool Mailbox::download(const Driver& driver, void* destination, Address source, size_t size) {
  if (size > kSize || in_use_.exchange(true)) return false;
  const auto leave = [](std::atomic<bool>* flag) { *flag = false; };
  const std::unique_ptr<std::atomic<bool>, decltype(leave)> use(&in_use_, leave);
  if (!memory_) {
    void* pinned = nullptr;
    if (driver.allocate_pinned(&pinned, kSize, 0) != kSuccess) return false;
    memory_ = pinned;
  }
  // If the wait is interrupted this copy still arrives, but before that of the next download.
  driver.check(driver.queue_copy_to_host(memory_, source, size, nullptr), "copy from the GPU");
  wait_for_stream(driver);
  std::memcpy(destination, memory_, size);
  return true;
}

}  // namespace mk::cuda
