#include "runtime/library.h"

#include <vector>

#include "runtime/errors.h"
#include "runtime/fork.h"

namespace mk {

struct Library::OnDevice {
  /// A lock for each kernel lets different ones build in parallel.
  struct Slot {
    std::mutex mutex;
    std::unique_ptr<Kernel> kernel;
  };

  std::unique_ptr<Module> module;
  std::vector<Slot> slots;
};

Library::Library(const MkBundle& bundle) : bundle_(bundle) {
  if (bundle.abi_version != kMkAbiVersion) {
    throw LibraryError(text("this bundle has ABI version ", bundle.abi_version,
                            " but this metal_kernels reads version ", kMkAbiVersion,
                            "; upgrade metal_kernels"));
  }
  for (unsigned unit = 0; unit < bundle.unit_count; ++unit) {
    const MkKernelTable& table = *bundle.units[unit].kernels;
    for (unsigned index = 0; index < table.count; ++index) {
      const char* name = table.kernels[index].name;
      if (!places_.emplace(name, Place{unit, index, places_.size()}).second) {
        throw LibraryError(text(bundle.name, ": two kernels are named '", name, "'; rename one"));
      }
    }
  }
}

Library::~Library() = default;

Library::OnDevice& Library::on(Device& device) {
  const ForkSafeLock lock(mutex_);
  auto& state = devices_[&device];
  if (!state) {
    auto loaded = std::make_unique<OnDevice>();
    loaded->module = device.load(bundle_);
    loaded->slots = std::vector<OnDevice::Slot>(places_.size());
    state = std::move(loaded);
  }
  return *state;
}

const Kernel& Library::kernel(Device& device, std::string_view name) {
  device.require_usable();
  const auto found = places_.find(name);
  if (found == places_.end()) {
    throw LibraryError(text(bundle_.name, ": there is no kernel named '", name, "'"));
  }
  const Place& place = found->second;
  OnDevice& state = on(device);
  OnDevice::Slot& slot = state.slots[place.number];
  const ForkSafeLock lock(slot.mutex);
  if (!slot.kernel) slot.kernel = state.module->build(place.unit, place.index_in_unit);
  return *slot.kernel;
}

}  // namespace mk
