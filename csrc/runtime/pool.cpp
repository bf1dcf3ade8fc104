#include "runtime/pool.h"

#include <algorithm>
#include <bit>

#include "runtime/fork.h"

namespace mk {
namespace {

constexpr size_t kSmallestClass = 256;
constexpr size_t kClassesPerDoubling = 8;
// Metal allows only so many live buffers, whatever their size.
constexpr size_t kMaxIdleBuffers = 4096;

}  // namespace

size_t Pool::size_class(size_t size) {
  const size_t step = std::max(kSmallestClass, std::bit_floor(size) / kClassesPerDoubling);
  return std::max(kSmallestClass, (size + step - 1) / step * step);
}

std::unique_ptr<Buffer> Pool::take(size_t size) {
  const ForkSafeLock lock(mutex_);
  auto [first, last] = by_size_.equal_range(size);
  if (first == last) return nullptr;
  const auto newest = std::prev(last);  // The likeliest to be in cache.
  auto buffer = std::move(*newest->second);
  oldest_first_.erase(newest->second);
  by_size_.erase(newest);
  idle_bytes_ -= size;
  return buffer;
}

void Pool::give(std::unique_ptr<Buffer> buffer) {
  const size_t size = buffer->size();
  if (size > max_idle_bytes_) return;
  Buffers evicted;  // Freed after the lock is released, since freeing can wait for the device.
  const ForkSafeLock lock(mutex_);
  by_size_.emplace(size, oldest_first_.insert(oldest_first_.end(), std::move(buffer)));
  idle_bytes_ += size;
  while (idle_bytes_ > max_idle_bytes_ || oldest_first_.size() > kMaxIdleBuffers) {
    const size_t oldest_size = oldest_first_.front()->size();
    by_size_.erase(by_size_.lower_bound(oldest_size));
    idle_bytes_ -= oldest_size;
    evicted.splice(evicted.end(), oldest_first_, oldest_first_.begin());
  }
}

void Pool::clear() {
  Buffers evicted;
  const ForkSafeLock lock(mutex_);
  by_size_.clear();
  evicted.swap(oldest_first_);
  idle_bytes_ = 0;
}

size_t Pool::idle_bytes() const {
  const ForkSafeLock lock(mutex_);
  return idle_bytes_;
}

}  // namespace mk
