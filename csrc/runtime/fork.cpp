#include "runtime/fork.h"

#include <pthread.h>

#include <atomic>
#include <thread>

namespace mk {
namespace {

constexpr int kForking = -1;

// The number of ForkSafeLocks, or kForking. Unlike a shared mutex this lets locks nest, because a
// waiting fork never keeps a new lock out.
std::atomic<int> holders = 0;
std::atomic<unsigned> generation = 0;

void before_fork() {
  for (int idle = 0; !holders.compare_exchange_weak(idle, kForking); idle = 0) {
    std::this_thread::yield();
  }
}

void in_parent() { holders = 0; }

void in_child() {
  ++generation;
  holders = 0;
}

[[maybe_unused]] const int registered = pthread_atfork(before_fork, in_parent, in_child);

}  // namespace

unsigned fork_generation() { return generation.load(std::memory_order_relaxed); }

ForkSafeLock::ForkSafeLock(std::mutex& mutex) : mutex_(mutex) {
  int seen = holders;
  while (seen == kForking || !holders.compare_exchange_weak(seen, seen + 1)) {
    if (seen == kForking) std::this_thread::yield();
    seen = holders;
  }
  mutex_.lock();
}

ForkSafeLock::~ForkSafeLock() {
  mutex_.unlock();
  --holders;
}

}  // namespace mk
