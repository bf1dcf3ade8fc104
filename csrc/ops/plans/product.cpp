#include "ops/plans/product.h"

#include <algorithm>
#include <utility>

#include "metal/product_tiles.h"
#include "ops/plans/folds.h"
#include "ops/plans/product_tiling.h"

namespace mk {
namespace {

// Multiply-adds that a GPU does in the time it moves a byte.
constexpr uint64_t kProductsPerByte = 8;
// A product this many times as deep as it is wide is mostly additions.
constexpr uint64_t kLongDepth = 64;
// From this many rows and columns on, a GPU's tile is quicker than reading each factor that often.
constexpr uint64_t kFewestForTile = 16;
// Tensors count in int.
constexpr int64_t kMaxTensorExtent = 0x7fff0000;

/// Whether tiles would be nearly empty, so that a fold of the products does better.
bool is_thin(const Matmul& matmul, const Tuning& tuning) {
  const uint64_t m = matmul.m.extent, n = matmul.n.extent;
  const uint64_t results = m * n * count_of(matmul.batch.axes);
  const bool long_and_few =
      matmul.k.extent >= kLongDepth * std::max(m, n) && results <= tuning.threads_to_fill / 16;
  const bool fills_tile = is_float(matmul.dtype) && std::min(m, n) >= kFewestForTile;
  return m == 1 || n == 1 || (long_and_few && !fills_tile);
}

/// The same products, as those of the transposes in the other order.
Matmul transposed(Matmul matmul) {
  std::swap(matmul.m, matmul.n);
  Bindings& bindings = matmul.batch.bindings;
  std::swap(bindings.slots[kFirst], bindings.slots[kSecond]);
  std::swap(bindings.origins[kFirst], bindings.origins[kSecond]);
  const auto swap_factors = [](Axis& axis) {
    std::swap(axis.stride[kFirst], axis.stride[kSecond]);
  };
  std::ranges::for_each(matmul.batch.axes, swap_factors);
  for (Axis* axis : {&matmul.m, &matmul.n, &matmul.k}) swap_factors(*axis);
  return matmul;
}

Plan plan_as_fold(const Matmul& given, const Tuning& tuning) {
  // Folds choose their split by the first operand, so that should be the larger factor.
  const Matmul matmul = given.n.extent > given.m.extent ? transposed(given) : given;
  Space kept = matmul.batch;
  kept.axes.insert(kept.axes.end(), {matmul.m, matmul.n});
  return plan_fold(dot_fold(matmul.dtype), kept, {matmul.k}, tuning);
}

/// Whether an operand has neighbours along `near`, in lines that lie apart along `far`.
bool has_lines(const Axis& near, const Axis& far, size_t operand) {
  const int64_t pitch = far.stride[operand];
  const auto length = static_cast<int64_t>(near.extent);
  return (length <= 1 || near.stride[operand] == 1) && length <= kMaxTensorExtent &&
         (far.extent <= 1 || (pitch >= length && pitch <= kMaxTensorExtent));
}

/// Gives axes of one element the strides that the kernel tells an operand's layout by.
void settle_strides(Axis& first_choice, Axis& other, size_t operand) {
  const bool is_first = has_lines(first_choice, other, operand) &&
                        (first_choice.extent > 1 || !has_lines(other, first_choice, operand));
  Axis& near = is_first ? first_choice : other;
  Axis& far = is_first ? other : first_choice;
  near.stride[operand] = 1;
  if (far.extent <= 1)
    far.stride[operand] = std::max<int64_t>(static_cast<int64_t>(near.extent), 2);
}

/// With a result whose rows are lines. A lone column becomes a row, which a CPU streams.
Matmul as_tensors(const Matmul& given) {
  const bool is_by_rows = has_lines(given.n, given.m, kOutput);
  const bool is_column = given.n.extent == 1 && has_lines(given.m, given.n, kOutput);
  Matmul matmul = is_by_rows && !is_column ? given : transposed(given);
  settle_strides(matmul.k, matmul.m, kFirst);
  settle_strides(matmul.k, matmul.n, kSecond);
  if (matmul.m.extent == 1) matmul.m.stride[kOutput] = static_cast<int64_t>(matmul.n.extent);
  return matmul;
}

bool uses_tensors(const Matmul& matmul, const Tuning& tuning) {
  return prefers_tensors(matmul, tuning) && lies_as_tensor(matmul, kFirst) &&
         lies_as_tensor(matmul, kSecond) && lies_as_tensor(matmul, kOutput);
}

LayoutOf<kOperands> layout_of(const Bindings& bindings, const Axes& axes) {
  check_axis_count(axes, kOperands);
  LayoutOf<kOperands> layout{};
  std::copy_n(bindings.origins.begin(), kOperands, layout.origin);
  for (size_t i = 0; i < axes.size(); ++i) {
    layout.axes[i].extent = axes[i].extent;
    std::copy_n(axes[i].stride, kOperands, layout.axes[i].stride);
  }
  return layout;
}

/// `parts` has the result's stride from one part to the next.
Launch product_launch(const Matmul& matmul, const TiledKernel& kernel, const Axis& parts,
                      uint64_t depth, const Tuning& tuning) {
  const Axis &m = matmul.m, &n = matmul.n, &k = matmul.k;
  const uint64_t tile_rows = divide_up(m.extent, kernel.rows);
  const Product product{
      .m = m.extent,
      .n = n.extent,
      .k = k.extent,
      .a = {m.stride[kFirst], k.stride[kFirst]},
      .b = {n.stride[kSecond], k.stride[kSecond]},
      .out_row = m.stride[kOutput],
      .out_column = n.stride[kOutput],
      .tile_rows = tile_rows,
      .tile_columns = divide_up(n.extent, kernel.columns),
      .tiles = count_tiles(matmul, kernel) * parts.extent,
      .parts = parts.extent,
      .part_depth = depth,
      .out_part = parts.stride[kOutput],
      .least_tile_height = static_cast<uint32_t>(m.extent / tile_rows),
      .tile_width = kernel.columns,
      .batch = layout_of(matmul.batch.bindings, simplify(matmul.batch.axes, kOutput)),
  };
  Launch launch{kernel_name(kernel.family, wrapping_type(matmul.dtype)),
                matmul.batch.bindings,
                product,
                product.tiles,
                kernel.threads,
                uint64_t{kernel.rows} * kernel.columns * (depth / kProductsPerByte + 1)};
  if (kernel.threads == 0) {  // The naive kernel's tiles are single threads, and share no loads.
    launch.groups = divide_up(product.tiles, tuning.group_size);
    launch.group_size = tuning.group_size;
    launch.work_per_group = tuning.group_size * (depth + 1) * size_of(matmul.dtype);
  }
  return launch;
}

/// Each part of the depth gives a matrix of floats, and a fold adds those in a fixed order.
Plan plan_in_parts(Matmul matmul, const TiledKernel& kernel, uint64_t depth, const Tuning& tuning) {
  Plan plan;
  Space results{matmul.batch.bindings, {}};
  int64_t size = 1;
  const auto lay_out = [&](Axis& axis) {
    results.axes.push_back({axis.extent, {size, 0, std::exchange(axis.stride[kOutput], size)}});
    size *= static_cast<int64_t>(axis.extent);
  };
  lay_out(matmul.n);
  lay_out(matmul.m);
  std::ranges::for_each(matmul.batch.axes, lay_out);
  const uint64_t parts = divide_up(matmul.k.extent, depth);
  const Slot partials = plan.add_temporary(parts * size * sizeof(float));

  matmul.batch.bindings.slots[kOutput] = partials;
  matmul.batch.bindings.origins[kOutput] = 0;
  plan.launches.push_back(product_launch(matmul, kernel, {parts, {0, 0, size}}, depth, tuning));
  const Fold sum = total_fold(Total::sum, DType::float32, matmul.dtype);
  results.bindings = later_bindings(sum, partials, results.bindings);
  add_fold(plan, sum, results, {{parts, {size}}}, tuning);
  return plan;
}

}  // namespace

bool prefers_tensors(const Matmul& matmul, const Tuning& tuning) {
  const bool fits = tuning.serial || TensorTile::threads <= tuning.group_size;
  if (!matmul.has_tensors || !is_float(matmul.dtype) || !fits || matmul.k.extent == 0) return false;
  if (matmul.algorithm != Algorithm::automatic) return matmul.algorithm == Algorithm::tensor;
  if (!tuning.tensors_for_floats || !matmul.has_quick_tensors || is_tiny(matmul)) return false;
  // A CPU's tile can be one row, but a lone sum of products is more accurate as a fold.
  return tuning.serial ? matmul.m.extent * matmul.n.extent > 1 : !is_thin(matmul, tuning);
}

bool lies_as_tensor(const Matmul& matmul, size_t operand) {
  const Axis& rows = operand == kSecond ? matmul.k : matmul.m;
  const Axis& columns = operand == kFirst ? matmul.k : matmul.n;
  const bool is_short = operand == kOutput || matmul.k.extent <= kMaxTensorExtent;
  return is_short && (has_lines(rows, columns, operand) || has_lines(columns, rows, operand));
}

Plan plan_matmul(const Matmul& given, const Tuning& tuning) {
  if (given.m.extent == 0 || given.n.extent == 0 || count_of(given.batch.axes) == 0) return {};
  const bool is_tensor = uses_tensors(given, tuning);
  if (!is_tensor && given.algorithm == Algorithm::automatic && is_thin(given, tuning)) {
    return plan_as_fold(given, tuning);
  }
  const Matmul matmul = is_tensor ? as_tensors(given) : given;
  const auto [kernel, depth] =
      (is_tensor ? tile_with_tensors : tile_without_tensors)(matmul, tuning);
  if (depth < matmul.k.extent) return plan_in_parts(matmul, kernel, depth, tuning);
  return {{product_launch(matmul, kernel, {1, {}}, depth, tuning)}, {}};
}

}  // namespace mk
