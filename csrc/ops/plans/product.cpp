#include "ops/plans/product.h"

#include <algorithm>

#include "metal/tunings.h"
#include "ops/plans/folds.h"

namespace mk {
namespace {

// Multiply-adds that a GPU does in the time it moves a byte.
constexpr uint64_t kProductsPerByte = 8;
// A result this small leaves nearly all of a tile idle.
constexpr uint64_t kTinyResult = 64;

struct Tiling {
  std::string_view family;
  uint32_t rows, columns, threads;
};

template <typename Shape>
constexpr Tiling tiling_of(std::string_view family) {
  return {family, Shape::rows, Shape::columns, Shape::threads};
}

uint64_t count_tiles(const Matmul& matmul, const Tiling& tiling) {
  return divide_up(matmul.m.extent, tiling.rows) * divide_up(matmul.n.extent, tiling.columns) *
         count_of(matmul.batch.axes);
}

/// Whether there are so few results, from so many products, that the work must be split along k.
bool is_thin(const Matmul& matmul, const Tuning& tuning) {
  const uint64_t m = matmul.m.extent, n = matmul.n.extent;
  const uint64_t results = m * n * count_of(matmul.batch.axes);
  const bool long_and_few =
      matmul.k.extent >= kTinyResult * std::max(m, n) && results <= tuning.threads_to_fill / 16;
  return m == 1 || n == 1 || long_and_few;
}

Plan plan_as_fold(const Matmul& matmul, const Tuning& tuning) {
  Space kept = matmul.batch;
  kept.axes.insert(kept.axes.end(), {matmul.m, matmul.n});
  Axes folded = {matmul.k};
  if (matmul.n.extent > matmul.m.extent) {
    // Folds choose their split by the first operand, so that should be the larger factor.
    std::swap(kept.slots[kFirst], kept.slots[kSecond]);
    std::swap(kept.origins[kFirst], kept.origins[kSecond]);
    for (Axes* axes : {&kept.axes, &folded}) {
      for (Axis& axis : *axes) std::swap(axis.stride[kFirst], axis.stride[kSecond]);
    }
  }
  return plan_fold(dot_fold(matmul.dtype), kept, folded, tuning);
}

Algorithm choose_algorithm(const Matmul& matmul, const Tuning& tuning) {
  if (matmul.algorithm != Algorithm::automatic) return matmul.algorithm;
  if (matmul.m.extent * matmul.n.extent <= kTinyResult && matmul.k.extent <= kTinyResult) {
    return Algorithm::naive;
  }
  const bool preferred = matmul.dtype == DType::float16 ? tuning.simdgroup_for_float16
                                                        : tuning.simdgroup_for_other_floats;
  return preferred && is_float(matmul.dtype) && matmul.has_simdgroup_matrix ? Algorithm::simdgroup
                                                                            : Algorithm::tiled;
}

Tiling choose_tiling(const Matmul& matmul, const Tuning& tuning) {
  const Algorithm algorithm = choose_algorithm(matmul, tuning);
  const bool wide = size_of(matmul.dtype) == 8;
  const auto fits = [&](const Tiling& tiling) { return tiling.threads <= tuning.group_size; };
  const auto fills_device = [&](const Tiling& tiling) {
    return fits(tiling) && std::min(matmul.m.extent, matmul.n.extent) > SmallTile::rows &&
           count_tiles(matmul, tiling) >= tuning.large_tiles_from;
  };
  constexpr Tiling kNaive = {"matmul_naive", 1, 1, 0};
  constexpr Tiling kSimdgroup = tiling_of<SimdgroupTile>("matmul_simdgroup");
  constexpr Tiling kLargeSimdgroup = tiling_of<LargeSimdgroupTile>("matmul_simdgroup_large");
  constexpr Tiling kLarge = tiling_of<LargeTile>("matmul_large");

  if (algorithm == Algorithm::naive) return kNaive;
  if (algorithm == Algorithm::simdgroup && fits(kSimdgroup)) {
    // Staging a transposed `a` has bank conflicts, which grow with the tile's height.
    const bool a_is_by_rows = spacing(matmul.k, kFirst) <= spacing(matmul.m, kFirst);
    const bool large =
        matmul.dtype == DType::float16 && a_is_by_rows && fills_device(kLargeSimdgroup);
    return large ? kLargeSimdgroup : kSimdgroup;
  }
  if (tuning.serial) {
    return wide ? tiling_of<SerialWideTile>("matmul_serial")
                : tiling_of<SerialTile>("matmul_serial");
  }
  if (matmul.dtype == DType::float32 && fills_device(kLarge)) return kLarge;
  const Tiling small =
      wide ? tiling_of<SmallWideTile>("matmul_small") : tiling_of<SmallTile>("matmul_small");
  return fits(small) ? small : kNaive;
}

}  // namespace

Plan plan_matmul(const Matmul& matmul, const Tuning& tuning) {
  const auto& [dtype, m, n, k, batch, algorithm, has_simdgroup_matrix] = matmul;
  if (m.extent == 0 || n.extent == 0 || count_of(batch.axes) == 0) return {};
  if (algorithm == Algorithm::automatic && is_thin(matmul, tuning)) {
    return plan_as_fold(matmul, tuning);
  }
  const Tiling tiling = choose_tiling(matmul, tuning);
  const Product product{
      .m = m.extent,
      .n = n.extent,
      .k = k.extent,
      .a = {m.stride[kFirst], k.stride[kFirst]},
      .b = {n.stride[kSecond], k.stride[kSecond]},
      .out_row = m.stride[kOutput],
      .out_column = n.stride[kOutput],
      .tile_rows = divide_up(m.extent, tiling.rows),
      .tile_columns = divide_up(n.extent, tiling.columns),
      .tiles = count_tiles(matmul, tiling),
      .batch = layout_of(batch.origins, simplify(batch.axes, kOutput)),
  };
  Launch launch{kernel_name(tiling.family, wrapping_type(dtype)),
                batch.slots,
                product,
                product.tiles,
                tiling.threads,
                uint64_t{tiling.rows} * tiling.columns * (k.extent / kProductsPerByte + 1)};
  if (tiling.threads == 0) {  // The naive kernel's tiles are single threads, and share no loads.
    launch.groups = divide_up(product.tiles, tuning.group_size);
    launch.group_size = tuning.group_size;
    launch.work_per_group = tuning.group_size * (k.extent + 1) * size_of(dtype);
  }
  return {{std::move(launch)}, {}};
}

}  // namespace mk
