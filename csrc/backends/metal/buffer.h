#pragma once

#import <Metal/Metal.h>

#include <cstdint>
#include <memory>

#include "backends/metal/objc.h"
#include "runtime/buffer.h"

namespace mk::metal {

class MetalBuffer final : public Buffer {
 public:
  /// Null if memory has run out.
  static std::unique_ptr<Buffer> allocate(id<MTLDevice> device, size_t size);
  /// Null unless Metal can use the memory where it lies.
  static std::unique_ptr<Buffer> borrow(id<MTLDevice> device, void* data, size_t size, Owner owner);
  static std::unique_ptr<Buffer> adopt(id<MTLDevice> device, void* handle, size_t size,
                                       Owner owner);

  static MetalBuffer& of(const BufferPtr& buffer) { return static_cast<MetalBuffer&>(*buffer); }

  id<MTLBuffer> object() const { return object_.get(); }
  /// Borrowed or adopted, so that other buffers may cover the same memory.
  bool foreign() const { return foreign_; }
  bool overlaps_on_host(const Buffer& other) const;

  /// The number of the last batch that used this buffer. The queue's lock guards it.
  uint64_t last_use = 0;

 private:
  MetalBuffer(id<MTLBuffer> object, size_t size, bool foreign, Owner owner);

  bool foreign_;
  Owner owner_;  // Declared first, so that the memory outlasts our reference to its MTLBuffer.
  Retained<id<MTLBuffer>> object_;
};

}  // namespace mk::metal
