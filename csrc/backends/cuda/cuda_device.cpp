// An NVIDIA GPU as a device. Work goes on the legacy default stream, where PyTorch and CuPy put
// theirs unless told otherwise, so memory shared with them stays in order without any events.
#include <array>

#include "abi/cuda.h"
#include "backends/cuda/cuda_module.h"
#include "backends/cuda/grid_split.h"
#include "backends/cuda/staging.h"
#include "backends/cuda/waiting.h"
#include "runtime/backend.h"
#include "runtime/errors.h"
#include "runtime/guest_stream.h"
#include "runtime/linear.h"

namespace mk::cuda {
namespace {

constexpr Stream kStream = nullptr;
// Metal's limit, so that a kernel which runs here also fits there.
constexpr size_t kMaxThreadgroupMemory = size_t{32} * 1024;

Address address_of(const Buffer& buffer, size_t offset) {
  return static_cast<std::byte*>(buffer.handle()) + offset;
}

class OwnBuffer : public Buffer {
 public:
  OwnBuffer(Context& context, Address address, size_t size)
      : Buffer(address, nullptr, size), context_(context) {}

  ~OwnBuffer() override {
    context_.clean_up([&](const Driver& driver) {
      driver.synchronize_context();  // Another library's stream may be using it too.
      driver.free(handle());
    });
  }

 private:
  Context& context_;
};

/// Knows when all that we have queued has been waited for, which asking the driver takes 2 us.
class Progress {
 public:
  /// Counts a call that may queue work once that call is over, however it ends.
  class Queueing {
   public:
    explicit Queueing(Progress& progress) : progress_(progress) {}
    Queueing(const Queueing&) = delete;
    Queueing& operator=(const Queueing&) = delete;
    ~Queueing() { ++progress_.queued_; }

   private:
    Progress& progress_;
  };

  template <typename Wait>
  void wait(Wait until_idle) {
    const uint64_t queued = queued_;
    until_idle();
    finished_ = queued;
  }

  bool is_finished() const { return finished_ == queued_; }

 private:
  std::atomic<uint64_t> queued_ = 0, finished_ = 0;
};

class AdoptedBuffer : public Buffer {
 public:
  AdoptedBuffer(Context& context, Address address, size_t size, Owner owner,
                const Progress& progress)
      : Buffer(address, nullptr, size),
        context_(context),
        progress_(progress),
        owner_(std::move(owner)) {}

  ~AdoptedBuffer() override {
    if (is_guests_ || (!is_lent_ && progress_.is_finished())) return;
    // The owner may reuse the memory at once, on a stream that does not wait for ours.
    context_.clean_up([](const Driver& driver) { driver.synchronize_stream(kStream); });
  }

  void note_lent() override { is_lent_ = true; }

 private:
  Context& context_;
  const Progress& progress_;
  Owner owner_;
  std::atomic<bool> is_lent_ = false;
  bool is_guests_ = GuestStream::current().has_value();
};

/// A launch's arguments, in the form that abi/cuda.h describes.
class Parameters {
 public:
  Parameters(Device& device, const Kernel& kernel, std::span<const Argument> arguments,
             unsigned workspace_bytes)
      : shared_bytes(workspace_bytes),
        device_(device),
        uploads_(device),
        values_(arguments.size()) {
    pointers_.reserve(arguments.size() + 1);
    pointers_.push_back(&grid);
    for (size_t i = 0; i < arguments.size(); ++i) {
      pointers_.push_back(convert(kernel.parameters()[i], arguments[i], values_[i]));
    }
  }

  void** pointers() { return pointers_.data(); }

  MkCudaGrid grid{};
  unsigned shared_bytes;

 private:
  struct Value {
    Address address = nullptr;
    unsigned shared_offset = 0;
    std::string bytes;
  };

