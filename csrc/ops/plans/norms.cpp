#include "ops/plans/norms.h"

#include "metal/tunings.h"
#include "ops/plans/folds.h"
#include "ops/plans/map.h"

namespace mk {
namespace {

/// The rows that a GPU has in progress must fit its cache together. A CPU's cores need only their
/// own, but should share a longer row.
constexpr uint64_t kLongestWholeRow = 1 << 14;
constexpr uint64_t kLongestSerialWholeRow = kSerialGroupElements;

/// Plans take the length of a pack from this.
constexpr size_t kNormElementSize = sizeof(float);
static_assert(pack_length(kNormElementSize) == kNormPack);

/// One of those in metal/norms/statistics.h.
struct NormStatistic {
  std::string name;
  size_t size;
};

NormStatistic statistic_for(Norm norm) {
  if (norm == kNormSoftmax || norm == kNormLogSoftmax || norm == kNormLogSumExp) {
    return {"exponentials", 2 * sizeof(float)};
  }
  return {"moments", 4 * sizeof(float)};
}

}  // namespace

bool suits_whole_rows(const NormRows& rows, const Tuning& tuning) {
  Axes row = simplify(rows.folded, kNormInput);
  if (row.size() > 1) return false;
  const Traversal lines = Traversal::of(take_axis(row), simplify(rows.kept.axes, kNormInput));
  return !lines.across &&
         lines.along.extent <= (tuning.serial ? kLongestSerialWholeRow : kLongestWholeRow);
}

Plan plan_norm_whole_rows(Norm norm, DType dtype, const NormRows& rows, const Tuning& tuning) {
  const auto [name, size] = statistic_for(norm);
  Axes row = simplify(rows.folded, kNormInput);
  return plan_whole_rows({kernel_name(name, dtype) + "_rows", kNormElementSize, size}, rows.kept,
                         take_axis(row), tuning);
}

Plan plan_norm_fold(Norm norm, DType dtype, DType result, const NormRows& rows,
                    const Tuning& tuning) {
  const auto [name, size] = statistic_for(norm);
  // A result is stored as a sum of its type is.
  const Settings settings = total_fold(Total::sum, dtype, result).later.settings;
  const Fold fold{
      {kernel_name(name, dtype), kNormElementSize, size, settings, rows.kept.bindings.inputs},
      {name + "_partials", size, size, settings, 1},
      kFormatAccumulator};
  return plan_fold(fold, rows.kept, rows.folded, tuning);
}

Plan plan_norm_map(DType dtype, const NormRows& rows, const Tuning& tuning) {
  Space space = rows.kept;
  space.axes.insert(space.axes.end(), rows.folded.begin(), rows.folded.end());
  const std::string kernel = kernel_name("scale", dtype) + (tuning.serial ? "_serial" : "");
  return plan_map({.kernel = kernel, .element_size = kNormElementSize, .is_costly = true}, space,
                  tuning);
}

}  // namespace mk
