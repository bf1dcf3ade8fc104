#pragma once

#include <atomic>
#include <cstddef>
#include <memory>

namespace mk {

/// A block of memory that one device's kernels can use. Each back end derives its own kind.
class Buffer {
 public:
  Buffer(void* handle, std::byte* host, size_t size) : handle_(handle), host_(host), size_(size) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  virtual ~Buffer() = default;

  /// What DLPack calls the data pointer: an address, or on Metal an id<MTLBuffer>.
  void* handle() const { return handle_; }
  /// Where the host sees the memory once queued work has finished; null if it cannot.
  std::byte* host() const { return host_; }
  size_t size() const { return size_; }

  /// Notes that another library has been given this memory, if only to use it in our queue's order.
  virtual void note_lent() {}
  /// Notes that another library can queue work on this memory, out of our sight.
  void mark_exported() { exported_ = true; }
  bool exported() const { return exported_; }

 private:
  void* handle_;
  std::byte* host_;
  size_t size_;
  std::atomic<bool> exported_ = false;
};

using BufferPtr = std::shared_ptr<Buffer>;

/// Keeps somebody else's memory alive. Dropping one may wait for the caller's own locks (such as
/// Python's), so never drop it under a lock or on a driver's thread.
using Owner = std::shared_ptr<void>;

}  // namespace mk
