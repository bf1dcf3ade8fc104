#include "ops/plans/sweep.h"

#include <algorithm>
#include <bit>

namespace mk {
namespace {

/// The axis that steps from one piece of `axis` to the next.
Axis pieces_of(const Axis& axis, uint64_t piece_size) {
  Axis pieces{std::max<uint64_t>(1, divide_up(axis.extent, piece_size)), {}};
  for (size_t operand = 0; operand < kOperands; ++operand) {
    pieces.stride[operand] = axis.stride[operand] * static_cast<int64_t>(piece_size);
  }
  return pieces;
}

}  // namespace

Lines Lines::of(const Axis& along, Axes others) {
  Lines lines{along, std::nullopt, std::move(others)};
  if (!lines.rest.empty() && spacing(lines.rest[0], kFirst) < spacing(along, kFirst)) {
    lines.across = take_axis(lines.rest);
  }
  return lines;
}

uint64_t Split::chunks(const Lines& lines) const {
  return pieces_of(lines.along, chunk_length).extent;
}

Launch sweep_launch(std::string kernel, const Slots& slots, const Origins& origins,
                    const Lines& lines, const Split& split, size_t element_size,
                    const Tuning& tuning) {
  const uint64_t block_width = split.column_lanes * split.columns_per_lane;
  Sweep sweep{};
  sweep.along = lines.along;
  sweep.across = lines.across.value_or(Axis{1, {}});
  sweep.chunks = pieces_of(sweep.along, split.chunk_length);
  sweep.blocks = pieces_of(sweep.across, block_width);
  sweep.jobs = sweep.chunks.extent * sweep.blocks.extent * count_of(lines.rest);
  sweep.chunk_length = static_cast<uint32_t>(split.chunk_length);
  sweep.block_width = static_cast<uint32_t>(block_width);
  sweep.lanes_log2 = std::countr_zero(split.lanes);
  sweep.column_lanes_log2 = std::countr_zero(split.column_lanes);
  sweep.rest = layout_of(origins, lines.rest);

  const uint64_t job_elements = std::clamp<uint64_t>(lines.along.extent, 1, split.chunk_length) *
                                std::min(lines.columns(), block_width);
  const uint64_t job_threads = split.lanes * split.column_lanes;
  const uint64_t group_jobs =
      tuning.serial ? std::clamp<uint64_t>(kSerialGroupElements / job_elements, 1,
                                           std::min<uint64_t>(sweep.jobs, tuning.group_size))
                    : tuning.group_size / job_threads;
  return {std::move(kernel),
          slots,
          sweep,
          divide_up(sweep.jobs, group_jobs),
          static_cast<uint32_t>(group_jobs * job_threads),
          group_jobs * job_elements * element_size * 2};
}

std::string_view split_suffix(const Lines& lines, const Tuning& tuning) {
  if (lines.across) return tuning.serial ? "_columns_serial" : "_columns";
  return tuning.serial ? "_rows_serial" : "_rows";
}

int64_t lay_out_partials(Lines& lines, uint64_t chunks, size_t operand) {
  if (lines.across) lines.across->stride[operand] = 1;
  const auto chunk_stride = static_cast<int64_t>(lines.columns());
  int64_t stride = chunk_stride * static_cast<int64_t>(chunks);
  for (Axis& axis : lines.rest) {
    axis.stride[operand] = stride;
    stride *= static_cast<int64_t>(axis.extent);
  }
  return chunk_stride;
}

uint64_t fewest_column_lanes(uint64_t packs, const Tuning& tuning) {
  return packs <= tuning.threads_to_fill ? 2 : kLanesPerCacheLine;
}

uint64_t power_of_two(uint64_t value, uint64_t lowest, uint64_t highest) {
  return std::min(std::max(std::bit_ceil(value), lowest), highest);
}

}  // namespace mk
