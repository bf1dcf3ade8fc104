#include "ops/plans/product_tiling.h"

#include <algorithm>
#include <limits>

#include "metal/product_tiles.h"

namespace mk {
namespace {

constexpr uint64_t kTinyResult = 64;
// The CPU's matmul2d packs nothing for so few rows (stdlib/cpu/packed_product.h).
constexpr uint64_t kStreamedRows = 8;
// Shorter products are over before a second launch would have started.
constexpr uint64_t kLeastDepthToSplit = 2048;
constexpr uint64_t kLeastPartDepth = 512;
// Parts then start where every kernel's slices do, which keeps them aligned.
constexpr uint64_t kPartAlignment = 256;

template <typename Shape>
constexpr TiledKernel tiled_kernel(std::string_view family, bool splits = false) {
  return {family, Shape::rows, Shape::columns, Shape::threads, splits};
}

template <typename Shape>
constexpr TiledKernel tensor_kernel(std::string_view family) {
  return {family, Shape::rows, Shape::columns, Shape::threads, true};
}

/// A kernel with its times in nanoseconds, as fitted to 47 shapes on an H200.
struct TimedKernel {
  TiledKernel kernel;
  double shared_step;  ///< For each product of depth, among enough groups to keep a core busy.
  double lone_step;    ///< The same for a group that has its core to itself.
  double ends;         ///< Starting and storing, as the depth that would take as long.
};

constexpr TiledKernel kTensor = tensor_kernel<TensorTile>("matmul_tensor");
constexpr std::array<TimedKernel, 3> kForFloat32 = {{
    {kTensor, 20.8, 27.4, 44},
    {tensor_kernel<ThinTensorTile>("matmul_tensor_thin"), 5.9, 13.1, 48},
    {tensor_kernel<TallTensorTile>("matmul_tensor_tall"), 37.6, 47.5, 49},
}};
constexpr std::array<TimedKernel, 3> kForNarrowFloats = {{
    {kTensor, 2.3, 4.9, 310},
    {tensor_kernel<MediumTensorTile>("matmul_tensor_medium"), 6.2, 7.6, 285},
    {tensor_kernel<LargeTensorTile>("matmul_tensor_large"), 9.6, 9.7, 410},
}};
// Adding the parts takes another launch, and some time for each of their elements.
constexpr double kLaunchTime = 7000, kPartialTime = 0.002;
// Whole slices of any type.
constexpr uint64_t kTensorPartAlignment = 64;
constexpr std::array<uint64_t, 11> kPartCounts = {1, 2, 3, 4, 6, 8, 16, 32, 64, 128, 256};

/// The time of the busiest core. Waiting for memory is left out, being the same for every choice.
double time_of(const Matmul& matmul, const TimedKernel& timed, uint64_t depth, uint64_t cores) {
  const uint64_t parts = divide_up(matmul.k.extent, depth);
  const uint64_t turns = divide_up(count_tiles(matmul, timed.kernel) * parts, cores);
  const double step = std::max(static_cast<double>(turns) * timed.shared_step, timed.lone_step);
  const double products = step * (static_cast<double>(depth) + timed.ends);
  if (parts == 1) return products;
  const uint64_t results = matmul.m.extent * matmul.n.extent * count_of(matmul.batch.axes);
  return products + kLaunchTime + kPartialTime * static_cast<double>(parts * results);
}

ProductTiling quickest_tiling(const Matmul& matmul, const Tuning& tuning) {
  ProductTiling best{kTensor, matmul.k.extent};
  double least = std::numeric_limits<double>::infinity();
  for (const uint64_t parts : kPartCounts) {
    const uint64_t slices = divide_up(matmul.k.extent, parts * kTensorPartAlignment);
    if (parts > 1 && (slices < 2 || least < kLaunchTime)) break;
    const uint64_t depth = std::min(slices * kTensorPartAlignment, matmul.k.extent);
    for (const TimedKernel& timed :
         matmul.dtype == DType::float32 ? kForFloat32 : kForNarrowFloats) {
      const double time = time_of(matmul, timed, depth, tuning.timed_tensor_cores);
      if (timed.kernel.threads > tuning.group_size || time >= least) continue;
      best = {timed.kernel, depth};
      least = time;
    }
  }
  return best;
}

bool fills_device(const Matmul& matmul, const TiledKernel& kernel, const Tuning& tuning) {
  return kernel.threads <= tuning.group_size &&
         std::min(matmul.m.extent, matmul.n.extent) > SmallTile::rows &&
         count_tiles(matmul, kernel) >= tuning.large_tiles_from;
}

/// Large tiles copy less, and small ones give every core its share.
TiledKernel serial_tensor_kernel(const Matmul& matmul) {
  constexpr uint32_t kLeastRows = 48, kLeastColumns = 64, kBlockColumns = 256;
  constexpr uint64_t kLeastProducts = 1 << 15;
  TiledKernel kernel = tensor_kernel<SerialTensorTile>("matmul_tensor_serial");
  const uint64_t m = matmul.m.extent, n = matmul.n.extent;
  // A few rows stream the second factor, which wants long runs.
  const bool streams = m <= kStreamedRows;
  kernel.rows = static_cast<uint32_t>(std::min<uint64_t>(kernel.rows, m));
  kernel.columns =
      static_cast<uint32_t>(std::min<uint64_t>(streams ? kernel.columns : kBlockColumns, n));
  const uint64_t wanted = matmul.cores == 1 ? 1 : uint64_t{matmul.cores} * (streams ? 1 : 4);
  while (count_tiles(matmul, kernel) < wanted &&
         uint64_t{kernel.rows} * kernel.columns * matmul.k.extent >= 2 * kLeastProducts) {
    if (kernel.rows >= 2 * kLeastRows && kernel.rows >= kernel.columns / 2) {
      kernel.rows = static_cast<uint32_t>(divide_up(kernel.rows, 2));
    } else if (kernel.columns >= 2 * kLeastColumns) {
      kernel.columns =
          static_cast<uint32_t>(divide_up(kernel.columns, uint64_t{2} * kLeastColumns)) *
          kLeastColumns;
    } else {
      break;
    }
  }
  return kernel;
}

Algorithm choose_algorithm(const Matmul& matmul, const Tuning& tuning) {
  if (matmul.algorithm == Algorithm::tensor) return Algorithm::tiled;
  if (matmul.algorithm != Algorithm::automatic) return matmul.algorithm;
  if (is_tiny(matmul)) return Algorithm::naive;
  const bool preferred = matmul.dtype == DType::float16 ? tuning.simdgroup_for_float16
                                                        : tuning.simdgroup_for_other_floats;
  return preferred && is_float(matmul.dtype) && matmul.has_simdgroup_matrix ? Algorithm::simdgroup
                                                                            : Algorithm::tiled;
}

TiledKernel choose_kernel(const Matmul& matmul, const Tuning& tuning) {
  const Algorithm algorithm = choose_algorithm(matmul, tuning);
  const bool wide = size_of(matmul.dtype) == 8;
  const bool is_float32 = matmul.dtype == DType::float32;
  const auto fits = [&](const TiledKernel& kernel) { return kernel.threads <= tuning.group_size; };
  constexpr TiledKernel kNaive = {"matmul_naive", 1, 1, 0};
  constexpr TiledKernel kSimdgroup = tiled_kernel<SimdgroupTile>("matmul_simdgroup", true);
  constexpr TiledKernel kShallowSimdgroup =
      tiled_kernel<ShallowSimdgroupTile>("matmul_simdgroup_shallow", true);
  constexpr TiledKernel kLargeSimdgroup =
      tiled_kernel<LargeSimdgroupTile>("matmul_simdgroup_large");
  constexpr TiledKernel kLarge = tiled_kernel<LargeTile>("matmul_large");

  if (algorithm == Algorithm::naive) return kNaive;
  if (algorithm == Algorithm::simdgroup && fits(kSimdgroup)) {
    // Staging a transposed `a` has bank conflicts, which grow with the tile's height.
    const bool a_is_by_rows = spacing(matmul.k, kFirst) <= spacing(matmul.m, kFirst);
    const bool large = matmul.dtype == DType::float16 && a_is_by_rows &&
                       fills_device(matmul, kLargeSimdgroup, tuning);
    if (large) return kLargeSimdgroup;
    return tuning.shallow_simdgroup_tile ? kShallowSimdgroup : kSimdgroup;
  }
  if (tuning.serial) {
    return wide ? tiled_kernel<SerialWideTile>("matmul_serial")
                : tiled_kernel<SerialTile>("matmul_serial");
  }
  if (is_float32 && fills_device(matmul, kLarge, tuning)) return kLarge;
  const TiledKernel small = wide ? tiled_kernel<SmallWideTile>("matmul_small")
                                 : tiled_kernel<SmallTile>("matmul_small", is_float(matmul.dtype));
  return fits(small) ? small : kNaive;
}

uint64_t part_depth(const Matmul& matmul, const TiledKernel& kernel, const Tuning& tuning) {
  const uint64_t depth = matmul.k.extent;
  const uint64_t tiles = count_tiles(matmul, tiled_kernel<SmallTile>(""));
  if (!kernel.splits || depth < kLeastDepthToSplit || 2 * tiles > tuning.tiles_to_fill)
    return depth;
  const uint64_t even = std::max(divide_up(depth, tuning.tiles_to_fill / tiles), kLeastPartDepth);
  return divide_up(even, kPartAlignment) * kPartAlignment;
}

}  // namespace

uint64_t count_tiles(const Matmul& matmul, const TiledKernel& kernel) {
  return divide_up(matmul.m.extent, kernel.rows) * divide_up(matmul.n.extent, kernel.columns) *
         count_of(matmul.batch.axes);
}

bool is_tiny(const Matmul& matmul) {
  return matmul.m.extent * matmul.n.extent <= kTinyResult && matmul.k.extent <= kTinyResult;
}

ProductTiling tile_with_tensors(const Matmul& matmul, const Tuning& tuning) {
  if (tuning.timed_tensor_cores > 0) return quickest_tiling(matmul, tuning);
  const TiledKernel kernel = tuning.serial ? serial_tensor_kernel(matmul) : kTensor;
  return {kernel, part_depth(matmul, kernel, tuning)};
}

ProductTiling tile_without_tensors(const Matmul& matmul, const Tuning& tuning) {
  const TiledKernel kernel = choose_kernel(matmul, tuning);
  return {kernel, part_depth(matmul, kernel, tuning)};
}

}  // namespace mk
