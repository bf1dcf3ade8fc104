#include "ops/plans/scan.h"

#include <algorithm>
#include <tuple>

#include "metal/tunings.h"

namespace mk {
namespace {

// Chunking reads the input twice, so it waits until the device would otherwise be half idle, or a
// chain of additions would grow this long and with it the rounding error.
constexpr uint64_t kLongestChain = 1 << 16;

// What one job scans in about the time that two more launches would take.
constexpr uint64_t kShortRow = 4096;
constexpr uint64_t kShortColumn = 64;

/// The chunk length on a GPU, where each line has `threads` of its own when it is not cut.
uint64_t gpu_chunk(uint64_t length, uint64_t threads, uint64_t shortest, uint64_t longest,
                   const Tuning& tuning) {
  if (threads >= tuning.threads_to_fill / 2 && length <= kLongestChain) return length;
  return power_of_two(length * threads / tuning.threads_to_fill, shortest, longest);
}

Split split_scan(const Lines& lines, const Scan& scan, const Tuning& tuning) {
  const uint64_t length = lines.along.extent;
  const uint64_t count = count_of(lines.rest);
  if (tuning.serial) {
    const uint64_t cut = lines.across ? tuning.fold_rows_per_lane : kSerialFoldChunk;
    return {.chunk_length = length <= kLongestChain ? length : cut,
            .columns_per_lane =
                lines.across ? kSerialColumnBytes / scan.totals.first.accumulator_size : 1};
  }
  if (lines.across) {
    const uint64_t pack = pack_length(scan.result_size);
    const uint64_t packs = divide_up(lines.columns(), pack);
    const uint64_t chunk =
        length <= kShortColumn
            ? length
            : gpu_chunk(length, packs * count, kShortColumn / 4, kShortColumn, tuning);
    return {chunk, 1, power_of_two(packs, 1, kSimdWidth), pack};
  }
  const uint64_t lanes =
      power_of_two(divide_up(length, pack_length(scan.result_size)), 1, kSimdWidth);
  if (length <= kShortRow) return {length, lanes};
  return {gpu_chunk(length, lanes * count, kShortRow / 4, kShortRow, tuning), lanes};
}

void add_scan(Plan& plan, const Scan& scan, const Space& others, const Axis& along,
              const Tuning& tuning);

/// Leaves in a temporary, for each chunk, the total up to its end. Sets the strides that `lines`
/// needs to read them as its second operand, and returns their slot and chunk stride.
std::pair<Slot, int64_t> add_carries(Plan& plan, const Scan& scan, const Space& others,
                                     Lines& lines, const Split& split, const Tuning& tuning) {
  const FoldKernel& later = scan.totals.later;
  const uint64_t chunks = split.chunks(lines);
  const size_t bytes = chunks * lines.columns() * count_of(lines.rest) * later.element_size;
  const Slot totals = plan.add_temporary(bytes);
  const Slot carries = plan.add_temporary(bytes);
  plan.launches.push_back(partial_fold_launch(scan.totals, {others.slots[kFirst], kBoard, totals},
                                              others.origins, lines, split.chunk_length, tuning));

  const int64_t stride = lay_out_partials(lines, chunks, kSecond);
  Space partial_lines{{totals, kBoard, carries}, {}, lines.rest};
  if (lines.across) partial_lines.axes.push_back(*lines.across);
  for (Axis& axis : partial_lines.axes) {
    axis = {axis.extent, {axis.stride[kSecond], 0, axis.stride[kSecond]}};
  }
  add_scan(plan, {{later, later, scan.totals.partial_format}, later.element_size}, partial_lines,
           {chunks, {stride, 0, stride}}, tuning);
  return {carries, stride};
}

void add_scan(Plan& plan, const Scan& scan, const Space& others, const Axis& along,
              const Tuning& tuning) {
  Lines lines = Lines::of(along, simplify(others.axes, kFirst));
  const Split split = split_scan(lines, scan, tuning);
  Slots slots = others.slots;
  Origins origins = others.origins;
  int64_t carry_stride = 0;
  if (split.chunks(lines) > 1) {
    std::tie(slots[kSecond], carry_stride) = add_carries(plan, scan, others, lines, split, tuning);
    origins[kSecond] = -carry_stride;
  }
  const FoldKernel& kernel = scan.totals.first;
  plan.launches.push_back(
      sweep_launch(std::string("cum").append(kernel.name).append(split_suffix(lines, tuning)),
                   slots, origins, lines, split, scan.result_size, tuning));
  auto& sweep = std::get<Sweep>(plan.launches.back().shape);
  sweep.chunks.stride[kSecond] = carry_stride;
  sweep.settings = kernel.settings;
}

}  // namespace

Plan plan_scan(const Scan& scan, const Space& others, const Axis& along, const Tuning& tuning) {
  Plan plan;
  if (along.extent > 0 && count_of(others.axes) > 0) add_scan(plan, scan, others, along, tuning);
  return plan;
}

}  // namespace mk
