#include "ops/map.h"

#include <cstdlib>

#include "metal/ops/family_call.h"

namespace mk {
namespace {

/// The axis with the shortest steps, counted back from the last, which is 1. It is 0 if none moves.
size_t nearest_axis(const Array& array) {
  size_t nearest = 0;
  uint64_t shortest = kNoLimit;
  for (size_t axis = 0; axis < array.rank(); ++axis) {
    const uint64_t step = std::abs(array.strides[axis]);
    if (array.shape[axis] < 2 || step == 0 || step > shortest) continue;
    shortest = step;
    nearest = array.rank() - axis;
  }
  return nearest;
}

/// As Wide in metal/ops/conversions.h.
DType wide_type(DType dtype) {
  if (is_float(dtype)) return DType::float32;
  if (size_of(dtype) == 8) return dtype;
  return is_signed(dtype) ? DType::int32 : DType::uint32;
}

uint64_t repeated(Scalar scalar) {
  uint64_t bits = scalar.bits;
  for (size_t filled = 8 * size_of(scalar.dtype); filled < 64; filled *= 2) bits |= bits << filled;
  return bits;
}

FamilyCall family_call(const Op& function, std::span<const Input> inputs, DType output) {
  FamilyCall call{};
  call.function = function.function;
  call.output = type_code(wrapping_type(output));
  for (size_t i = 0; i < inputs.size(); ++i) {
    call.inputs[i] = type_code(inputs[i].dtype());
    if (inputs[i].array()) continue;
    call.scalar_inputs |= 1U << i;
    call.scalars[i] = repeated(std::get<Scalar>(inputs[i].value));
  }
  return call;
}

}  // namespace

DType Input::dtype() const {
  return std::visit([](const auto& held) { return held.dtype; }, value);
}

const Dims& Input::shape() const {
  static const Dims no_axes;
  return array() ? array()->shape : no_axes;
}

Space broadcast_space(const Operands& operands) {
  const Array& output = *operands.arrays[operands.inputs];
  Space space = space_of(operands);
  space.axes.resize(output.rank());
  for (size_t axis = 0; axis < output.rank(); ++axis) space.axes[axis].extent = output.shape[axis];
  for (size_t operand = 0; operand < space.bindings.count(); ++operand) {
    const Array* array = operands.arrays[operand];
    for (size_t axis = 0; array && axis < array->rank(); ++axis) {
      if (array->shape[axis] == 1) continue;
      space.axes[output.rank() - array->rank() + axis].stride[operand] = array->strides[axis];
    }
  }
  return space;
}

bool is_transposed(const Input& input, const Array& output) {
  const Array* array = input.array();
  if (!array || array->rank() < 2) return false;
  const size_t along = nearest_axis(output);
  if (along == 0 || along > array->rank()) return false;
  const size_t axis = array->rank() - along;
  return array->shape[axis] > 1 && array->strides[axis] != 0 && nearest_axis(*array) != along;
}

void run_map(Map map, const Input& first, const Input* second, const Array& output) {
  const Operands operands = Operands::of(first.array(), second ? second->array() : nullptr, output);
  const Space space = broadcast_space(operands);
  const std::array inputs = {&first, second};
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i] || inputs[i]->array()) continue;
    map.immediates.operands |= 1U << i;
    map.immediates.bits[i] = std::get<Scalar>(inputs[i]->value).bits;
  }
  map.takes_rows = output.device->info().kind == DeviceKind::cpu;
  execute(operands, [&](const Tuning& tuning) { return plan_map(map, space, tuning); });
}

bool family_reads(DType dtype, DType stored) {
  return is_float(dtype) || (!is_float(stored) && size_of(stored) <= size_of(wide_type(dtype)));
}

void run_family(const Op& function, DType dtype, std::span<const Input> inputs,
                const Array& output) {
  Operands operands{kMaxArity, 1};
  for (size_t i = 0; i < inputs.size(); ++i) operands.arrays[i] = inputs[i].array();
  operands.arrays[kMaxArity] = &output;
  const Space space = broadcast_space(operands);
  const FamilyCall call = family_call(function, inputs, output.dtype);
  BuiltinKernels kernels(std::as_bytes(std::span(&call, 1)));
  const DType wide = wide_type(dtype);
  const Family family{function.arity, wide,
                      is_float(wide) || size_of(output.dtype) < size_of(wide)};
  execute(
      operands, [&](const Tuning& tuning) { return plan_family(family, space, tuning); }, kernels);
}

}  // namespace mk
