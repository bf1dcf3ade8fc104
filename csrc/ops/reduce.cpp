#include "ops/reduce.h"

#include "ops/copy.h"
#include "ops/execute.h"
#include "ops/output.h"
#include "ops/plans/folds.h"
#include "runtime/errors.h"

namespace mk {
namespace {

/// Which axes of the input are folded, and what that leaves.
struct Reduction {
  std::vector<bool> folded;
  Dims shape;
  Dims model;         ///< The input's strides on the result's axes.
  int64_t count = 1;  ///< Elements that go into each result.
  int64_t results = 1;
};

std::vector<bool> folded_axes(std::string_view op, size_t rank, const std::optional<Dims>& axes) {
  std::vector<bool> folded(rank, !axes);
  if (!axes) return folded;
  for (const int64_t given : *axes) {
    const size_t axis = normalize_axis(op, given, rank);
    if (folded[axis]) throw ValueError(text(op, ": axis ", axis, " is named twice in 'axis'"));
    folded[axis] = true;
  }
  return folded;
}

Reduction reduction_of(std::string_view op, const Array& x, const ReduceOptions& options) {
  Reduction reduction{folded_axes(op, x.rank(), options.axes), {}, {}};
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    const bool folded = reduction.folded[axis];
    (folded ? reduction.count : reduction.results) *= x.shape[axis];
    if (folded && !options.keepdims) continue;
    reduction.shape.push_back(folded ? 1 : x.shape[axis]);
    reduction.model.push_back(x.strides[axis]);
  }
  return reduction;
}

/// A reduction's kernels, with the input that they read and the type that they write.
struct Recipe {
  Array input;
  Fold fold;
  DType dtype;
  bool indexed = false;
};

Recipe search_recipe(const Array& x, bool for_false, const Reduction& reduction) {
  const uint32_t ticket = reduction.results == 1 ? new_ticket(*x.device) : 0;
  return {x, search_fold(x.dtype, for_false, ticket), DType::boolean};
}

Recipe total_recipe(std::string_view op, const Array& x, DType dtype, const Reduction& reduction) {
  if (dtype == DType::boolean) return search_recipe(x, op == "prod", reduction);
  if (op == "sum" && x.dtype == DType::boolean && dtype == DType::int64) {
    return {x, count_fold(x.dtype), dtype};
  }
  const Array input = total_input(x, dtype);
  return {input, total_fold(op, input.dtype, dtype), dtype};
}

Recipe mean_recipe(const Array& x, std::optional<DType> requested, const OptionalArray& out,
                   const Reduction& reduction) {
  const DType dtype = total_type(is_float(x.dtype) ? x.dtype : DType::float32, requested, out);
  if (!is_float(dtype)) {
    throw TypeError(text("mean: dtype must be a float type, not ", name_of(dtype),
                         "; call astype on the result"));
  }
  // Up to 32 bits, integers are summed exactly. Wider ones could overflow, so they become floats.
  const bool exact = dtype == DType::float32 && !is_float(x.dtype) && size_of(x.dtype) <= 4;
  const Array input = total_input(x, exact ? DType::int64 : dtype);
  return {input, total_fold("sum", input.dtype, dtype, static_cast<float>(reduction.count)), dtype};
}

Recipe ranking_recipe(std::string_view op, const Array& x, const Reduction& reduction) {
  if (reduction.count == 0) {
    throw ValueError(text(op, ": an empty axis has no answer, and the array's shape is ",
                          describe(x.shape), "; check for size 0 first"));
  }
  const bool minimum = op.ends_with("min");
  if (op.starts_with("arg")) {
    // Any non-zero byte is true, so bools are made 0 or 1 before they are ranked.
    const Array input = x.dtype == DType::boolean ? converted(x, DType::uint8) : x;
    return {input, arg_fold(input.dtype, minimum), DType::int64, true};
  }
  if (x.dtype == DType::boolean) return search_recipe(x, minimum, reduction);
  return {x, extreme_fold(x.dtype, minimum), x.dtype};
}

Recipe recipe_for(std::string_view op, const Array& x, std::optional<DType> dtype,
                  const OptionalArray& out, const Reduction& reduction) {
  if (op == "sum" || op == "prod") {
    return total_recipe(op, x, total_type(x.dtype, dtype, out), reduction);
  }
  if (op == "mean") return mean_recipe(x, dtype, out, reduction);
  if (op == "any" || op == "all") return search_recipe(x, op == "all", reduction);
  if (op == "count_nonzero") return {x, count_fold(x.dtype), DType::int64};
  if (op == "argmin" || op == "argmax") return ranking_recipe(op, x, reduction);
  if (op == "min" || op == "max") {
    return ranking_recipe(op, converted(x, dtype.value_or(x.dtype)), reduction);
  }
  throw ValueError(text("there is no reduction named '", op, "'"));
}

void run(const Recipe& recipe, const Reduction& reduction, bool keepdims, const Array& result) {
  const Array& x = recipe.input;
  const Operands operands = {&x, nullptr, &result};
  Space kept = space_of(operands);
  Axes folded;
  int64_t index_stride = recipe.indexed ? 1 : 0;
  for (size_t axis = x.rank(), result_axis = result.rank(); axis-- > 0;) {
    const auto extent = static_cast<uint64_t>(x.shape[axis]);
    if (keepdims || !reduction.folded[axis]) --result_axis;
    if (reduction.folded[axis]) {
      folded.push_back({extent, {x.strides[axis], index_stride, 0}});
      index_stride *= x.shape[axis];
    } else {
      kept.axes.push_back({extent, {x.strides[axis], 0, result.strides[result_axis]}});
    }
  }
  execute(operands,
          [&](const Tuning& tuning) { return plan_fold(recipe.fold, kept, folded, tuning); });
}

}  // namespace

DType total_type(DType input, std::optional<DType> dtype, const OptionalArray& out) {
  if (dtype) return *dtype;
  if (out && is_float(out->dtype)) return promote(input, out->dtype);
  if (is_float(input)) return input;
  return kind_of(input) == Kind::unsigned_integer ? DType::uint64 : DType::int64;
}

Array total_input(const Array& x, DType result) {
  if (x.dtype == DType::boolean && !is_float(result)) return converted(x, DType::uint8);
  // Wrapping commutes with sums and products, and every float accumulates in float32.
  const bool direct = is_float(x.dtype) ? result == DType::float32 : is_integer(result);
  return direct ? x : converted(x, result);
}

Array reduce(std::string_view op, const Array& x, const ReduceOptions& options,
             const OptionalArray& out) {
  const Reduction reduction = reduction_of(op, x, options);
  const Recipe recipe = recipe_for(op, x, options.dtype, out, reduction);
  Output output({op, *x.device, recipe.dtype, reduction.shape, &reduction.model, true}, out,
                {&recipe.input});
  run(recipe, reduction, options.keepdims, output.target());
  const Array result = output.finish();
  return out || !options.dtype ? result : converted(result, *options.dtype);
}

}  // namespace mk
