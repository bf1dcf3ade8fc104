// The native half of `mk.fuse`: generated ops, and what a trace asks about layouts.
#include "bindings/call.h"
#include "ops/formula.h"
#include "runtime/errors.h"

namespace mk::bindings {
namespace {

using Placements = std::vector<std::pair<Dims, int64_t>>;

std::vector<Formula::Placement> placements_from(const Placements& given) {
  std::vector<Formula::Placement> placements;
  for (const auto& [strides, offset] : given) placements.push_back({strides, offset});
  return placements;
}

py::tuple tuple_from(const KernelRequest& request) {
  return py::make_tuple(request.kernel, request.reads_partials, request.writes_partials,
                        request.repeated);
}

/// `generate` takes a device and a request, and keeps the libraries that it returns alive.
std::unique_ptr<Formula> new_formula(Device& device, Formula::Kind kind, Dims shape,
                                     std::vector<size_t> axes, const Placements& inputs,
                                     const Placements& outputs,
                                     const std::vector<std::tuple<py::dtype, Dims, Dims>>& results,
                                     size_t element_size, size_t accumulator_size,
                                     std::string parameters, py::object generate) {
  std::vector<Formula::NewArray> arrays;
  arrays.reserve(results.size());
  for (const auto& [dtype, extents, strides] : results) {
    const std::optional<DType> matched = match_dtype(dtype);
    if (!matched) throw TypeError("a generated kernel cannot store this type");
    arrays.push_back({*matched, extents, strides});
  }
  return std::make_unique<Formula>(
      device,
      Formula::Description{kind, std::move(shape), std::move(axes), placements_from(inputs),
                           placements_from(outputs), std::move(arrays), element_size,
                           accumulator_size, std::move(parameters)},
      [generate = std::move(generate)](Device& target, const KernelRequest& request) -> Library& {
        const py::gil_scoped_acquire gil;
        const py::object where = py::cast(&target, py::return_value_policy::reference);
        return call_back(generate, where, tuple_from(request)).cast<Library&>();
      });
}

/// All that a plan depends on. None unless each is an mk.Array.
py::object layout_key(const py::list& arrays) {
  constexpr size_t kUsualWords = 32;
  Dims words;
  words.reserve(kUsualWords);
  for (const py::handle item : arrays) {
    const Array* array = storage_of(item);
    if (!array) return py::none();
    words.insert(words.end(), {reinterpret_cast<intptr_t>(array->device),
                               static_cast<int64_t>(array->dtype), std::ssize(array->shape)});
    words.insert(words.end(), array->shape.begin(), array->shape.end());
    words.insert(words.end(), array->strides.begin(), array->strides.end());
  }
  return py::bytes(reinterpret_cast<const char*>(words.data()), std::span(words).size_bytes());
}

}  // namespace

void bind_formulas(py::module_& module) {
  py::enum_<Formula::Kind>(module, "FormulaKind", py::module_local())
      .value("map", Formula::Kind::map)
      .value("fold", Formula::Kind::fold)
      .value("whole_rows", Formula::Kind::whole_rows)
      .value("scan", Formula::Kind::scan);
  py::class_<Formula>(module, "Formula", py::module_local())
      .def(py::init(&new_formula))
      .def("requests", [](const Formula& self) {
        py::list requests;
        for (const KernelRequest& request : self.requests()) requests.append(tuple_from(request));
        return requests;
      });
  module.attr("MAX_OPERANDS") = int{kMaxOperands};
  module.def("max_axes", max_axes);
  module.def("layout_key", layout_key);
  module.def("share_memory",
             [](py::handle a, py::handle b) { return share_memory(storage_in(a), storage_in(b)); });
  module.def("have_one_buffer", [](py::handle a, py::handle b) {
    return storage_in(a).buffer == storage_in(b).buffer &&
           storage_in(a).dtype == storage_in(b).dtype;
  });
  module.def("dense_strides", [](const Dims& shape, const Dims& model) {
    return tuple_of(dense_strides(shape, model));
  });
  module.def("reshaped_strides", reshaped_strides);
}

}  // namespace mk::bindings
