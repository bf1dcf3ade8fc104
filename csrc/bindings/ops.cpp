#include <cmath>

#include "bindings/call.h"
#include "ops/matmul.h"
#include "ops/reduce.h"
#include "ops/scan.h"
#include "runtime/errors.h"

namespace mk::bindings {
namespace {

int64_t axis_from(std::string_view op, py::handle axis) {
  if (PyBool_Check(axis.ptr()) || !PyIndex_Check(axis.ptr())) {
    throw TypeError(text(op, ": an axis must be an integer, not ", std::string(py::repr(axis))));
  }
  const Py_ssize_t value = PyNumber_AsSsize_t(axis.ptr(), nullptr);  // Clamps, so stays invalid.
  if (PyErr_Occurred()) throw py::error_already_set();
  return value;
}

std::optional<Dims> axes_from(std::string_view op, py::handle axis, size_t rank) {
  if (axis.is_none()) return std::nullopt;
  if (!py::isinstance<py::tuple>(axis) || op.starts_with("arg")) {
    const int64_t one = axis_from(op, axis);
    // NumPy lets an array of no axes be reduced along its first or last.
    return rank == 0 && (one == 0 || one == -1) ? Dims{} : Dims{one};
  }
  Dims axes;
  for (const py::handle item : axis) axes.push_back(axis_from(op, item));
  return axes;
}

Imported comparable("metal_kernels._convert", "comparable");

/// Replaces a number that `other`'s integer type may not hold with one that compares alike.
void make_comparable(std::string_view op, Operand& number, const Operand& other, bool on_left) {
  if (!number.number || is_float(other.type.dtype)) return;
  const py::object replacement =
      comparable.get()(op, number.number, numpy_dtype(other.type.dtype), on_left);
  number = Operand::from(op, "", replacement, true);
}

/// Two Python numbers can each be beyond every type, but their order is all that matters.
void make_comparable(std::string_view op, Operand& a, Operand& b) {
  if (a.type.weak && b.type.weak) {
    const int sign = int{a.number > b.number} - int{a.number < b.number};
    const bool ordered = sign != 0 || a.number <= b.number;
    a = Operand::from(op, "a", py::float_(ordered ? static_cast<float>(sign) : NAN), true);
    b = Operand::from(op, "b", py::float_(0.0), true);
    return;
  }
  make_comparable(op, a, b, true);
  make_comparable(op, b, a, false);
}

py::object unary_op(std::string_view op, py::handle x, py::handle out, py::handle device) {
  const Operand input = Operand::from(op, "x", x);
  Call call(op, {&input}, out, device);
  return call.run(
      [&](const OptionalArray& target) { return unary(op, call.place(input), target); });
}

py::object binary_op(std::string_view op, py::handle a, py::handle b, py::handle out,
                     py::handle device) {
  std::array operands = {Operand::from(op, "a", a, true), Operand::from(op, "b", b, true)};
  if (is_comparison(op)) make_comparable(op, operands[0], operands[1]);
  const std::array<DType, 2> types = binary_input_types(op, operands[0].type, operands[1].type);
  std::array<Scalar, 2> scalars{};
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].number) scalars[i] = scalar_as(operands[i].number, types[i]);
  }
  Call call(op, {&operands[0], &operands[1]}, out, device);
  const auto input = [&](size_t i) {
    return operands[i].number ? Input{scalars[i]} : Input{call.place(operands[i])};
  };
  return call.run([&](const OptionalArray& target) {
    return binary(op, call.device(), input(0), input(1), types, target);
  });
}

py::object reduce_op(std::string_view op, py::handle x, py::handle axis, py::handle dtype,
                     py::handle out, const py::object& keepdims, py::handle device) {
  const Operand input = Operand::from(op, "x", x);
  const ReduceOptions options{axes_from(op, axis, input.array.rank()), dtype_argument(op, dtype),
                              py::bool_(keepdims)};
  Call call(op, {&input}, out, device);
  return call.run(
      [&](const OptionalArray& target) { return reduce(op, call.place(input), options, target); });
}

py::object scan_op(std::string_view op, py::handle x, py::handle axis, py::handle dtype,
                   py::handle out, py::handle device) {
  const Operand input = Operand::from(op, "x", x);
  const auto along = axis.is_none() ? std::nullopt : std::optional(axis_from(op, axis));
  const std::optional<DType> total = dtype_argument(op, dtype);
  Call call(op, {&input}, out, device);
  return call.run([&](const OptionalArray& target) {
    return scan(op, call.place(input), along, total, target);
  });
}

py::object product_op(std::string_view op, py::handle a, py::handle b, py::handle algorithm,
                      py::handle out, py::handle device) {
  const Operand left = Operand::from(op, "a", a), right = Operand::from(op, "b", b);
  const std::string name = py::str(algorithm);
  Call call(op, {&left, &right}, out, device);
  return call.run([&](const OptionalArray& target) {
    return op == "dot" ? dot(call.place(left), call.place(right), target)
                       : matmul(call.place(left), call.place(right), name, target);
  });
}

}  // namespace

void bind_ops(py::module_& module) {
  module.def("unary", unary_op);
  module.def("binary", binary_op);
  module.def("reduce", reduce_op);
  module.def("scan", scan_op);
  module.def("product", product_op);
}

}  // namespace mk::bindings
