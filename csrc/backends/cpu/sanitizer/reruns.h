// Valid kernels load unwritten values and then drop them. Running again tells those from bugs.
#pragma once

#include "backends/cpu/sanitizer/checker.h"

namespace mk::cpu::sanitizer {

/// Throws a Finding, or else writes the results to the arguments.
void check_launch(Workspace& workspace, const Dispatch& dispatch, double time_limit);

}  // namespace mk::cpu::sanitizer
