#include "backends/cpu/thread_pool.h"

#include <algorithm>
#include <chrono>
#include <system_error>

namespace mk::cpu {
namespace {

// Small parts even out a slow core. Much smaller ones would break up the prefetcher's streams.
constexpr uint64_t kPartsPerThread = 16;

// Launches come in bursts, and waking a sleeping thread takes about this long.
constexpr auto kSpinTime = std::chrono::microseconds(100);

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
    for (uint64_t first = 0; !failed && (first = next.fetch_add(part_size)) < count;) {
      body(first, std::min(first + part_size, count));
    }
  } catch (...) {
    if (!failed.exchange(true)) failure = std::current_exception();
  }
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
  const auto threads = static_cast<unsigned>(std::min<uint64_t>(count, max_threads));
  std::unique_lock use(in_use_, std::defer_lock);
  if (threads <= 1 || !use.try_lock()) return body(0, count);

  start_helpers(threads - 1);
  Job job{body, count, std::max<uint64_t>(1, count / (threads * kPartsPerThread)), threads - 1};
  publish(&job);
  job.work();
  publish(nullptr);
  while (!spin_until([&] { return job.helpers_working == 0; })) {
    std::this_thread::sleep_for(kSpinTime);
  }
  if (job.failure) std::rethrow_exception(job.failure);
}

void ThreadPool::start_helpers(unsigned count) {
  try {
    while (helpers_.size() < count) {
      helpers_.emplace_back(&ThreadPool::help, this, static_cast<unsigned>(helpers_.size()));
    }
  } catch (const std::system_error&) {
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