  void* convert(const MkParameter& parameter, const Argument& argument, Value& value) {
    if (parameter.binding == MkBinding::threadgroup) {
      value.shared_offset =
          (shared_bytes + parameter.alignment - 1) / parameter.alignment * parameter.alignment;
      shared_bytes = value.shared_offset + static_cast<unsigned>(argument.padded_size());
      return &value.shared_offset;
    }
    if (parameter.binding == MkBinding::pointer) {
      value.address = uploads_.address_of(parameter, argument);
      return static_cast<void*>(&value.address);
    }
    if (argument.holds_addresses()) {
      value.bytes = uploads_.bytes_of(parameter, argument);
      return value.bytes.data();
    }
    if (argument.bytes) return const_cast<void*>(argument.bytes);
    value.bytes.resize(parameter.size);  // Zeros, for a parameter that is switched off.
    if (argument.buffer) {
      device_.read(argument.buffer, argument.offset, value.bytes.data(), parameter.size);
    }
    return value.bytes.data();
  }

  Device& device_;
  Uploads uploads_;
  std::vector<Value> values_;
  std::vector<void*> pointers_;
};

class CudaDevice : public Device {
 public:
  CudaDevice(DeviceInfo info, const Driver& driver, int handle, unsigned max_shared_bytes)
      : Device(std::move(info)),
        context_(driver, handle),
        driver_(context_.driver()),
        max_shared_bytes_(max_shared_bytes) {}

 protected:
  std::unique_ptr<Buffer> do_allocate(size_t size) override {
    const Context::Scope scope(context_);
    Address address = nullptr;
    const Result result = driver_.allocate(&address, size);
    if (result == kOutOfMemory) return nullptr;
    driver_.check(result, "allocate memory");
    return std::make_unique<OwnBuffer>(context_, address, size);
  }

  std::unique_ptr<Buffer> do_borrow_host(void* /*data*/, size_t /*size*/,
                                         Owner /*owner*/) override {
    return nullptr;
  }

  std::unique_ptr<Buffer> do_adopt(void* handle, size_t size, Owner owner) override {
    return std::make_unique<AdoptedBuffer>(context_, handle, size, std::move(owner), progress_);
  }

  void do_write(const BufferPtr& buffer, size_t offset, const void* source, size_t size) override {
    const Context::Scope scope(context_);
    const Progress::Queueing queueing(progress_);
    Address destination = address_of(*buffer, offset);
    if (size > Mailbox::kSize) wait_for_stream(driver_);  // Else the copy would, deaf to signals.
    if (size >= Staging::kLeastSize && staging_.upload(destination, source, size)) return;
    driver_.check(driver_.copy_to_device(destination, source, size), "copy to the GPU");
  }

  void do_read(const BufferPtr& buffer, size_t offset, void* destination, size_t size) override {
    const Context::Scope scope(context_);
    const Progress::Queueing queueing(progress_);
    Address source = address_of(*buffer, offset);
    if (mailbox_.download(driver_, destination, source, size)) return;
    wait_for_stream(driver_);
    if (size >= Staging::kLeastSize && staging_.download(destination, source, size)) return;
    driver_.check(driver_.copy_to_host(destination, source, size), "copy from the GPU");
  }

  std::unique_ptr<Module> do_load(const MkBundle& bundle) override {
    return std::make_unique<CudaModule>(context_, bundle, info().architecture, max_shared_bytes_);
  }

  void do_launch(const Kernel& kernel, const Grid& grid, std::span<const Argument> arguments,
                 uint64_t /*work*/) override {
    if (std::min(grid.group_size[2], grid.threads[2]) > kMaxPortableGroupDepth) {
      throw ValueError(text(kernel.signature().name, ": group_size is ", grid.group_size[2],
                            " along z; on CUDA use at most ", kMaxPortableGroupDepth));
    }
    const Context::Scope scope(context_);
    const Progress::Queueing queueing(progress_);
    const auto& built = static_cast<const CudaKernel&>(kernel);
    const unsigned workspace_bytes = built.workspace_bytes(grid);
    Parameters parameters(*this, kernel, arguments, workspace_bytes);
    if (workspace_bytes > 0 && parameters.shared_bytes > built.max_dynamic_shared_bytes) {
      throw ValueError(text(kernel.signature().name, ": its matmul2d needs ", workspace_bytes,
                            " bytes of shared memory, which with its threadgroup memory is more ",
                            "than this GPU has; use smaller tiles or groups"));
    }
    std::ranges::copy(grid.group_size, parameters.grid.dispatch_size);
    std::ranges::copy(grid.groups(), parameters.grid.groups);
    std::ranges::copy(grid.threads, parameters.grid.threads);
    const std::optional<uintptr_t> guest = GuestStream::current();
    auto* const stream = guest ? reinterpret_cast<Stream>(*guest) : kStream;
    for_each_part(grid, [&](const GridPart& part) {
      std::ranges::copy(part.first_group, parameters.grid.first_group);
      const Result result =
          driver_.launch(built.function, part.groups[0], part.groups[1], part.groups[2],
                         part.group_size[0], part.group_size[1], part.group_size[2],
                         parameters.shared_bytes, stream, parameters.pointers(), nullptr);
      if (result == kOutOfMemory) {
        throw MemoryError(text(kernel.signature().name,
                               ": the GPU has no room for a stack of this ",
                               "size for every thread that it can run; use smaller local arrays, ",
                               "or free other arrays on this GPU"));
      }
      if (result != kSuccess) driver_.check(result, text("launch ", kernel.signature().name));
    });
  }

