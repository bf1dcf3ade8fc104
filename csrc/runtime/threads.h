// How many operating-system threads the CPU device uses.
#pragma once

#include <cstdint>

namespace mk {

/// What set_num_threads gave, else METAL_KERNELS_NUM_THREADS, else `cores`.
unsigned num_threads(unsigned cores);
void set_num_threads(int64_t count);

}  // namespace mk
