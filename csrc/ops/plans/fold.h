#pragma once

#include "ops/plans/sweep.h"

namespace mk {

/// A family of kernels from metal/blocks/fold.h, on one type.
struct FoldKernel {
  std::string name;
  size_t element_size;
  size_t accumulator_size;
  Settings settings{};  ///< With the format and the divisor of the op's final result.
};

struct Fold {
  FoldKernel first;
  FoldKernel later;  ///< Folds what an earlier pass left, in `partial_format`.
  Format partial_format;
};

/// Folds the `folded` axes, whose output strides are 0, for each position in `kept`.
/// Each pass folds one axis, or chunks of one, so a plan has as many as that takes.
Plan plan_fold(const Fold& fold, const Space& kept, const Axes& folded, const Tuning& tuning);

/// A launch that leaves one partial result for each chunk of `chunk_length`, in `slots[kOutput]`.
Launch partial_fold_launch(const Fold& fold, const Slots& slots, const Origins& origins,
                           Lines lines, uint64_t chunk_length, const Tuning& tuning);

}  // namespace mk
