#include "backends/cpu/thread_pool.h"

#include <algorithm>
#include <chrono>

#include "runtime/interrupt.h"

namespace mk::cpu {
namespace {

// Small parts even out a slow core. Much smaller ones would break up the prefetcher's streams.
constexpr uint64_t kPartsPerThread = 16;

// Launches come in bursts, and waking a sleeping thread takes about this long.
constexpr auto kSpinTime = std::chrono::microseconds(100);

/// Sizes calls of the body so that they are long beside a look at the clock, yet end soon after an
/// interrupt or another thread's failure.
class Pace {
 public:
  uint64_t step() const { return step_; }

  void finish_step() {
    const auto now = InterruptTimer::Clock::now();
    step_ = now - last_ < kShortStep ? std::min(step_ * 4, kMaxStep) : (step_ + 1) / 2;
    last_ = now;
    timer_.poll(now);
  }

 private:
  static constexpr auto kShortStep = std::chrono::microseconds(50);
  // Bounds the delay where cheap threadgroups are followed by costly ones.
  static constexpr uint64_t kMaxStep = 256;

  uint64_t step_ = 1;
  InterruptTimer::Clock::time_point last_ = InterruptTimer::Clock::now();
  InterruptTimer timer_{last_};
};

template <typename Done>
bool spin_until(Done done) {
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  while (!done()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::yield();
  }
  return true;
}

}  // namespace

void ThreadPool::Job::work() noexcept {
  try {
    Pace pace;
    for (uint64_t first = 0; !failed && (first = next.fetch_add(part_size)) < count;) {
      for (const uint64_t end = std::min(first + part_size, count); first < end && !failed;) {
        const uint64_t last = std::min(first + pace.step(), end);
        body(first, last);
        first = last;
        pace.finish_step();
      }
    }
  } catch (...) {
    fail();
  }
}

void ThreadPool::Job::fail() noexcept {
  if (!failed.exchange(true)) failure = std::current_exception();
}

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void ThreadPool::run(uint64_t count, unsigned max_threads, const Body& body) {
  if (count <= 1) return body(0, count);
  const auto threads = static_cast<unsigned>(std::min<uint64_t>(count, max_threads));
  Job job{body, count, count, 0};
  if (threads <= 1 || in_use_.exchange(true)) {
    job.work();
  } else {
    job.part_size = std::max<uint64_t>(1, count / (threads * kPartsPerThread));
    job.helpers = threads - 1;
    start_helpers(job.helpers);
    publish(&job);
    job.work();
    publish(nullptr);
    wait_for_helpers(job);
    in_use_ = false;
  }
  if (job.failure) std::rethrow_exception(job.failure);
}

void ThreadPool::wait_for_helpers(Job& job) {
  InterruptTimer timer(InterruptTimer::Clock::now());
  while (!spin_until([&] { return job.helpers_working == 0; })) {
    std::this_thread::sleep_for(kSpinTime);
    try {
      if (!job.failed) timer.poll(InterruptTimer::Clock::now());
    } catch (...) {
      job.fail();
    }
  }
}

void ThreadPool::start_helpers(unsigned count) {
  try {
    while (helpers_.size() < count) {
      helpers_.emplace_back(&ThreadPool::help, this, static_cast<unsigned>(helpers_.size()));
    }
  } catch (const std::exception&) {
    return;  // The system allows no more threads. Those that exist will do the work.
  }
}

void ThreadPool::publish(Job* job) {
  {
    const std::lock_guard lock(mutex_);
    job_ = job;
    if (job) ++jobs_published_;
  }
  if (job) changed_.notify_all();
}

void ThreadPool::help(unsigned number) {
  uint64_t seen = 0;
  const auto is_new = [&] { return jobs_published_ != seen; };
  for (bool worked = false;;) {
    if (worked) spin_until(is_new);
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return stopping_ || is_new(); });
    if (stopping_) return;
    seen = jobs_published_;
    Job* job = job_;
    worked = job && number < job->helpers;
    if (!worked) continue;
    ++job->helpers_working;
    lock.unlock();
    job->work();
    --job->helpers_working;  // The job may be gone from here on.
  }
}

}  // namespace mk::cpu
