// Calls that Python finishes, with several ops or generated kernels.
#include "bindings/call.h"
#include "ops/output.h"
#include "runtime/errors.h"

namespace mk::bindings {
namespace {

/// Puts `result` in `out`, unless it is there already.
Array store_in(std::string_view op, const Array& result, const OptionalArray& out) {
  if (out && result.buffer == out->buffer && result.offset == out->offset &&
      result.shape == out->shape && result.strides == out->strides && result.dtype == out->dtype) {
    return result;
  }
  Output output({op, *result.device, result.dtype, result.shape}, out, {&result});
  copy_into({result}, output.target());
  return output.finish();
}

using NamedOperands = std::vector<std::pair<std::string, py::object>>;

/// The inputs, and then the outputs if there are several, since those too may name a device.
std::vector<Operand> operands_in(std::string_view op, const NamedOperands& inputs,
                                 const py::tuple& outs) {
  std::vector<Operand> operands;
  for (const auto& [name, value] : inputs) operands.push_back(Operand::from(op, name, value));
  if (outs.size() > 1) {
    for (const py::handle out : outs) operands.push_back(Operand::from(op, "out", out));
  }
  return operands;
}

std::vector<const Operand*> addresses_of(const std::vector<Operand>& operands) {
  std::vector<const Operand*> addresses;
  addresses.reserve(operands.size());
  for (const Operand& operand : operands) addresses.push_back(&operand);
  return addresses;
}

/// A call that Python finishes, under the ops' rules for devices, NumPy's arrays and `out`.
class CompoundCall {
 public:
  /// `compute` takes the device, the operands as Arrays on it, and an Array that it may write its
  /// only result to, or None. It returns a list of Arrays.
  CompoundCall(std::string op, const NamedOperands& operands, py::tuple outs, py::handle device,
               py::object compute)
      : op_(std::move(op)),
        outs_(std::move(outs)),
        compute_(std::move(compute)),
        operands_(operands_in(op_, operands, outs_)),
        input_count_(operands.size()),
        call_(op_, addresses_of(operands_), outs_.size() == 1 ? py::handle(outs_[0]) : py::none(),
              device) {}

  py::list run() {
    py::list delivered;
    if (outs_.size() == 1) {
      delivered.append(
          call_.run([&](const OptionalArray& out) { return store_in(op_, results(out)[0], out); }));
      return delivered;
    }
    const std::vector<Array> arrays =
        without_gil([&] { return apart_from_outs(results(std::nullopt)); });
    for (size_t i = 0; i < arrays.size(); ++i) delivered.append(deliver(arrays[i], i));
    return delivered;
  }

 private:
  /// Call without the GIL.
  std::vector<Array> results(const OptionalArray& out) {
    std::vector<Array> arrays;
    arrays.reserve(input_count_);
    for (size_t i = 0; i < input_count_; ++i) arrays.push_back(call_.place(operands_[i]));
    const py::gil_scoped_acquire gil;
    const py::object device = py::cast(&call_.device(), py::return_value_policy::reference);
    const py::list computed =
        call_back(compute_, device, wrap_all(std::move(arrays)), out ? wrap(*out) : py::none());
    if (!outs_.empty() && computed.size() != outs_.size()) {
      throw ValueError(text(op_, ": there are ", computed.size(), " results but 'out' has ",
                            outs_.size(), "; pass a tuple with an array for each"));
    }
    std::vector<Array> found;
    for (const py::handle array : computed) found.push_back(storage_in(array));
    return found;
  }

  /// A result can be a view of an input, which storing an earlier result could overwrite.
  std::vector<Array> apart_from_outs(std::vector<Array> arrays) const {
    for (Array& array : arrays) {
      const auto overlaps = [&](const Operand& out) { return share_memory(array, out.array); };
      if (std::ranges::any_of(std::span(operands_).subspan(input_count_), overlaps)) {
        array = astype(array, array.dtype);
      }
    }
    return arrays;
  }

  py::object deliver(const Array& result, size_t position) {
    if (outs_.empty()) return call_.run([&](const OptionalArray&) { return result; });
    const py::object device = py::cast(result.device, py::return_value_policy::reference);
    const py::object out = outs_[position];
    Call call(op_, {}, out, device);
    call.wait_as(call_);
    return call.run([&](const OptionalArray& target) { return store_in(op_, result, target); });
  }

  std::string op_;
  py::tuple outs_;
  py::object compute_;
  std::vector<Operand> operands_;
  size_t input_count_;
  Call call_;
};

/// Whether there are some, and all are mk.Arrays on the same device.
bool share_one_device(const py::list& arrays) {
  const Device* device = nullptr;
  for (const py::handle item : arrays) {
    const Array* array = storage_of(item);
    if (!array || (device && array->device != device)) return false;
    device = array->device;
  }
  return device != nullptr;
}

}  // namespace

void bind_compound(py::module_& module) {
  module.def("compound_call", [](std::string op, const NamedOperands& operands, py::tuple outs,
                                 py::handle device, py::object compute) {
    return CompoundCall(std::move(op), operands, std::move(outs), device, std::move(compute)).run();
  });
  module.def("share_one_device", share_one_device);
}

}  // namespace mk::bindings
