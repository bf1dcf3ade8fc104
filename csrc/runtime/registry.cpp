#include "runtime/registry.h"

#include <array>
#include <atomic>
#include <charconv>
#include <cstdlib>

#include "runtime/backend.h"
#include "runtime/errors.h"
#include "runtime/fork.h"

namespace mk {
namespace {

struct Backend {
  DeviceKind kind;
  Discovery (*discover)();
  std::mutex mutex{};
  // Never freed: arrays can outlive static destructors, and drivers can be gone by then.
  std::atomic<const Discovery*> found = nullptr;
};

std::array<Backend, 3> backends = {{{DeviceKind::metal, discover_metal},
                                    {DeviceKind::cuda, discover_cuda},
                                    {DeviceKind::cpu, discover_cpu}}};

const Discovery& discovered(DeviceKind kind) {
  Backend& backend = backends[static_cast<size_t>(kind)];
  if (const Discovery* found = backend.found) return *found;
  const ForkSafeLock lock(backend.mutex);
  if (!backend.found) backend.found = new Discovery(backend.discover());
  return *backend.found;
}

void append_devices(const Discovery& discovery, std::vector<Device*>& devices) {
  for (const auto& device : discovery.devices) devices.push_back(device.get());
}

Device& choose_default() {
  const char* label = std::getenv("METAL_KERNELS_DEVICE");
  if (!label || !*label) return *all_devices().front();
  try {
    return find_device(label);
  } catch (const Error& error) {
    throw DeviceError(text("METAL_KERNELS_DEVICE is '", label, "': ", error.what()));
  }
}

}  // namespace

std::vector<Device*> all_devices() {
  std::vector<Device*> devices;
  for (const Backend& backend : backends) append_devices(discovered(backend.kind), devices);
  return devices;
}

std::vector<Device*> opened_devices() {
  std::vector<Device*> devices;
  for (const Backend& backend : backends) {
    if (const Discovery* found = backend.found) append_devices(*found, devices);
  }
  return devices;
}

Device& default_device() {
  static std::atomic<Device*> chosen = nullptr;
  if (!chosen) chosen = &choose_default();
  return *chosen;
}

Device& find_device(DeviceKind kind, size_t index) {
  const Discovery& discovery = discovered(kind);
  if (index < discovery.devices.size()) return *discovery.devices[index];
  if (discovery.devices.empty()) {
    throw DeviceError(text("there is no '", name_of(kind), "' device: ", discovery.why_missing));
  }
  throw DeviceError(text("there is no device '", name_of(kind), ':', index, "': this machine has ",
                         discovery.devices.size(), " of that kind, numbered from 0"));
}

Device& find_device(std::string_view label) {
  const size_t colon = label.find(':');
  size_t index = 0;
  bool well_formed = true;
  if (colon != std::string_view::npos) {
    const char* end = label.data() + label.size();
    const auto parsed = std::from_chars(label.data() + colon + 1, end, index);
    well_formed = parsed.ec == std::errc() && parsed.ptr == end;
  }
  for (const Backend& backend : backends) {
    if (well_formed && label.substr(0, colon) == name_of(backend.kind)) {
      return find_device(backend.kind, index);
    }
  }
  throw ValueError(
      text("'", label, R"(' is not a device; use "metal", "cuda", "cuda:1" or "cpu")"));
}

std::string why_missing(DeviceKind kind) { return discovered(kind).why_missing; }

}  // namespace mk
