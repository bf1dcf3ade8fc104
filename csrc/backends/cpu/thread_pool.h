#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace mk::cpu {

/// Spreads a range of numbers over the calling thread and some helpers, which start on first need.
class ThreadPool {
 public:
  using Body = std::function<void(uint64_t first, uint64_t last)>;

  ThreadPool() = default;
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  /// Calls `body` on parts that cover 0 to `count - 1`, and rethrows the first exception. A caller
  /// that finds the helpers busy does its work alone, since the cores are taken anyway. An
  /// interrupt, like any exception, leaves the remaining parts undone.
  void run(uint64_t count, unsigned max_threads, const Body& body);

 private:
  struct Job {
    const Body& body;
    uint64_t count;
    uint64_t part_size;
    unsigned helpers;
    std::atomic<uint64_t> next = 0;
    std::atomic<unsigned> helpers_working = 0;
    std::atomic<bool> failed = false;
    std::exception_ptr failure = nullptr;

    void work() noexcept;
    void fail() noexcept;
  };

  void wait_for_helpers(Job& job);
  void start_helpers(unsigned count);
  void publish(Job* job);
  void help(unsigned number);

  std::atomic<bool> in_use_ = false;  // Not a mutex: a signal handler may call `run` inside `run`.
  std::vector<std::thread> helpers_;

  std::mutex mutex_;
  std::condition_variable changed_;
  Job* job_ = nullptr;
  bool stopping_ = false;
  std::atomic<uint64_t> jobs_published_ = 0;
};

}  // namespace mk::cpu
