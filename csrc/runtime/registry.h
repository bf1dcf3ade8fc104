// The machine's devices. Each back end is asked for its own when they are first needed.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/device.h"

namespace mk {

/// GPUs first, then the CPU.
std::vector<Device*> all_devices();
/// Those that have been looked for already, without looking for more.
std::vector<Device*> opened_devices();

/// The one that METAL_KERNELS_DEVICE names, else the first.
Device& default_device();
Device& find_device(DeviceKind kind, size_t index = 0);
/// Takes "metal", "cuda", "cuda:1" or "cpu".
Device& find_device(std::string_view label);

/// Cause and remedy; empty if there is a device of this kind.
std::string why_missing(DeviceKind kind);

}  // namespace mk
