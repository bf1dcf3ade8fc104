#include "ops/execute.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <map>

#include "metal/tunings.h"
#include "runtime/errors.h"
#include "runtime/fork.h"

extern "C" const MkBundle mk_bundle_builtin;

namespace mk {
namespace {

// Positions in a grid are 32-bit.
constexpr uint64_t kMaxThreadsPerLaunch = uint64_t{1} << 31;

std::atomic<const Tuning*> overriding_tuning = nullptr;

struct Board {
  BufferPtr buffer;
  std::atomic<uint32_t> last_ticket = 0;

  void clear(Device& device) const {
    const uint32_t no_ticket = 0;
    device.write(buffer, 0, &no_ticket, sizeof no_ticket);
  }
};

/// Never destroyed, like the devices, since another thread can be in an op at exit.
struct Builtins {
  Library library{mk_bundle_builtin};
  std::mutex mutex;
  std::map<Device*, Board> boards;
  std::function<Library&(const std::string&)> library_with;
};

Builtins& builtins() {
  // Not a guarded static, whose lock a forked child could inherit.
  static std::atomic<Builtins*> instance = nullptr;
  if (!instance) {
    auto made = std::make_unique<Builtins>();
    Builtins* none = nullptr;
    if (instance.compare_exchange_strong(none, made.get())) return *made.release();
  }
  return *instance;
}

Board& board_of(Device& device) {
  {
    const ForkSafeLock lock(builtins().mutex);
    const auto found = builtins().boards.find(&device);
    if (found != builtins().boards.end()) return found->second;
  }
  const Board made{device.allocate(sizeof(uint32_t))};  // Can wait, so not under the lock.
  made.clear(device);
  const ForkSafeLock lock(builtins().mutex);
  Board& board = builtins().boards[&device];
  if (!board.buffer) board.buffer = made.buffer;
  return board;
}

void queue(Device& device, const Kernel& kernel, const Launch& launch,
           const std::vector<BufferPtr>& buffers, const Tuning& tuning) {
  uint64_t first_group = 0;
  const std::array<Argument, 5> arguments = {
      Argument::of_buffer(buffers[launch.slots[kFirst]]),
      Argument::of_buffer(buffers[launch.slots[kSecond]]),
      Argument::of_buffer(buffers[launch.slots[kOutput]]),
      std::visit([](const auto& shape) { return Argument::of_bytes(&shape, sizeof shape); },
                 launch.shape),
      Argument::of_bytes(&first_group, sizeof first_group)};
  const uint64_t most_groups =
      std::clamp<uint64_t>(tuning.max_work_per_launch / launch.work_per_group, 1,
                           kMaxThreadsPerLaunch / launch.group_size);
  for (; first_group < launch.groups; first_group += most_groups) {
    const uint64_t groups = std::min(most_groups, launch.groups - first_group);
    const Grid grid{{static_cast<uint32_t>(groups * launch.group_size), 1, 1},
                    {launch.group_size, 1, 1}};
    device.launch(kernel, grid, arguments, groups * launch.work_per_group);
  }
}

/// The plan's kernels. If one refuses its group size, lowers that in `tuning` and returns none.
std::optional<std::vector<const Kernel*>> kernels_for(Device& device, const Plan& plan,
                                                      Tuning& tuning) {
  std::vector<const Kernel*> kernels;
  for (const Launch& launch : plan.launches) {
    const auto& library_with = builtins().library_with;
    Library& library = library_with ? library_with(launch.kernel) : builtin_library();
    const Kernel& kernel = library.kernel(device, launch.kernel);
    if (kernel.max_group_size() < launch.group_size) {
      tuning.group_size = std::bit_floor(kernel.max_group_size());
      if (tuning.group_size >= kSimdWidth) return std::nullopt;
      throw DeviceError(text(launch.kernel, ": device '", device.label(), "' allows only ",
                             kernel.max_group_size(), " threads in a group; use device=\"cpu\""));
    }
    kernels.push_back(&kernel);
  }
  return kernels;
}

}  // namespace

Library& builtin_library() { return builtins().library; }

void execute(const Operands& operands, const std::function<Plan(const Tuning&)>& make_plan) {
  Device& device = *operands[kOutput]->device;
  const Tuning* overriding = overriding_tuning;
  Tuning tuning = overriding ? *overriding : *kTunings[static_cast<size_t>(device.info().kind)];
  Plan plan;
  std::optional<std::vector<const Kernel*>> kernels;
  while (!kernels) {
    plan = make_plan(tuning);
    kernels = kernels_for(device, plan, tuning);
  }

  // All memory is taken before the first launch, so that running out leaves the output untouched.
  std::vector<BufferPtr> buffers;
  buffers.reserve(kFirstTemporary + plan.temporaries.size());
  for (const Array* operand : operands) buffers.push_back(operand ? operand->buffer : nullptr);
  buffers.push_back(board_of(device).buffer);
  for (const size_t bytes : plan.temporaries) buffers.push_back(device.allocate(bytes));
  for (size_t i = 0; i < plan.launches.size(); ++i) {
    queue(device, *(*kernels)[i], plan.launches[i], buffers, tuning);
  }
}

Space space_of(const Operands& operands) {
  Space space{};
  for (size_t i = 0; i < kOperands; ++i) {
    space.slots[i] = operands[i] ? i : kBoard;
    space.origins[i] = operands[i] ? operands[i]->offset : 0;
  }
  return space;
}

uint32_t new_ticket(Device& device) {
  Board& board = board_of(device);
  const uint32_t ticket = ++board.last_ticket;
  if (ticket == 0) board.clear(device);  // The numbers start again, so forget the last one posted.
  return ticket;
}

void override_tuning(const Tuning* tuning) { overriding_tuning = tuning; }

void override_builtins(std::function<Library&(const std::string&)> library_with) {
  builtins().library_with = std::move(library_with);
}

}  // namespace mk
