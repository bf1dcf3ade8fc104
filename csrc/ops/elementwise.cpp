#include "ops/elementwise.h"

#include <algorithm>

#include "ops/output.h"
#include "runtime/errors.h"

namespace mk {
namespace {

/// The outcomes that make `op` true; 0 if it is not a comparison.
uint32_t outcomes_of(std::string_view op) {
  if (op == "equal") return kEqual;
  if (op == "not_equal") return kLess | kGreater | kUnordered;
  if (op == "less") return kLess;
  if (op == "less_equal") return kLess | kEqual;
  if (op == "greater") return kGreater;
  if (op == "greater_equal") return kGreater | kEqual;
  return 0;
}

uint32_t mirrored(uint32_t outcomes) {
  return (outcomes & (kEqual | kUnordered)) | (outcomes & kLess ? uint32_t{kGreater} : 0) |
         (outcomes & kGreater ? uint32_t{kLess} : 0);
}

DType common_type(InputType a, InputType b) {
  if (a.weak == b.weak) return promote(a.dtype, b.dtype);
  if (a.weak) std::swap(a, b);
  const bool fits = is_float(a.dtype) || (is_integer(a.dtype) && !is_float(b.dtype));
  return fits ? a.dtype : promote(a.dtype, b.dtype);
}

/// Whether promoting to `common` would round this type, where NumPy's float64 would not.
bool is_rounded(DType dtype, DType common) {
  return is_float(common) && is_integer(dtype) && size_of(dtype) >= 4;
}

DType widest_of_kind(DType dtype) {
  return is_float(dtype) ? DType::float32 : is_signed(dtype) ? DType::int64 : DType::uint64;
}

std::string arithmetic_kernel(std::string_view op, DType dtype) {
  if (dtype == DType::boolean && (op == "subtract" || op == "negative")) {
    throw TypeError(text(op, ": NumPy does not define it for bool; use astype(\"int8\") first, or ",
                         op == "subtract" ? "not_equal" : "equal(x, False)"));
  }
  if (dtype == DType::boolean && op == "add") op = "maximum";
  if (dtype == DType::boolean && op == "multiply") op = "minimum";
  const bool ordered = op == "maximum" || op == "minimum" || op == "relu";
  return kernel_name(op, ordered ? dtype : wrapping_type(dtype));
}

Dims result_shape(std::string_view op, const Dims& a, const Dims& b, const OptionalArray& out) {
  std::optional<Dims> shape = broadcast_shapes(a, b);
  if (!shape) {
    throw ValueError(text(op, ": shapes ", describe(a), " and ", describe(b),
                          " do not broadcast; sizes must match, from the last axis, or be 1"));
  }
  // As in NumPy, the inputs also broadcast to a larger `out`.
  return out && broadcast_shapes(*shape, out->shape) == out->shape ? out->shape : *std::move(shape);
}

/// The strides of the input that has most to say about the result's layout.
Dims layout_model(const Array* a, const Array* b, size_t rank) {
  const Array* larger = !b || (a && a->size() >= b->size()) ? a : b;
  return larger ? broadcast_strides(*larger, rank) : Dims(rank, 0);
}

Input input_as(const Input& input, DType dtype) {
  return input.array() ? Input{converted(*input.array(), dtype)} : input;
}

void compare(uint32_t outcomes, const Input& a, const Input& b, const Array& result) {
  // Mixed kernels exist one way round only: signed, then unsigned, then float.
  const auto order = [](DType dtype) { return is_signed(dtype) ? 0 : is_float(dtype) ? 2 : 1; };
  const bool swapped = order(a.dtype()) > order(b.dtype());
  const Input& first = swapped ? b : a;
  const Input& second = swapped ? a : b;
  Map map{kernel_name("compare", first.dtype()), size_of(first.dtype())};
  if (first.dtype() != second.dtype()) map.kernel = kernel_name(map.kernel, second.dtype());
  map.settings.outcomes = swapped ? mirrored(outcomes) : outcomes;
  run_map(std::move(map), first, &second, result);
}

}  // namespace

bool is_comparison(std::string_view op) { return outcomes_of(op) != 0; }

std::array<DType, 2> binary_input_types(std::string_view op, InputType a, InputType b) {
  DType common = common_type(a, b);
  if (op == "divide" && !is_float(common)) common = DType::float32;
  const auto rounded = [&](InputType input) {
    return !input.weak && is_rounded(input.dtype, common);
  };
  if (is_comparison(op) && (rounded(a) || rounded(b))) {
    return {widest_of_kind(a.dtype), widest_of_kind(b.dtype)};
  }
  return {common, common};
}

Array unary(std::string_view op, const Array& x, const OptionalArray& out) {
  const bool never_negative = !is_signed(x.dtype) && !is_float(x.dtype);
  const bool copies = op == "relu" && never_negative;
  Map map{copies ? "" : arithmetic_kernel(op, x.dtype), size_of(x.dtype)};
  const Dims shape = result_shape(op, x.shape, {}, out);
  const Dims model = broadcast_strides(x, shape.size());
  Output output({op, *x.device, x.dtype, shape, &model}, out, {&x});
  if (copies) {
    copy_into({x}, output.target());
  } else {
    run_map(std::move(map), {x}, nullptr, output.target());
  }
  return output.finish();
}

Array binary(std::string_view op, Device& device, const Input& a, const Input& b,
             std::array<DType, 2> types, const OptionalArray& out) {
  const uint32_t outcomes = outcomes_of(op);
  Map map{outcomes ? "" : arithmetic_kernel(op, types[0]), size_of(types[0])};
  const Dims shape = result_shape(op, a.shape(), b.shape(), out);
  const Dims model = layout_model(a.array(), b.array(), shape.size());
  const Input first = input_as(a, types[0]), second = input_as(b, types[1]);
  Output output({op, device, outcomes ? DType::boolean : types[0], shape, &model}, out,
                {first.array(), second.array()});
  if (outcomes) {
    compare(outcomes, first, second, output.target());
  } else {
    run_map(std::move(map), first, &second, output.target());
  }
  return output.finish();
}

}  // namespace mk
