#include "bindings/numbers.h"

#include <algorithm>
#include <cmath>

#include "runtime/errors.h"

namespace mk::bindings {
namespace {

Helper comparable("comparable");

Operand number_operand(py::handle number) { return Operand::from("", "", number, true); }

/// Replaces a number that `other`'s integer type may not hold with one that compares alike.
/// `outcomes` are for `other` on the left.
void make_comparable(Operand& number, const Operand& other, uint32_t outcomes) {
  if (!number.number || is_float(other.type.dtype)) return;
  number = number_operand(call_back(comparable.get(), number.number, numpy_dtype(other.type.dtype),
                                    (outcomes & kLess) != 0, (outcomes & kEqual) != 0,
                                    (outcomes & kGreater) != 0));
}

/// Two Python numbers can each be beyond every type, but their order is all that matters.
void settle_comparison(Operand& a, Operand& b, uint32_t outcomes) {
  if (a.type.weak && b.type.weak) {
    const int sign = int{a.number > b.number} - int{a.number < b.number};
    const bool ordered = sign != 0 || a.number <= b.number;
    a = number_operand(py::float_(ordered ? static_cast<float>(sign) : NAN));
    b = number_operand(py::float_(0.0));
    return;
  }
  make_comparable(a, b, mirrored(outcomes));
  make_comparable(b, a, outcomes);
}

void settle_truths(std::span<Operand> operands) {
  for (Operand& operand : operands) {
    if (operand.number) operand = number_operand(py::bool_(operand.number));
  }
}

/// The least or the greatest value of a type.
py::object end_of(DType dtype, bool greatest) {
  if (is_float(dtype)) return py::float_(greatest ? INFINITY : -INFINITY);
  if (dtype == DType::boolean) return py::bool_(greatest);
  const uint64_t most = ~uint64_t{0} >> (64 - 8 * size_of(dtype) + (is_signed(dtype) ? 1 : 0));
  if (greatest) return py::int_(most);
  return py::int_(is_signed(dtype) ? -static_cast<int64_t>(most) - 1 : 0);
}

void settle_bound(Operand& bound, DType dtype, bool is_upper) {
  if (!bound.type.weak) return;
  py::object end = end_of(dtype, is_upper);
  if (bound.number.is_none() || (is_upper ? bound.number > end : bound.number < end)) {
    bound.number = std::move(end);
  }
}

void refuse_negative_power(const Op& op, const Operand& power, DType dtype) {
  if (is_float(dtype) || !power.number || power.number >= py::int_(0)) return;
  throw ValueError(text(op.name,
                        ": integers to negative integer powers are not allowed; make the base or "
                        "the power a float"));
}

}  // namespace

Operand elementwise_operand(const Op& op, size_t position, py::handle object) {
  if (op.rule == kBounds && position > 0 && object.is_none()) {
    return {Operand::Form::number, {}, py::none(), {DType::boolean, true}};
  }
  // With no other operand to follow, a number has NumPy's type for it, which may be uint64.
  return Operand::from(op.name, parameters_of(op)[position], object, op.arity > 1);
}

Settled settle(const Op& op, std::span<Operand> operands) {
  if (op.rule == kCompare) settle_comparison(operands[0], operands[1], op.kernels);
  if (op.rule == kLogical) settle_truths(operands);
  if (op.rule == kChoice) settle_truths(operands.first(1));
  std::array<InputType, kMaxArity> types{};
  std::ranges::transform(operands, types.begin(), &Operand::type);
  Settled settled{resolve(op, std::span(types).first(op.arity)), {}};
  if (op.rule == kBounds) {
    settle_bound(operands[1], settled.resolved.result, false);
    settle_bound(operands[2], settled.resolved.result, true);
  }
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i].number) continue;
    settled.scalars[i] = scalar_as(operands[i].number, settled.resolved.inputs[i]);
  }
  if (op.rule == kPower) refuse_negative_power(op, operands[1], settled.resolved.result);
  return settled;
}

void use_values(Resolved& resolved, std::span<const Operand> operands) {
  if (resolved.op->rule != kPower || !operands[1].number) return;
  const double power = py::float_(operands[1].number);
  if (power >= 0 && power <= 4 && std::trunc(power) == power) {
    resolved.function = &op_of(kFunction_pow_small);
  }
}

}  // namespace mk::bindings
