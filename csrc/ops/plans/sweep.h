// What the plans of elementwise ops, folds and scans share: cutting an array into jobs.
#pragma once

#include <optional>

#include "ops/plans/plan.h"

namespace mk {

/// Eight packs are a cache line.
constexpr uint64_t kLanesPerCacheLine = 8;

/// An array as lines `along` one axis. If another axis is nearer in memory, jobs take several
/// columns `across` it, so that their accesses stay contiguous.
struct Lines {
  Axis along;
  std::optional<Axis> across;
  Axes rest;

  /// Takes `across` from the simplified `others`, if it should be used.
  static Lines of(const Axis& along, Axes others);

  uint64_t columns() const { return across ? across->extent : 1; }
};

/// The size of a job, and the threads that share it.
struct Split {
  uint64_t chunk_length = 1;
  uint64_t lanes = 1;
  uint64_t column_lanes = 1;
  uint64_t columns_per_lane = 1;

  uint64_t chunks(const Lines& lines) const;
};

/// One launch over every job. A chunk's strides are those of its elements taken together.
Launch sweep_launch(std::string kernel, const Slots& slots, const Origins& origins,
                    const Lines& lines, const Split& split, size_t element_size,
                    const Tuning& tuning);

/// "_rows" or "_columns", with "_serial" where the tuning asks for it.
std::string_view split_suffix(const Lines& lines, const Tuning& tuning);

/// Lays out one result for each chunk of each line, as `operand`, in the order jobs produce them.
/// Sets that operand's strides in `lines`, and returns the stride from chunk to chunk.
int64_t lay_out_partials(Lines& lines, uint64_t chunks, size_t operand);

/// The fewest column lanes to give a job, in a launch that reads this many `packs`. Narrow jobs
/// spread over more of a GPU, but only data in its cache is read well in less than whole lines.
uint64_t fewest_column_lanes(uint64_t packs, const Tuning& tuning);

/// `value`, rounded up to a power of two and kept between two others.
uint64_t power_of_two(uint64_t value, uint64_t lowest, uint64_t highest);

}  // namespace mk