  void do_synchronize() override {
    if (!context_.opened()) return;
    const Context::Scope scope(context_);
    progress_.wait([&] { wait_for_stream(driver_); });
  }

  void do_order_before(uintptr_t stream) override {
    const Context::Scope scope(context_);
    constexpr std::string_view kAction = "make another library's stream wait";
    Event event = nullptr;
    driver_.check(driver_.create_event(&event, kEventDisableTiming), kAction);
    const std::unique_ptr<CUevent_st, Result (*)(Event)> owned(event, driver_.destroy_event);
    driver_.check(driver_.record_event(event, kStream), kAction);
    driver_.check(driver_.stream_wait_event(reinterpret_cast<Stream>(stream), event, 0), kAction);
  }

 private:
  Context context_;
  const Driver& driver_;
  unsigned max_shared_bytes_;
  Staging staging_{context_};
  Mailbox mailbox_;
  Progress progress_;
};

std::unique_ptr<Device> describe_device(const Driver& driver, int index) {
  constexpr std::string_view kAction = "describe the GPU";
  int handle = 0, version = 0;
  size_t memory = 0;
  std::array<char, 256> name{};
  driver.check(driver.device_get(&handle, index), kAction);
  driver.check(driver.get_version(&version), kAction);
  driver.check(driver.device_memory(&memory, handle), kAction);
  driver.check(driver.device_name(name.data(), static_cast<int>(name.size()) - 1, handle), kAction);
  const auto attribute = [&](DeviceAttribute which) {
    int value = 0;
    driver.check(driver.device_attribute(&value, which, handle), kAction);
    return static_cast<uint32_t>(value);
  };
  const unsigned architecture = attribute(DeviceAttribute::compute_capability_major) * 10 +
                                attribute(DeviceAttribute::compute_capability_minor);
  DeviceInfo info{
      .kind = DeviceKind::cuda,
      .index = index,
      .name = name.data(),
      .details =
          text("sm_", architecture, ", driver for CUDA ", version / 1000, '.', version % 1000 / 10),
      .max_group_size = attribute(DeviceAttribute::max_threads_per_block),
      .max_threadgroup_memory = kMaxThreadgroupMemory,
      .max_buffer_size = memory,
      .memory_size = memory,
      .cores = attribute(DeviceAttribute::multiprocessor_count),
      .has_simdgroup_matrix = true,
      .has_tensors = true,
      .architecture = architecture,
      .has_quick_doubles = attribute(DeviceAttribute::float_to_double_rate) <= 2,
  };
  return std::make_unique<CudaDevice>(std::move(info), driver, handle,
                                      attribute(DeviceAttribute::max_shared_bytes_on_request));
}

}  // namespace
}  // namespace mk::cuda

mk::Discovery mk::discover_cuda() {
  Discovery discovery;
  try {
    const cuda::Driver driver = cuda::open_driver();
    int count = 0;
    driver.check(driver.device_count(&count), "count the GPUs");
    if (count == 0) throw DeviceError("NVIDIA's driver sees no GPU; check CUDA_VISIBLE_DEVICES");
    for (int index = 0; index < count; ++index) {
      discovery.devices.push_back(cuda::describe_device(driver, index));
    }
  } catch (const Error& error) {
    discovery.devices.clear();
    discovery.why_missing = error.what();
  }
  return discovery;
}
