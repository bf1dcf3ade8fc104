#include "ops/copy.h"

#include <algorithm>

#include "runtime/errors.h"

namespace mk {
namespace {

std::string cast_kernel(DType from, DType to) {
  if (from == to) {
    from = to = bits_type(from);  // Copies bits, so that NaNs and subnormals come through whole.
  } else if (!is_float(to)) {
    if (size_of(to) <= size_of(from) || to == DType::boolean) from = wrapping_type(from);
    to = wrapping_type(to);
  }
  return kernel_name(kernel_name("cast", from), to);
}

/// Returns whether the device has a kernel for just that, which suits these strides.
bool transpose_bits(const Array& source, const Array& destination) {
  const Operands operands = Operands::of(&source, nullptr, destination);
  const Space space = broadcast_space(operands);
  if (!suits_transposition(space, tuning_for(*destination.device))) return false;
  execute(operands, [&](const Tuning& tuning) {
    return plan_transposition(destination.dtype, space, tuning);
  });
  return true;
}

/// Mostly by the families' kernels, whose tiles suit both layouts. Returns whether they can
/// convert so.
bool copy_transposed(Array source, Array destination) {
  if (source.dtype == destination.dtype) {
    source.dtype = destination.dtype = bits_type(source.dtype);
    if (transpose_bits(source, destination)) return true;
  }
  const DType dtype = destination.dtype == DType::boolean ? source.dtype : destination.dtype;
  if (!family_reads(dtype, source.dtype)) return false;
  const Input input{std::move(source)};
  run_family(op_of(kFunction_positive), dtype, {&input, 1}, destination);
  return true;
}

/// NumPy lets an assigned value have extra leading axes, if they are of length 1.
Array without_leading_ones(Array array, size_t rank) {
  while (array.rank() > rank && array.shape[0] == 1) {
    array.shape.erase(array.shape.begin());
    array.strides.erase(array.strides.begin());
  }
  return array;
}

}  // namespace

void copy_into(const Input& source, const Array& destination) {
  if (is_transposed(source, destination) && copy_transposed(*source.array(), destination)) return;
  run_map({cast_kernel(source.dtype(), destination.dtype),
           std::max(size_of(source.dtype()), size_of(destination.dtype))},
          source, nullptr, destination);
}

void assign(const Input& source, const Array& destination) {
  check_writable("assignment", destination);
  if (!source.array()) return copy_into(source, destination);
  const Array value = without_leading_ones(*source.array(), destination.rank());
  if (broadcast_shapes(value.shape, destination.shape) != destination.shape) {
    throw ValueError(text("cannot assign an array of shape ", describe(source.shape()),
                          " to one of shape ", describe(destination.shape)));
  }
  copy_into({share_memory(value, destination) ? astype(value, value.dtype) : value}, destination);
}

Array astype(const Array& array, DType dtype) {
  Array result = empty(*array.device, dtype, array.shape, &array.strides);
  copy_into({array}, result);
  return result;
}

Array converted(const Array& array, DType dtype) {
  if (array.dtype == dtype) return array;
  // A broadcast axis is converted once, not once for each repeat.
  Array distinct = array;
  for (size_t axis = 0; axis < array.rank(); ++axis) {
    if (array.strides[axis] == 0) distinct.shape[axis] = std::min<int64_t>(array.shape[axis], 1);
  }
  Array result = astype(distinct, dtype);
  result.strides = broadcast_strides(result, array.rank());
  result.shape = array.shape;
  return result;
}

Array reshape(const Array& array, const Dims& shape) {
  if (OptionalArray result = reshaped_view(array, shape)) return *std::move(result);
  const Array dense = empty(*array.device, array.dtype, array.shape);
  copy_into({array}, dense);
  return view(dense, shape, dense_strides(shape), 0);
}

void check_writable(std::string_view op, const Array& array) {
  if (!array.writable) throw ValueError(text(op, ": the destination is read-only; use a copy"));
  for (size_t axis = 0; axis < array.rank(); ++axis) {
    if (array.shape[axis] > 1 && array.strides[axis] == 0 && array.size() > 0) {
      throw ValueError(text(op, ": the destination is broadcast along axis ", axis,
                            ", so its elements share memory; use a copy"));
    }
  }
}

}  // namespace mk
