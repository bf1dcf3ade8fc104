#pragma once

#include "ops/plans/plan.h"

namespace mk {

enum class Algorithm { automatic, naive, tiled, simdgroup };

/// Matrix products of one type. Each axis has the strides of a, b and the result, or 0.
struct Matmul {
  DType dtype;
  Axis m, n, k;
  Space batch;
  Algorithm algorithm = Algorithm::automatic;
  bool has_simdgroup_matrix = true;
};

/// An algorithm whose groups are too large for the tuning gives way to the next simpler one.
Plan plan_matmul(const Matmul& matmul, const Tuning& tuning);

}  // namespace mk
