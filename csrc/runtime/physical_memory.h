#pragma once

#include <unistd.h>

#include <cstddef>

namespace mk {

/// The host's, in bytes.
inline size_t physical_memory() {
  return static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<size_t>(sysconf(_SC_PAGESIZE));
}

}  // namespace mk
