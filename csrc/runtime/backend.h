// What each folder under backends/ gives the runtime.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/device.h"

namespace mk {

struct Discovery {
  std::vector<std::unique_ptr<Device>> devices;
  std::string why_missing;  ///< Cause and remedy, if there are no devices.
};

// The registry calls each at most once, on first need, and never destroys the devices.
Discovery discover_metal();
Discovery discover_cuda();
Discovery discover_cpu();

}  // namespace mk
