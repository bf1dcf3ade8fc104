// Views, which NumPy works out on a phantom: an array of one-byte elements at a made-up address,
// with the layout of ours. It must never be read.
#include <algorithm>

#include "bindings/call.h"

namespace mk::bindings {
namespace {

constexpr intptr_t kPhantomOrigin = uintptr_t{1} << 62U;

py::array phantom_of(const Dims& shape, const Dims& strides) {
  // With a base, of any kind, the memory is not copied.
  return {numpy_dtype(DType::uint8), shape, strides, reinterpret_cast<void*>(kPhantomOrigin),
          py::none()};
}

Selection selection_in(const py::array& phantom) {
  return {Dims(phantom.shape(), phantom.shape() + phantom.ndim()),
          Dims(phantom.strides(), phantom.strides() + phantom.ndim()),
          reinterpret_cast<intptr_t>(phantom.data()) - kPhantomOrigin};
}

py::tuple select_layout(const Dims& shape, const Dims& strides, const py::function& select) {
  const Selection chosen = selection_in(call_back(select, phantom_of(shape, strides)));
  return py::make_tuple(tuple_of(chosen.shape), tuple_of(chosen.strides), chosen.moved);
}

bool is_plain_index(py::handle item) {
  PyObject* const raw = item.ptr();
  return raw == Py_None || raw == Py_Ellipsis || PyLong_CheckExact(raw) || PySlice_Check(raw);
}

/// None unless the key has only Python's integers, slices, None and `...`.
py::object plainly_indexed(py::handle array, const py::object& key) {
  const py::tuple items =
      PyTuple_CheckExact(key.ptr()) ? py::tuple(key) : py::tuple(py::make_tuple(key));
  if (!std::all_of(items.begin(), items.end(), is_plain_index)) return py::none();
  // Without `...`, NumPy would read a single element rather than view it.
  const bool is_open = std::any_of(items.begin(), items.end(),
                                   [](py::handle item) { return item.ptr() == Py_Ellipsis; });
  const py::object open = is_open ? py::object(items) : items + py::make_tuple(py::ellipsis());
  const Array& whole = storage_in(array);
  return wrap(selection_in(py::object(phantom_of(whole.shape, whole.strides)[open])).of(whole));
}

}  // namespace

py::tuple tuple_of(const Dims& dims) {
  py::tuple sizes(dims.size());
  for (size_t axis = 0; axis < dims.size(); ++axis) sizes[axis] = dims[axis];
  return sizes;
}

void bind_views(py::module_& module) {
  module.def("select_layout", select_layout);
  module.def("plainly_indexed", plainly_indexed);
}

}  // namespace mk::bindings
