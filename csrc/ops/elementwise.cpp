#include "ops/elementwise.h"

#include <algorithm>

#include "ops/output.h"
#include "runtime/errors.h"

namespace mk {
namespace {

[[noreturn]] void refuse_shapes(const Op& op, std::span<const Input> inputs) {
  std::string shapes = describe(inputs[0].shape());
  for (size_t i = 1; i < inputs.size(); ++i) {
    shapes.append(i + 1 < inputs.size() ? ", " : " and ").append(describe(inputs[i].shape()));
  }
  throw ValueError(text(op.name, ": shapes ", shapes,
                        " do not broadcast; sizes must match, from the last axis, or be 1"));
}

Dims result_shape(const Op& op, std::span<const Input> inputs, const OptionalArray& out) {
  Dims shape = inputs[0].shape();
  for (const Input& input : inputs.subspan(1)) {
    if (!input.array() || input.shape() == shape) continue;
    std::optional<Dims> both = broadcast_shapes(shape, input.shape());
    if (!both) refuse_shapes(op, inputs);
    shape = *std::move(both);
  }
  // As in NumPy, the inputs also broadcast to a larger `out`.
  if (out && broadcast_shapes(shape, out->shape) == out->shape) return out->shape;
  return shape;
}

/// The strides of the input that has most to say about the result's layout.
Dims layout_model(std::span<const Input> inputs, size_t rank) {
  const Array* largest = nullptr;
  for (const Input& input : inputs) {
    const Array* array = input.array();
    if (array && (!largest || array->size() > largest->size())) largest = array;
  }
  return largest ? broadcast_strides(*largest, rank) : Dims(rank, 0);
}

/// Whether the result is like the first input, which then need not be copied to describe it.
bool follows_first(std::span<const Input> inputs, const OptionalArray& out) {
  const Array* first = inputs[0].array();
  const auto is_alike = [&](const Input& input) {
    return !input.array() || input.shape() == first->shape;
  };
  return first && !out && std::ranges::all_of(inputs, is_alike) &&
         std::ranges::count(first->shape, 1) == 0;
}

Output output_for(const Resolved& resolved, Device& device, std::span<const Input> inputs,
                  const OptionalArray& out) {
  const auto array = [&](size_t i) { return i < inputs.size() ? inputs[i].array() : nullptr; };
  const auto output = [&](const Dims& shape, const Dims& model) {
    return Output({resolved.op->name, device, resolved.result, shape, &model}, out,
                  {array(0), array(1), array(2)});
  };
  if (follows_first(inputs, out)) return output(array(0)->shape, array(0)->strides);
  const Dims shape = result_shape(*resolved.op, inputs, out);
  return output(shape, layout_model(inputs, shape.size()));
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
  map.is_costly = true;
  map.settings.outcomes = swapped ? mirrored(outcomes) : outcomes;
  run_map(std::move(map), first, &second, result);
}

/// The inputs are all of one type.
void run_own_kernel(const Op& function, std::span<const Input> inputs, const Array& result) {
  if (function.kernels == kCopy) return copy_into(inputs[0], result);
  if (function.rule == kCompare) return compare(function.kernels, inputs[0], inputs[1], result);
  const DType dtype = function.kernels == kByWidth ? wrapping_type(result.dtype) : result.dtype;
  run_map({kernel_name(function.name, dtype), size_of(dtype)}, inputs[0],
          inputs.size() > 1 ? &inputs[1] : nullptr, result);
}

void run_resolved(const Resolved& resolved, std::span<const Input> inputs, const Array& result) {
  const Op& function = *resolved.function;
  const DType dtype = resolved.inputs[inputs.size() - 1];
  const auto is_plain = [&](const Input& input) {
    return input.dtype() == dtype && !is_transposed(input, result);
  };
  if (function.rule == kCompare && resolved.inputs[0] != dtype) {
    // No family holds both sides exactly.
    compare(function.kernels, input_as(inputs[0], resolved.inputs[0]), input_as(inputs[1], dtype),
            result);
  } else if (function.function == kFunction_logical_not && is_plain(inputs[0])) {
    // Unlike a family, this does not widen a mask's bytes.
    compare(kEqual, inputs[0], {Scalar{dtype, 0}}, result);
  } else if (function.kernels != kFamily && std::ranges::all_of(inputs, is_plain)) {
    run_own_kernel(function, inputs, result);
  } else if (function.rule == kChoice && !family_reads(dtype, inputs[0].dtype())) {
    const std::array with_bool = {input_as(inputs[0], DType::boolean), inputs[1], inputs[2]};
    run_family(function, dtype, with_bool, result);
  } else {
    run_family(function, dtype, inputs, result);
  }
}

}  // namespace

uint32_t mirrored(uint32_t outcomes) {
  return (outcomes & (kEqual | kUnordered)) | (outcomes & kLess ? uint32_t{kGreater} : 0) |
         (outcomes & kGreater ? uint32_t{kLess} : 0);
}

Array elementwise(const Resolved& resolved, Device& device, std::span<const Input> inputs,
                  const OptionalArray& out) {
  Output output = output_for(resolved, device, inputs, out);
  run_resolved(resolved, inputs, output.target());
  return output.finish();
}

}  // namespace mk
