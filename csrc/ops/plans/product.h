#pragma once

#include "ops/plans/plan.h"

namespace mk {

enum class Algorithm { automatic, naive, tiled, simdgroup, tensor };

/// Matrix products of one type. Each axis has the strides of a, b and the result, or 0.
struct Matmul {
  DType dtype;
  Axis m, n, k;
  Space batch;
  Algorithm algorithm = Algorithm::automatic;
  bool has_simdgroup_matrix = true;
  bool has_tensors = true;
  bool has_quick_tensors = true;  ///< They beat the other kernels at this type.
  /// That run a serial tuning's groups side by side. No result depends on it.
  unsigned cores = 1;
};

/// An algorithm gives way to the next simpler one if its groups are too large for the tuning, or if
/// it needs tensors and an operand does not lie as one.
Plan plan_matmul(const Matmul& matmul, const Tuning& tuning);

/// Whether the plan would use tensors, if every operand lay as one.
bool prefers_tensors(const Matmul& matmul, const Tuning& tuning);

/// Whether an operand has neighbours along one of its two axes, and goes forward along the other.
bool lies_as_tensor(const Matmul& matmul, size_t operand);

}  // namespace mk
