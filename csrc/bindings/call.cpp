#include "bindings/call.h"

#include "bindings/tensor.h"
#include "ops/transfer.h"
#include "runtime/errors.h"
#include "runtime/registry.h"

namespace mk::bindings {
namespace {

Helper array_type("Array");
Helper host_array("host_array");
Helper usable_copy("usable_copy");
Imported plain_ndarray("numpy", "ndarray");
Imported numpy_scalar("numpy", "generic");

py::handle storage_name() {
  static PyObject* const name = PyUnicode_InternFromString("_storage");
  return name;
}

bool has_type(py::handle object, auto& type) {
  return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(type.get().ptr()));
}

std::optional<InputType> type_of_number(py::handle object) {
  if (has_type(object, numpy_scalar)) {
    if (PyFloat_Check(object.ptr())) return InputType{DType::float32};  // A float64 scalar.
    const std::optional<DType> dtype = match_dtype(object.attr("dtype"));
    return dtype ? std::optional(InputType{*dtype}) : std::nullopt;
  }
  if (PyBool_Check(object.ptr())) return InputType{DType::boolean, true};
  if (PyLong_Check(object.ptr())) return InputType{DType::int64, true};
  if (PyFloat_Check(object.ptr())) return InputType{DType::float32, true};
  return std::nullopt;
}

Operand of_storage(py::handle storage) {
  const auto& array = storage.cast<const Array&>();
  return {Operand::Form::ours, array, {}, {array.dtype}};
}

Operand of_tensor(std::string_view op, std::string_view name, py::handle object) {
  ForeignTensor tensor = take_tensor(object, op, name);
  if (!tensor.raw_dtype.empty()) refuse_dtype(op, name, object, tensor.raw_dtype);
  const DType dtype = tensor.array.dtype;
  const bool copied = !tensor.stand_in.is_none();
  return {Operand::Form::foreign,    std::move(tensor.array), {}, {dtype}, copied,
          std::move(tensor.stand_in)};
}

/// `array` is the argument `object`, or was made from it.
Operand of_numpy(std::string_view op, std::string_view name, py::handle object, py::array array) {
  const std::optional<DType> dtype = match_dtype(array.dtype());
  if (!dtype) refuse_dtype(op, name, object, array.dtype().attr("name").cast<std::string>());
  const bool copied = !is_usable(array);
  if (copied) array = call_back(usable_copy.get(), array);
  return {Operand::Form::numpy, view_of_numpy(array, *dtype), {}, {*dtype}, copied};
}

/// NumPy's ufuncs also take their outputs as a tuple.
py::handle without_tuple(std::string_view op, py::handle out) {
  if (!PyTuple_Check(out.ptr())) return out;
  if (PyTuple_GET_SIZE(out.ptr()) == 1) return PyTuple_GET_ITEM(out.ptr(), 0);
  throw ValueError(text(op, ": 'out' is a tuple of ", py::len(out), "; pass one array"));
}

Operand out_operand(std::string_view op, py::handle out) {
  const bool is_numpy = py::isinstance<py::array>(out);
  if (!is_numpy && !py::hasattr(out, "__dlpack__")) {
    throw TypeError(text(op, ": 'out' must be an array, not ", Py_TYPE(out.ptr())->tp_name));
  }
  if (is_numpy) {
    const auto array = py::reinterpret_borrow<py::array>(out);
    // Checked here, since an input of no axes would be converted and the result lost.
    if (!match_dtype(array.dtype())) {
      refuse_dtype(op, "out", out, array.dtype().attr("name").cast<std::string>());
    }
    if (!array.writeable()) throw ValueError(text(op, ": 'out' is read-only; use a copy"));
  }
  return Operand::from(op, "out", out);
}

}  // namespace

py::object wrap(Array array) {
  auto* type = reinterpret_cast<PyTypeObject*>(array_type.get().ptr());
  auto wrapper = py::reinterpret_steal<py::object>(type->tp_alloc(type, 0));
  if (!wrapper) throw py::error_already_set();
  py::setattr(wrapper, storage_name(), py::cast(std::move(array)));
  return wrapper;
}

bool is_plain_ndarray(py::handle object) {
  return py::type::handle_of(object).is(plain_ndarray.get());
}

bool is_numpy_scalar(py::handle object) { return has_type(object, numpy_scalar); }

bool is_device_array(py::handle object) {
  if (has_type(object, array_type)) return true;
  // Looking for an attribute that is not there is slow, so the usual types are ruled out first.
  PyObject* const raw = object.ptr();
  if (PyFloat_CheckExact(raw) || PyLong_Check(raw) || PyTuple_CheckExact(raw) || object.is_none()) {
    return false;
  }
  return !has_type(object, plain_ndarray) && !is_numpy_scalar(object) &&
         py::hasattr(object, "__dlpack__");
}

