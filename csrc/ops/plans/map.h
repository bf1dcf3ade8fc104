#pragma once

#include <optional>

#include "ops/plans/plan.h"

namespace mk {

/// An elementwise kernel, and what it needs beyond the arrays.
struct Map {
  std::string kernel;
  size_t element_size;  ///< The wider of the first input's and the output's.
  Settings settings{};
  std::array<std::optional<uint64_t>, 2> immediates{};  ///< The bits of scalar inputs.
};

Plan plan_map(const Map& map, const Space& space, const Tuning& tuning);

}  // namespace mk
