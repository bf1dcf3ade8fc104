#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <unordered_map>

#include "abi/bundle.h"
#include "runtime/device.h"

namespace mk {

/// A bundle's kernels, by name. It belongs to no device, and builds each kernel once on each.
class Library {
 public:
  /// `bundle` must outlive the library, and so must each device that it is used on.
  explicit Library(const MkBundle& bundle);
  ~Library();

  const MkBundle& bundle() const { return bundle_; }
  bool contains(std::string_view name) const { return places_.contains(name); }
  const Kernel& kernel(Device& device, std::string_view name);

 private:
  struct Place {
    unsigned unit;
    unsigned index_in_unit;
    size_t number;  ///< Among all units' kernels.
  };
  struct OnDevice;

  OnDevice& on(Device& device);

  const MkBundle& bundle_;
  std::unordered_map<std::string_view, Place> places_;
  std::mutex mutex_;
  std::map<const Device*, std::unique_ptr<OnDevice>> devices_;
};

}  // namespace mk
