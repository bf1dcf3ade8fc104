#include "backends/metal/buffer.h"

#include <unistd.h>

#include <algorithm>

#include "runtime/errors.h"
#include "runtime/physical_memory.h"

namespace mk::metal {
namespace {

/// Metal hands out address space without limit, and the Mac then swaps until it stalls. So, like
/// MLX, stop at half as much again as the GPU can keep resident, and short of all memory.
uint64_t allocation_limit(id<MTLDevice> device) {
  const uint64_t resident = device.recommendedMaxWorkingSetSize;
  const uint64_t physical = physical_memory();
  return std::min(resident + resident / 2, physical - physical / 20);
}

std::byte* host_address(id<MTLBuffer> object) {
  // A managed buffer has an address too, but what lies there may be stale.
  if (object.storageMode != MTLStorageModeShared) return nullptr;
  return static_cast<std::byte*>([object contents]);
}

}  // namespace

MetalBuffer::MetalBuffer(id<MTLBuffer> object, size_t size, bool foreign, Owner owner)
    : Buffer((__bridge void*)object, host_address(object), size),
      foreign_(foreign),
      owner_(std::move(owner)),
      object_(object) {}

std::unique_ptr<Buffer> MetalBuffer::allocate(id<MTLDevice> device, size_t size) {
  if (device.currentAllocatedSize + size > allocation_limit(device)) return nullptr;
  id<MTLBuffer> object = [device newBufferWithLength:size options:MTLResourceStorageModeShared];
  if (!object) return nullptr;
  return std::unique_ptr<Buffer>(new MetalBuffer(object, size, false, nullptr));
}

std::unique_ptr<Buffer> MetalBuffer::borrow(id<MTLDevice> device, void* data, size_t size,
                                            Owner owner) {
  const auto page = static_cast<size_t>(getpagesize());
  // Metal takes whole pages. The rest of the last one is mapped, and no kernel touches it.
  const size_t length = (size + page - 1) / page * page;
  if (reinterpret_cast<uintptr_t>(data) % page != 0 || length > device.maxBufferLength) {
    return nullptr;
  }
  // No deallocator: Metal would call it on a thread of its own, where no Owner may be dropped.
  id<MTLBuffer> object = [device newBufferWithBytesNoCopy:data
                                                   length:length
                                                  options:MTLResourceStorageModeShared
                                              deallocator:nil];
  if (!object) return nullptr;
  return std::unique_ptr<Buffer>(new MetalBuffer(object, size, true, std::move(owner)));
}

std::unique_ptr<Buffer> MetalBuffer::adopt(id<MTLDevice> device, void* handle, size_t size,
                                           Owner owner) {
  id<MTLBuffer> object = (__bridge id<MTLBuffer>)handle;
  if (!object) throw ValueError("this Metal tensor has no buffer; evaluate it first");
  // Validation layers wrap devices, so one GPU can have several objects.
  if (object.device.registryID != device.registryID) {
    throw ValueError(text("this Metal tensor is on '", to_string(object.device.name), "', not on '",
                          to_string(device.name), "'; copy it through a NumPy array"));
  }
  if (object.length < size) {
    throw ValueError(text("this Metal tensor spans ", size, " bytes but its buffer has only ",
                          object.length, "; check its shape, strides and offset"));
  }
  return std::unique_ptr<Buffer>(new MetalBuffer(object, size, true, std::move(owner)));
}

bool MetalBuffer::overlaps_on_host(const Buffer& other) const {
  const auto mine = reinterpret_cast<uintptr_t>(host());
  const auto theirs = reinterpret_cast<uintptr_t>(other.host());
  return mine && theirs && mine < theirs + other.size() && theirs < mine + size();
}

}  // namespace mk::metal
