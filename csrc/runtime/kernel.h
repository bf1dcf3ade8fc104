// A kernel on one device, and what a launch gives it.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "abi/bundle.h"
#include "runtime/buffer.h"

namespace mk {

using Size3 = std::array<uint32_t, 3>;

/// Metal's limit on bytes that are bound without a buffer, applied on every device.
constexpr size_t kMaxInlineBytes = 4096;
/// Metal's granularity for threadgroup memory that is sized at launch.
constexpr size_t kThreadgroupAlignment = 16;

struct Grid {
  Size3 threads = {1, 1, 1};  ///< The total. Groups at the edge shrink to fit it.
  Size3 group_size = {1, 1, 1};

  Size3 groups() const;
  uint64_t threads_per_group() const;
};

/// What is bound to one parameter: part of a buffer, inline bytes, or threadgroup memory.
struct Argument {
  BufferPtr buffer;
  size_t offset = 0;
  const void* bytes = nullptr;  ///< Copied by the launch.
  size_t size = 0;              ///< Of `bytes`, or of threadgroup memory.

  static Argument of_buffer(BufferPtr buffer, size_t offset = 0) {
    return {std::move(buffer), offset, nullptr, 0};
  }
  static Argument of_bytes(const void* bytes, size_t size) { return {nullptr, 0, bytes, size}; }
  static Argument of_threadgroup_memory(size_t size) { return {nullptr, 0, nullptr, size}; }

  /// The threadgroup memory that this takes up.
  size_t padded_size() const {
    return (size + kThreadgroupAlignment - 1) / kThreadgroupAlignment * kThreadgroupAlignment;
  }
};

/// A kernel that is ready to launch. Each back end derives its own kind.
class Kernel {
 public:
  Kernel(const MkKernel& signature, uint32_t max_group_size, size_t static_threadgroup_memory);
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  virtual ~Kernel() = default;

  const MkKernel& signature() const { return signature_; }
  std::span<const MkParameter> parameters() const {
    return {signature_.parameters, signature_.parameter_count};
  }
  /// May be under the device's limit, when the kernel needs many registers.
  uint32_t max_group_size() const { return max_group_size_; }

  /// Throws unless a launch keeps the rules that every device shares.
  void check_launch(const Grid& grid, std::span<const Argument> arguments,
                    size_t max_threadgroup_memory) const;

 private:
  const MkKernel& signature_;
  uint32_t max_group_size_;
  size_t static_threadgroup_memory_;
};

/// A bundle on one device. It loads each image when a kernel first needs it.
class Module {
 public:
  virtual ~Module() = default;

  /// Called until it succeeds, then never again for that kernel. Calls for different kernels can
  /// come from several threads at once.
  virtual std::unique_ptr<Kernel> build(unsigned unit, unsigned index_in_unit) = 0;
};

}  // namespace mk
