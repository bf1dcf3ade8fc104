#pragma once

#include "ops/plans/fold.h"

namespace mk {

struct Scan {
  Fold totals;         ///< The sum or product that this scan is the running form of.
  size_t result_size;  ///< Of an element of the output.
};

/// Scans `along` an axis for each position in `others`. A long axis takes three steps: fold each
/// chunk, scan those totals, then scan each chunk from the total before it.
Plan plan_scan(const Scan& scan, const Space& others, const Axis& along, const Tuning& tuning);

}  // namespace mk
