#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "runtime/buffer.h"

namespace mk {

/// Idle buffers kept for reuse, since fresh ones cost a driver call or a page fault per page.
class Pool {
 public:
  explicit Pool(size_t max_idle_bytes) : max_idle_bytes_(max_idle_bytes) {}

  /// The size to allocate for a request, so that similar requests share buffers. It wastes at most
  /// an eighth, beyond a small minimum.
  static size_t size_class(size_t size);

  /// An idle buffer of exactly this size, or null.
  std::unique_ptr<Buffer> take(size_t size);
  /// Keeps `buffer`, and frees the longest idle ones to stay within the limit.
  void give(std::unique_ptr<Buffer> buffer);
  void clear();
  size_t idle_bytes() const;

 private:
  using Buffers = std::list<std::unique_ptr<Buffer>>;

  mutable std::mutex mutex_;
  Buffers oldest_first_;
  std::multimap<size_t, Buffers::iterator> by_size_;  // Equal sizes stay oldest first.
  size_t idle_bytes_ = 0;
  size_t max_idle_bytes_;
};

}  // namespace mk
