#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>

#include "runtime/buffer.h"
#include "runtime/fork.h"
#include "runtime/kernel.h"
#include "runtime/log.h"
#include "runtime/pool.h"

namespace mk {

enum class DeviceKind { metal, cuda, cpu };

std::string_view name_of(DeviceKind kind);

struct DeviceInfo {
  DeviceKind kind = DeviceKind::cpu;
  int index = 0;  ///< Among devices of its kind.
  std::string name;
  std::string details;  ///< For reports: family or architecture, and driver.
  uint32_t max_group_size = 0;
  size_t max_threadgroup_memory = 0;
  size_t max_buffer_size = 0;
  size_t memory_size = 0;
  uint32_t cores = 0;  ///< Threadgroups that run side by side; 0 if the driver does not say.
  bool has_simdgroup_matrix = false;
  bool has_tensors = false;        ///< Those of Metal 4.
  unsigned architecture = 0;       ///< On CUDA: 90 for sm_90.
  bool has_quick_doubles = false;  ///< On CUDA: at half the rate of floats.
};

/// A processor with one queue, on which work runs in order. Every method is thread-safe.
///
/// The public methods make the checks that all devices share, then call the back end's protected
/// ones. Those never see an empty buffer, transfer or grid, and are not called on a GPU after fork.
class Device {
 public:
  explicit Device(DeviceInfo info);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  const DeviceInfo& info() const { return info_; }
  /// "cpu", "metal", "cuda", "cuda:1".
  std::string label() const;

  /// At least `size` bytes, aligned for any type, from the pool. Queued work may still be using
  /// them, so the host must go through `write` or `synchronize`.
  BufferPtr allocate(size_t size);
  /// Gives the pool's idle memory back to the system.
  void empty_cache();
  size_t cached_bytes() const { return pool_.idle_bytes(); }

  /// Host memory as a buffer, without a copy; null where the device cannot do that.
  BufferPtr borrow_host(void* data, size_t size, Owner owner);
  /// Another library's memory on this device, given as Buffer::handle describes.
  BufferPtr adopt(void* handle, size_t size, Owner owner);

  /// Copies from the host, in queue order. `source` may change as soon as this returns.
  void write(const BufferPtr& buffer, size_t offset, const void* source, size_t size);
  /// Copies to the host what the work queued so far leaves in `buffer`.
  void read(const BufferPtr& buffer, size_t offset, void* destination, size_t size);

  /// A texture of the texels at `offset`, which is a multiple of a texel's size. It either shares
  /// them, as Texture::texels then shows, or copies them in queue order.
  TexturePtr make_texture(const TextureShape& shape, const BufferPtr& texels, size_t offset);
  /// Makes the memory that a texture was made from, or any other if it shares none, hold what the
  /// work queued so far leaves in it.
  void save_texels(const TexturePtr& texture, const BufferPtr& texels, size_t offset);
  /// It lasts as long as the device.
  const Sampler& sampler(const MkSampler& state);

  /// `bundle` must outlive the result.
  std::unique_ptr<Module> load(const MkBundle& bundle);

  /// Queues a kernel that this device built. `work` estimates its cost, in bytes moved or their
  /// equal in arithmetic, for back ends that must keep batches short.
  void launch(const Kernel& kernel, const Grid& grid, std::span<const Argument> arguments,
              uint64_t work = 0);
  /// The same for a kernel that `logs`, with its supplied parameters. It waits for the kernel, and
  /// fills `log` even if it then throws.
  virtual void launch_logged(const Kernel& kernel, const Grid& grid,
                             std::span<const Argument> arguments, KernelLog& log);
  /// Waits for all queued work, and throws if any of it failed.
  void synchronize();
  /// Makes what another library queues next on its `stream` follow the work queued here.
  void order_before(uintptr_t stream);

  /// Records the work queued from now until `stop_capture` in a trace, for a GPU debugger.
  virtual void start_capture(const std::string& path);
  virtual void stop_capture() {}

  /// False for a GPU in a forked child.
  bool usable() const;
  void require_usable() const;

 protected:
  /// Null if memory has run out. Destroying the result must be safe while queued work uses it.
  virtual std::unique_ptr<Buffer> do_allocate(size_t size) = 0;
  virtual std::unique_ptr<Buffer> do_borrow_host(void* data, size_t size, Owner owner) = 0;
  virtual std::unique_ptr<Buffer> do_adopt(void* handle, size_t size, Owner owner) = 0;
  virtual void do_write(const BufferPtr& buffer, size_t offset, const void* source,
                        size_t size) = 0;
  virtual void do_read(const BufferPtr& buffer, size_t offset, void* destination, size_t size) = 0;
  virtual TexturePtr do_make_texture(const TextureShape& shape, const BufferPtr& texels,
                                     size_t offset) {
    return std::make_shared<Texture>(shape, texels, offset);
  }
  virtual void do_save_texels(const TexturePtr& /*texture*/, const BufferPtr& /*texels*/,
                              size_t /*offset*/) {}
  virtual std::unique_ptr<Sampler> do_make_sampler(const MkSampler& state) {
    return std::make_unique<Sampler>(state);
  }
  virtual std::unique_ptr<Module> do_load(const MkBundle& bundle) = 0;
  virtual void do_launch(const Kernel& kernel, const Grid& grid,
                         std::span<const Argument> arguments, uint64_t work) = 0;
  virtual void do_synchronize() = 0;
  virtual void do_order_before(uintptr_t /*stream*/) { do_synchronize(); }

 private:
  KernelLog read_log(const BufferPtr& buffer);
  std::unique_ptr<Buffer> allocate_new(size_t size);
  BufferPtr share_foreign(std::unique_ptr<Buffer> buffer);

  DeviceInfo info_;
  unsigned fork_generation_ = fork_generation();
  Pool pool_;
  std::mutex samplers_mutex_;
  std::map<std::string, std::unique_ptr<Sampler>> samplers_;
};

}  // namespace mk
