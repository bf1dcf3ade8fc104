#include "ops/plans/map.h"

#include <algorithm>

#include "metal/tunings.h"
#include "ops/plans/sweep.h"

namespace mk {
namespace {

Split split_map(const Lines& lines, size_t element_size, const Tuning& tuning) {
  if (tuning.serial) return {.chunk_length = kSerialGroupElements};
  const uint64_t pack = pack_length(element_size);
  const uint64_t packs = divide_up(lines.along.extent, pack);
  const uint64_t per_lane = std::clamp<uint64_t>(
      packs * count_of(lines.rest) / tuning.threads_to_fill, 1, tuning.map_packs_per_lane);
  // Up to a SIMD group, more lanes make wider accesses, which is worth more than longer shares.
  const uint64_t lanes = power_of_two(divide_up(packs, per_lane),
                                      power_of_two(packs, 1, kSimdWidth), tuning.group_size);
  return {.chunk_length = lanes * per_lane * pack, .lanes = lanes};
}

}  // namespace

Plan plan_map(const Map& map, const Space& space, const Tuning& tuning) {
  Plan plan;
  if (count_of(space.axes) == 0) return plan;
  Lines lines{{}, std::nullopt, simplify(space.axes, kOutput)};
  lines.along = take_axis(lines.rest);
  plan.launches.push_back(sweep_launch(map.kernel, space.slots, space.origins, lines,
                                       split_map(lines, map.element_size, tuning), map.element_size,
                                       tuning));
  auto& sweep = std::get<Sweep>(plan.launches.back().shape);
  sweep.packed = !tuning.serial;
  sweep.settings = map.settings;
  for (size_t operand = 0; operand < map.immediates.size(); ++operand) {
    sweep.immediates |= static_cast<uint32_t>(map.immediates[operand].has_value()) << operand;
    sweep.immediate[operand] = map.immediates[operand].value_or(0);
  }
  return plan;
}

}  // namespace mk
