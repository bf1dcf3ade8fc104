// GPU traces for Xcode. Call these within an autorelease pool.
#pragma once

#import <Metal/Metal.h>

#include <string>

namespace mk::metal {

/// Records the command buffers made from now on. `path` must be new, and end in ".gputrace".
void start_trace(id<MTLDevice> device, const std::string& path);
void stop_trace();

}  // namespace mk::metal
