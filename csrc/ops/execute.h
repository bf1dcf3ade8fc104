// Runs plans on a device, with the built-in kernels.
#pragma once

#include <functional>

#include "ops/array.h"
#include "ops/plans/plan.h"
#include "runtime/library.h"

namespace mk {

Library& builtin_library();

/// Null for an operand that the plan does not use.
using Operands = std::array<const Array*, kOperands>;

/// Queues what `make_plan` gives for the output's device. If a kernel turns out to allow smaller
/// groups than the plan has, `make_plan` is asked again with a tuning that keeps to that.
void execute(const Operands& operands, const std::function<Plan(const Tuning&)>& make_plan);

/// The slots and origins of `operands`, with no axes yet.
Space space_of(const Operands& operands);

/// A number that is not on the device's notice board, for Settings::ticket.
uint32_t new_ticket(Device& device);

/// For tests: makes every device use `tuning`, or its own again if that is null.
void override_tuning(const Tuning* tuning);

/// For tests, while no op is running: takes each kernel from the library that `library_with` gives
/// for its name, or from the built-in one again if that is null.
void override_builtins(std::function<Library&(const std::string&)> library_with);

}  // namespace mk
