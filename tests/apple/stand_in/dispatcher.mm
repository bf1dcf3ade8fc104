#include "dispatcher.h"

#include <limits>
#include <numeric>

namespace stand_in {
namespace {

constexpr NSUInteger kMaxInlineBytes = 4096;
constexpr NSUInteger kThreadgroupGranule = 16;
constexpr NSUInteger kConstantAlignment = 4;

std::array<NSUInteger, 3> axes_of(MTLSize size) { return {size.width, size.height, size.depth}; }

bool is_constant(const MkParameter& parameter) {
  return std::string_view(parameter.declared_type).find("constant") != std::string_view::npos;
}

}  // namespace

std::span<std::byte> Dispatcher::Binding::memory() {
  return buffer ? buffer->_memory.bytes.subspan(offset) : bytes;
}

std::vector<MkParameter> Dispatcher::parameters() const {
  const mk::Kernel& kernel = *pipeline_->_kernel;
  std::vector<MkParameter> taken;
  for (size_t i = 0; i < kernel.parameters().size(); ++i) {
    if (kernel.takes(i)) taken.push_back(kernel.parameters()[i]);
  }
  return taken;
}

Dispatcher::Binding& Dispatcher::binding_at(NSUInteger slot) {
  require(slot < kSlots, "there is no buffer slot ", slot);
  return bindings_[slot];
}

void Dispatcher::set_pipeline(id<MTLComputePipelineState> pipeline) {
  require(pipeline != nil, "the pipeline is nil");
  pipeline_ = static_cast<StandInPipeline*>(pipeline);
}

void Dispatcher::set_buffer(id<MTLBuffer> buffer, NSUInteger offset, NSUInteger slot) {
  require(!buffer || offset < buffer.length, "offset ", offset, " is outside its buffer");
  binding_at(slot) = {static_cast<StandInBuffer*>(buffer), offset, {}};
}

void Dispatcher::set_bytes(const void* bytes, NSUInteger length, NSUInteger slot) {
  require(length <= kMaxInlineBytes, length, " inline bytes are over the limit of 4 KB");
  const auto* first = static_cast<const std::byte*>(bytes);
  binding_at(slot) = {nil, 0, {first, first + length}};
}

void Dispatcher::set_threadgroup_memory(NSUInteger length, NSUInteger slot) {
  require(slot < kSlots, "there is no threadgroup slot ", slot);
  require(length % kThreadgroupGranule == 0, "threadgroup memory is not a multiple of 16 bytes");
  threadgroup_lengths_[slot] = length;
}

void Dispatcher::check_argument(const MkParameter& parameter) {
  const auto rule = [&](bool kept, const char* fault) {
    require(kept, name(), ": '", parameter.name, "' ", fault);
  };
  if (parameter.binding == MkBinding::threadgroup) {
    return rule(threadgroup_lengths_.at(parameter.slot) > 0, "has no threadgroup memory");
  }
  Binding& binding = binding_at(parameter.slot);
  rule(!binding.memory().empty(), "is an unbound slot");
  rule(binding.memory().size() >= parameter.size, "is given less than one element");
  rule(binding.buffer || !parameter.writable, "is writable but is given inline bytes");
  rule(binding.offset % parameter.alignment == 0, "has a misaligned offset");
  rule(!is_constant(parameter) || binding.offset % kConstantAlignment == 0,
       "has a misaligned offset for the constant address space");
}

// How far each argument reaches is unknown, so only two that start together are sure to overlap.
void Dispatcher::check_no_alias() {
  const std::vector<MkParameter> taken = parameters();
  for (const MkParameter& written : taken) {
    if (!written.writable || written.binding == MkBinding::threadgroup) continue;
    for (const MkParameter& other : taken) {
      if (&other == &written || other.binding == MkBinding::threadgroup) continue;
      require(bindings_[written.slot].memory().data() != bindings_[other.slot].memory().data(),
              name(), ": '", written.name, "' overlaps '", other.name, "'");
    }
  }
}

void Dispatcher::check_threadgroup_memory() const {
  const NSUInteger total = std::accumulate(threadgroup_lengths_.begin(), threadgroup_lengths_.end(),
                                           pipeline_.staticThreadgroupMemoryLength);
  require(total <= kMaxThreadgroupMemory, name(), ": ", total,
          " bytes of threadgroup memory are over the limit");
}

mk::Grid Dispatcher::checked_grid(MTLSize threads, MTLSize group_size) const {
  mk::Grid grid;
  for (size_t axis = 0; axis < 3; ++axis) {
    const NSUInteger total = axes_of(threads)[axis];
    const NSUInteger size = axes_of(group_size)[axis];
    require(total > 0 && size > 0, name(), ": the grid or its group is empty");
    require(total <= std::numeric_limits<uint32_t>::max(), name(), ": the grid is over 32 bits");
    grid.threads[axis] = static_cast<uint32_t>(total);
    grid.group_size[axis] = static_cast<uint32_t>(std::min(size, kMaxGroupSize + 1));
  }
  require(grid.threads_per_group() <= pipeline_->_group_limit, name(),
          ": the group is over the pipeline's limit of ", pipeline_->_group_limit);
  return grid;
}

void Dispatcher::dispatch(MTLSize threads, MTLSize group_size, Recording& recording) {
  require(pipeline_ != nil, "a dispatch has no pipeline");
  require(pipeline_->_kernel != nullptr, "a dispatch leaves a texture unbound");
  const mk::Grid grid = checked_grid(threads, group_size);
  for (const MkParameter& parameter : parameters()) {
    check_argument(parameter);
    if (parameter.binding == MkBinding::threadgroup) continue;
    if (StandInBuffer* buffer = bindings_[parameter.slot].buffer) {
      recording.uses.push_back({buffer, parameter.writable});
    }
  }
  check_no_alias();
  check_threadgroup_memory();
  ++counters.dispatches;
  recording.commands.emplace_back([state = *this, grid]() mutable { state.run(grid); });
  bindings_ = {};
}

void Dispatcher::run(const mk::Grid& grid) {
  std::vector<mk::Argument> arguments;
  for (const MkParameter& parameter : pipeline_->_kernel->parameters()) {
    if (!pipeline_->_kernel->takes(arguments.size())) {
      arguments.emplace_back();
      continue;
    }
    if (parameter.binding == MkBinding::threadgroup) {
      arguments.push_back(
          mk::Argument::of_threadgroup_memory(threadgroup_lengths_[parameter.slot]));
      continue;
    }
    Binding& binding = bindings_[parameter.slot];
    const std::span<std::byte> memory = binding.memory();
    arguments.push_back(binding.buffer ? mk::Argument::of_buffer(processor().borrow_host(
                                             memory.data(), memory.size(), nullptr))
                                       : mk::Argument::of_bytes(memory.data(), memory.size()));
  }
  try {
    processor().launch(*pipeline_->_kernel, grid, arguments);
  } catch (const mk::Error& error) {
    breach(error.what());
  }
}

}  // namespace stand_in
