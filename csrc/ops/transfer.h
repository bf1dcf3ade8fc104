// Moving arrays between devices. Host memory is an array on the CPU device.
#pragma once

#include "ops/array.h"

namespace mk {

/// Memory that somebody else allocated, at an address that is a multiple of the element size.
struct ForeignMemory {
  void* handle;  ///< As Buffer::handle describes.
  size_t byte_offset;
  DType dtype;
  Dims shape;
  Dims strides;
  bool writable;
};

/// A view of memory that is on `device` already.
Array adopt(Device& device, ForeignMemory memory, Owner owner);

/// A view of the same memory from `device`, once the work queued on it so far is done; absent
/// where the two cannot share it.
OptionalArray share(const Array& array, Device& device);

/// A new array on `device`.
Array copy_to(const Array& array, Device& device);

/// Copies a dense array into a CPU array of the same type and shape, and no other memory.
void download_into(const Array& array, const Array& destination);

}  // namespace mk
