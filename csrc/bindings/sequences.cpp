// A traced function's steps, as _fuse/schedule.py gives them.
#include "bindings/call.h"
#include "ops/formula.h"
#include "ops/matmul.h"
#include "ops/sequence.h"

namespace mk::bindings {
namespace {

using Inputs = std::span<const Array* const>;
using Layout = std::tuple<Dims, Dims, int64_t>;
using Reads = std::vector<std::pair<size_t, std::optional<Layout>>>;

std::vector<Sequence::Read> reads_from(const Reads& given) {
  std::vector<Sequence::Read> reads;
  for (const auto& [value, layout] : given) {
    reads.push_back({value, std::nullopt});
    if (!layout) continue;
    const auto& [shape, strides, moved] = *layout;
    reads.back().view = {shape, strides, moved};
  }
  return reads;
}

std::vector<Array> call_python(const py::object& function, Inputs operands) {
  const py::gil_scoped_acquire gil;
  py::list arguments;
  for (const Array* operand : operands) arguments.append(wrap(*operand));
  const py::object returned = call_back_with(function, py::tuple(arguments));
  if (!py::isinstance<py::tuple>(returned)) return {storage_in(returned)};
  std::vector<Array> results;
  for (const py::handle result : returned) results.push_back(storage_in(result));
  return results;
}

/// `op` is a Formula, the algorithm of a matmul, or a Python function of Arrays.
Sequence::Op op_from(const py::object& op) {
  if (py::isinstance<Formula>(op)) {
    return [op, formula = op.cast<Formula*>()](Inputs operands, const Array* out) {
      return formula->run(operands, out);
    };
  }
  if (py::isinstance<py::str>(op)) {
    return [algorithm = op.cast<std::string>()](Inputs factors, const Array*) {
      std::vector<Array> results;
      results.push_back(matmul(*factors[0], *factors[1], algorithm, std::nullopt));
      return results;
    };
  }
  return [op](Inputs operands, const Array*) { return call_python(op, operands); };
}

Sequence new_sequence(size_t inputs,
                      const std::vector<std::tuple<py::object, Reads, size_t>>& given,
                      const Reads& results) {
  std::vector<Sequence::Step> steps;
  steps.reserve(given.size());
  for (const auto& [op, reads, count] : given)
    steps.push_back({op_from(op), reads_from(reads), count});
  return {inputs, std::move(steps), reads_from(results)};
}

/// A value that is returned twice, or that was given, is the same object each time.
py::list run_sequence(const Sequence& sequence, const py::list& arrays, py::handle out) {
  std::vector<const Array*> inputs;
  inputs.reserve(arrays.size());
  for (const py::handle array : arrays) inputs.push_back(&storage_in(array));
  const Array* target = storage_of(out);
  std::vector<Array> made = without_gil([&] { return sequence.run(inputs, target); });

  std::vector<py::object> wrapped(made.size());
  py::list results;
  for (const auto& [value, view] : sequence.results()) {
    const size_t own = value - inputs.size();
    if (value < inputs.size()) {
      results.append(view ? wrap(view->of(*inputs[value])) : py::object(arrays[value]));
    } else if (view) {
      results.append(wrap(view->of(wrapped[own] ? storage_in(wrapped[own]) : made[own])));
    } else {
      if (!wrapped[own]) wrapped[own] = wrap(std::move(made[own]));
      results.append(wrapped[own]);
    }
  }
  return results;
}

}  // namespace

void bind_sequences(py::module_& module) {
  py::class_<Sequence>(module, "StepSequence", py::module_local())
      .def(py::init(&new_sequence))
      .def("run", run_sequence);
}

}  // namespace mk::bindings