const Array* storage_of(py::handle object) {
  if (!has_type(object, array_type)) return nullptr;
  return &object.attr(storage_name()).cast<const Array&>();
}

const Array& storage_in(py::handle object) {
  const Array* array = storage_of(object);
  if (!array) throw TypeError(text("expected an Array, not ", Py_TYPE(object.ptr())->tp_name));
  return *array;
}

py::list wrap_all(std::vector<Array> arrays) {
  py::list wrapped;
  for (Array& array : arrays) wrapped.append(wrap(std::move(array)));
  return wrapped;
}

Operand Operand::from(std::string_view op, std::string_view name, py::handle object,
                      bool keep_numbers) {
  if (has_type(object, array_type)) return of_storage(object.attr(storage_name()));
  if (keep_numbers) {
    if (const std::optional<InputType> type = type_of_number(object)) {
      return {Form::number, {}, py::reinterpret_borrow<py::object>(object), *type};
    }
  }
  if (is_plain_ndarray(object)) {
    auto array = py::reinterpret_borrow<py::array>(object);
    if (array.ndim() > 0) return of_numpy(op, name, object, std::move(array));
    // As a number it can be compared with integers before it is rounded to float32.
    if (keep_numbers && array.dtype().equal(py::dtype::of<double>())) {
      return from(op, name, py::object(array[py::tuple()]), true);
    }
  } else if (is_device_array(object)) {
    return of_tensor(op, name, object);
  }
  return of_numpy(op, name, object, call_back(host_array.get(), object, op, name));
}

Call::Call(std::string_view op, std::span<const Operand* const> inputs, py::handle out,
           py::handle device)
    : op_(op), out_object_(out), device_(device_from(device)) {
  for (const Operand* input : inputs) {
    if (input) claim_device(*input);
  }
  if (!out.is_none()) {
    out_object_ = without_tuple(op, out);
    if (!out_object_.is_none()) claim_device(out_.emplace(out_operand(op, out_object_)));
  }
  if (!device_) device_ = &device_or_default(py::none());
}

void Call::claim_device(const Operand& operand) {
  if (!operand.has_device()) return;
  returns_ours_ = true;
  must_wait_ |= operand.form == Operand::Form::foreign;
  Device* own = operand.array.device;
  if (device_ && device_ != own) {
    throw DeviceMismatchError(text(op_, ": this call names two devices, '", device_->label(),
                                   "' and '", own->label(),
                                   "'; move an array with mk.asarray(x, device=...)"));
  }
  device_ = own;
}

Array Call::place(const Operand& operand) {
  if (operand.array.device == device_) return operand.array;
  OptionalArray shared = share(operand.array, *device_);
  must_wait_ |= shared.has_value();  // The caller may change its array once we return.
  return shared ? *std::move(shared) : copy_to(operand.array, *device_);
}

Array Call::to_host(const Array& result) {
  Device& cpu = find_device(DeviceKind::cpu);
  OptionalArray shared = share(result, cpu);
  return shared ? *std::move(shared) : copy_to(result, cpu);
}

void Call::run_into_numpy(const std::function<Array(const OptionalArray&)>& op, const Array& out) {
  check_writable(op_, out);
  if (const OptionalArray shared = share(out, *device_)) {
    op(shared);
    must_wait_ = true;
  } else {
    download_into(op(empty(*device_, out.dtype, out.shape, &out.strides)), out);
  }
}

py::object Call::run(const std::function<Array(const OptionalArray&)>& op) {
  Array result;
  without_gil([&] {
    if (!out_) {
      result = op(std::nullopt);
      if (!returns_ours_) result = to_host(result);
    } else if (out_->has_device()) {
      op(out_->array);
    } else {
      run_into_numpy(op, out_->array);
    }
    if (must_wait_) device_->synchronize();
  });
  if (out_) {
    if (out_->form == Operand::Form::foreign) {
      finish_write(out_object_, out_->stand_in);
    } else if (out_->copied) {
      out_object_[py::ellipsis()] = numpy_view_of(out_->array);
    }
    return py::reinterpret_borrow<py::object>(out_object_);
  }
  if (returns_ours_) return wrap(std::move(result));
  const py::array array = numpy_view_of(std::move(result));
  return array.ndim() > 0 ? py::object(array) : array[py::tuple()];
}

}  // namespace mk::bindings
