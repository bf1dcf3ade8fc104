#include "ops/plans/map.h"

#include <algorithm>
#include <span>

#include "metal/ops/family_call.h"
#include "metal/tunings.h"
#include "ops/plans/tiling.h"

namespace mk {
namespace {

uint64_t most_packs_per_lane(bool is_costly, const Tuning& tuning) {
  return is_costly ? tuning.costly_map_packs_per_lane : tuning.map_packs_per_lane;
}

uint64_t packs_per_lane(const Traversal& lines, uint64_t pack, uint64_t most,
                        const Tuning& tuning) {
  const uint64_t packs =
      divide_up(lines.along.extent, pack) * lines.columns() * count_of(lines.rest);
  return std::clamp<uint64_t>(packs / tuning.threads_to_fill, 1, most);
}

Split split_map(const Traversal& lines, uint64_t pack, uint64_t most_packs, const Tuning& tuning) {
  if (tuning.serial) return {.chunk_length = kSerialGroupElements};
  const uint64_t packs = divide_up(lines.along.extent, pack);
  const uint64_t per_lane = packs_per_lane(lines, pack, most_packs, tuning);
  // Up to a SIMD group, more lanes make wider accesses, which is worth more than longer shares.
  const uint64_t lanes = power_of_two(divide_up(packs, per_lane),
                                      power_of_two(packs, 1, kSimdWidth), tuning.group_size);
  return {.chunk_length = lanes * per_lane * pack, .lanes = lanes};
}

/// A serial kernel pays for each tile and for each of its rows, so a tile gets many rows. The
/// shortest are walked down their columns instead, in tiles that stay in the cache meanwhile.
Split gather_rows(Traversal& lines) {
  lines.across = take_axis(lines.rest);
  if (lines.along.extent < std::min(lines.columns(), kSerialShortRow)) {
    std::swap(lines.along, *lines.across);
    return {.chunk_length = kSerialColumnChunk, .columns_per_lane = lines.columns()};
  }
  return {.chunk_length = kSerialGroupElements,
          .columns_per_lane = divide_up(kSerialGroupElements, lines.along.extent)};
}

/// Tiles are about square, so that both ways through them use whole cache lines.
Split split_transposing(const Traversal& lines, uint64_t pack, uint64_t most_packs,
                        const Tuning& tuning) {
  if (tuning.serial) {
    return {.chunk_length = kSerialTransposeChunk, .columns_per_lane = kSerialTransposeColumns};
  }
  const uint64_t lanes_wanted =
      power_of_two(divide_up(lines.along.extent, pack), 1, 2 * kLanesPerCacheLine);
  const uint64_t column_lanes = power_of_two(
      lines.columns(), 1, std::max<uint64_t>(tuning.group_size / lanes_wanted, kLanesPerCacheLine));
  const uint64_t lanes =
      power_of_two(divide_up(lines.along.extent, pack), 1, tuning.group_size / column_lanes);
  return {lanes * pack * packs_per_lane(lines, pack, most_packs, tuning), lanes, column_lanes};
}

/// Which of `others` some input is nearer along than it is `along`.
std::optional<size_t> nearer_axis(const Axis& along, std::span<const Axis> others, size_t inputs) {
  for (size_t input = 0; input < inputs && !others.empty(); ++input) {
    const auto nearest = std::ranges::min_element(
        others, {}, [&](const Axis& axis) { return spacing(axis, input); });
    if (along.stride[input] != 0 && spacing(*nearest, input) < spacing(along, input)) {
      return nearest - others.begin();
    }
  }
  return std::nullopt;
}

/// Along the output's nearest axis, and across a nearer one of the first `inputs`, if any has one.
Traversal traverse_outputs(const Space& space, size_t inputs) {
  Traversal lines{{}, std::nullopt, simplify(space.axes, space.bindings.first_output())};
  lines.along = take_axis(lines.rest);
  const std::optional<size_t> nearer = nearer_axis(lines.along, lines.rest, inputs);
  if (nearer) lines.across = take_axis(lines.rest, *nearer);
  return lines;
}

/// A serial family's kernel pays for each patch and for each of its columns, so it wants both long.
void lengthen_patches(Traversal& lines) {
  const bool is_short = lines.along.extent < kSerialPatchLength;
  if (is_short && !lines.across && !lines.rest.empty()) lines.across = take_axis(lines.rest);
  if (lines.along.extent < std::min<uint64_t>(lines.columns(), kSerialShortSide) && lines.across) {
    std::swap(lines.along, *lines.across);
  }
}

Split split_patches(const Traversal& lines) {
  const uint64_t columns = power_of_two(lines.columns(), 1, kSerialFamilyColumns);
  return {.chunk_length = kSerialGroupElements / columns, .columns_per_lane = columns};
}

/// A tile of a serial transposition is one patch, or as many elements where a side is short.
Split split_patch(const Traversal& lines, DType bits) {
  const uint64_t patch_rows = uint64_t{kTransposePieces} * 16 / size_of(bits);
  const uint64_t elements = patch_rows * kTransposeColumns;
  const uint64_t most_rows = elements / power_of_two(lines.columns(), 1, kTransposeColumns);
  const uint64_t columns = elements / power_of_two(lines.along.extent, 1, most_rows);
  return {.chunk_length = elements / columns, .columns_per_lane = columns};
}

std::string family_kernel(const Family& family, const Tuning& tuning) {
  constexpr std::array<std::string_view, kMaxArity> kNames = {"unary", "binary", "ternary"};
  return kernel_name(kNames[family.arity - 1], family.wide).append(tuning.serial ? "_serial" : "");
}

}  // namespace

Plan plan_map(const Map& map, const Space& space, const Tuning& tuning) {
  Plan plan;
  if (count_of(space.axes) == 0) return plan;
  const Bindings& bindings = space.bindings;
  Traversal lines = traverse_outputs(space, map.transposing_kernel.empty() ? 0 : bindings.inputs);
  const bool transposes = lines.across.has_value();
  const auto split_packs = transposes ? split_transposing : split_map;
  const Split split =
      tuning.serial && map.takes_rows && !transposes && !lines.rest.empty()
          ? gather_rows(lines)
          : split_packs(lines, pack_length(map.element_size),
                        most_packs_per_lane(map.is_costly && !transposes, tuning), tuning);
  plan.launches.push_back(tiling_launch(transposes ? map.transposing_kernel : map.kernel, bindings,
                                        lines, split, map.element_size, tuning));
  auto& tiling = std::get<Tiling>(plan.launches.back().shape);
  tiling.settings = map.settings;
  tiling.immediates = map.immediates;
  return plan;
}

Plan plan_family(const Family& family, const Space& space, const Tuning& tuning) {
  Plan plan;
  if (count_of(space.axes) == 0) return plan;
  Traversal lines = traverse_outputs(space, family.arity);
  if (tuning.serial) lengthen_patches(lines);
  const size_t size = size_of(family.wide);
  const uint64_t most_packs = most_packs_per_lane(family.is_costly && !lines.across, tuning);
  const auto split_packs = lines.across ? split_transposing : split_map;
  const Split split = tuning.serial
                          ? split_patches(lines)
                          : split_packs(lines, kFamilyPackBytes / size, most_packs, tuning);
  plan.launches.push_back(
      tiling_launch(family_kernel(family, tuning), space.bindings, lines, split, size, tuning));
  return plan;
}

bool suits_transposition(const Space& space, const Tuning& tuning) {
  // With a shorter side, most of a GPU's tile would be idle.
  constexpr uint64_t kShortestSide = 24;
  if (count_of(space.axes) == 0) return false;
  const Traversal lines = traverse_outputs(space, 1);
  if (!lines.across || lines.along.stride[kOutput] != 1 || lines.across->stride[kFirst] != 1)
    return false;
  return tuning.serial || (tuning.group_size == kTransposeGroup &&
                           std::min(lines.along.extent, lines.columns()) >= kShortestSide);
}

Plan plan_transposition(DType bits, const Space& space, const Tuning& tuning) {
  if (!suits_transposition(space, tuning)) {
    return plan_map({kernel_name(kernel_name("cast", bits), bits), size_of(bits)}, space, tuning);
  }
  const Traversal lines = traverse_outputs(space, 1);
  const Split tile{transpose_rows(size_of(bits)), kTransposeGroup / kTransposeSide, kTransposeSide};
  return {{tiling_launch(kernel_name(tuning.serial ? "transpose_serial" : "transpose_tile", bits),
                         space.bindings, lines, tuning.serial ? split_patch(lines, bits) : tile,
                         size_of(bits), tuning)},
          {}};
}

}  // namespace mk
