// The header of Apple's metallib container.
#pragma once

#include <string>

#include "abi/bundle.h"

namespace mk::metal {

/// Throws unless the bundle's metallib is a whole container. The driver's own message for one that
/// is not gives no cause.
void check_container(const MkBundle& bundle);

/// The system that a checked metallib was built for, such as "macOS 14.0".
std::string target_of(const MkBytes& metallib);

}  // namespace mk::metal
