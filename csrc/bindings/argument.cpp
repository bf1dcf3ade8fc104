#include "bindings/argument.h"

#include "ops/transfer.h"
#include "runtime/registry.h"

namespace mk::bindings {
namespace {

Imported threadgroup_memory_type("metal_kernels._kernel", "threadgroup_memory");
Imported as_plain_array("metal_kernels._convert", "host_array");
Imported numpy_from_buffer("numpy", "frombuffer");

bool is_sequence(py::handle value) {
  return PyTuple_Check(value.ptr()) || PyList_Check(value.ptr());
}

bool is_c_contiguous(const Array& array) {
  int64_t stride = 1;
  for (size_t axis = array.rank(); axis-- > 0;) {
    if (array.shape[axis] > 1 && array.strides[axis] != stride) return array.size() == 0;
    stride *= array.shape[axis];
  }
  return true;
}

/// Where an array starts. Memory that the host cannot see on Metal has no address, only an offset
/// within its buffer.
struct Location {
  const void* within;
  uintptr_t start;
};

Location location_of(const Array& array) {
  const Buffer& buffer = *array.buffer;
  if (!buffer.host() && array.device->info().kind == DeviceKind::metal) {
    return {buffer.handle(), array.byte_offset()};
  }
  const void* base = buffer.host() ? buffer.host() : buffer.handle();
  return {buffer.host() ? nullptr : array.device,
          reinterpret_cast<uintptr_t>(base) + array.byte_offset()};
}

/// Anything with the buffer protocol, as an array of bytes.
py::array bytes_as_array(const Declared& declared, py::handle value) {
  if (declared.dtype && !declared.takes_any_type && declared.dtype != DType::uint8) {
    declared.refuse<TypeError>("but got ", type_name_of(value), "; use np.frombuffer(",
                               declared.name, ", \"", name_of(*declared.dtype), "\")");
  }
  const py::memoryview view(py::reinterpret_borrow<py::object>(value));
  if (!view.attr("c_contiguous").cast<bool>()) {
    declared.refuse<ValueError>("but got bytes with gaps; use bytes(", declared.name, ")");
  }
  return numpy_from_buffer.get()(view, numpy_dtype(DType::uint8));
}

}  // namespace

CheckedArgument::CheckedArgument(const Declared& declared, py::handle value, bool present,
                                 Device& device)
    : declared_(&declared), present_(present) {
  if (!present && value.is_none()) return;
  if (declared.is_threadgroup) {
    take_threadgroup_memory(value);
  } else if (is_device_array(value)) {
    take_device_array(value, device);
  } else if (is_plain_ndarray(value)) {
    take_numpy(py::reinterpret_borrow<py::array>(value));
  } else if (PyLong_Check(value.ptr()) || PyFloat_Check(value.ptr()) || is_sequence(value) ||
             ((declared.dtype || declared.writable) && is_numpy_scalar(value))) {
    take_numbers(value);
  } else if (py::isinstance<py::array>(value) || is_numpy_scalar(value)) {
    take_numpy(as_plain_array.get()(value, declared.kernel_name, declared.name));
  } else if (PyObject_CheckBuffer(value.ptr())) {
    take_numpy(bytes_as_array(declared, value));
  } else {
    declared.refuse<TypeError>("but got ", type_name_of(value), "; pass ",
                               declared.dtype && declared.is_reference && !declared.writable
                                   ? "a number or a tuple"
                                   : "an array");
  }
}

void CheckedArgument::take_threadgroup_memory(py::handle value) {
  if (!py::isinstance(value, threadgroup_memory_type.get())) {
    declared_->refuse<TypeError>("but got ", type_name_of(value),
                                 "; pass mk.threadgroup_memory(nbytes)");
  }
  size_ = value.attr("nbytes").cast<size_t>();
  if (size_ < declared_->size) {
    declared_->refuse<ValueError>("but got ", size_, " bytes of threadgroup memory; pass at least ",
                                  declared_->size);
  }
}

void CheckedArgument::take_numbers(py::handle value) {
  if (declared_->writable) {
    declared_->refuse<TypeError>("but got ", type_name_of(value),
                                 ", which the kernel cannot write to; pass an array");
  }
  if (!declared_->takes_number && !is_sequence(value)) {
    declared_->refuse<TypeError>("but got ", type_name_of(value), "; pass an array");
  }
  numbers_ = pack_numbers(*declared_, value);
  size_ = numbers_.size();
}

void CheckedArgument::take_numpy(const py::array& array) {
  const Declared& declared = *declared_;
  const py::dtype dtype = array.dtype();
  constexpr uint64_t kHoldsObjects = 1;  // NPY_ITEM_HASOBJECT
  if ((dtype.flags() & kHoldsObjects) != 0) {
    declared.refuse<TypeError>("but got an array of Python objects; pass an array of numbers");
  }
  if (array.ndim() == 0 && declared.dtype && declared.takes_number && !declared.writable) {
    return take_numbers(array);
  }
  const std::optional<DType> matched = dtype.byteorder() == '>' ? std::nullopt : match_dtype(dtype);
  if (declared.type.scalar != MkScalar::structure || dtype.kind() != 'V' || matched) {
    check_dtype(matched, [&] { return std::string(py::str(dtype)); });
  } else if (static_cast<size_t>(dtype.itemsize()) != declared.size) {
    declared.refuse<TypeError>("of ", declared.size, " bytes but got a structured dtype of ",
                               dtype.itemsize(),
                               "; match the fields and their padding (see np.dtype's align=True)");
  } else if (!dtype.attr("isnative").cast<bool>()) {
    declared.refuse<TypeError>("but got byte-swapped fields; use ", declared.name, ".astype(",
                               declared.name, ".dtype.newbyteorder(\"=\"))");
  }
  if ((static_cast<unsigned>(array.flags()) & unsigned{py::array::c_style}) == 0) {
    declared.refuse<ValueError>(
        "but got an array that is not C-contiguous; use np.ascontiguousarray(", declared.name, ")");
  }
  if (declared.writable && !array.writeable()) {
    declared.refuse<ValueError>("but got read-only memory; pass a copy, or declare it const");
  }
  size_ = static_cast<size_t>(array.nbytes());
  check_length(array.ndim() > 1 ? array.shape(array.ndim() - 1) : 0);
  on_host_ = true;
  array_ = adopt(find_device(DeviceKind::cpu),
                 {const_cast<void*>(array.data()), 0, DType::uint8, {array.nbytes()}, {1}, true},
                 owner_of(array));
}

void CheckedArgument::take_device_array(py::handle value, Device& device) {
  const Declared& declared = *declared_;
  Operand operand = Operand::from(declared.kernel_name, declared.name, value);
  const Array& array = array_.emplace(std::move(operand.array));
  must_wait_ = operand.form == Operand::Form::foreign;
  if (array.device != &device) {
    declared.refuse<DeviceMismatchError>(
        "and is on '", array.device->label(), "', but this call is on '", device.label(),
        "'; move it with mk.asarray(", declared.name, ", device=\"", device.label(), "\")");
  }
  check_dtype(array.dtype, [&] { return std::string(name_of(array.dtype)); });
  const auto remedy = [&] {
    return text("pass a contiguous copy: c = mk.empty(", declared.name, ".shape, dtype=\"",
                name_of(array.dtype), "\", device=\"", device.label(),
                "\"); c[...] = ", declared.name);
  };
  if (!is_c_contiguous(array)) {
    declared.refuse<ValueError>("but got an array that is not C-contiguous; ", remedy());
  }
  if (declared.writable && !array.writable) {
    declared.refuse<ValueError>("but got read-only memory; pass a copy, or declare it const");
  }
  size_ = static_cast<size_t>(array.size()) * size_of(array.dtype);
  check_length(array.rank() > 1 ? array.shape.back() : 0);
  if (size_ > 0 && (location_of(array).start | array.byte_offset()) % declared.alignment != 0) {
    declared.refuse<ValueError>("but got an array that is not aligned to ", declared.alignment,
                                " bytes; ", remedy());
  }
}

void CheckedArgument::check_dtype(std::optional<DType> dtype,
                                  const std::function<std::string()>& name) const {
  const Declared& declared = *declared_;
  if (declared.takes_any_type || dtype == declared.dtype.value_or(DType::uint8)) return;
  if (!declared.dtype) {
    declared.refuse<TypeError>("but got ", name(), "; pass a structured array, bytes, or the ",
                               "bytes as an array of uint8");
  }
  declared.refuse<TypeError>("but got ", name(), "; use ", declared.name, ".astype(\"",
                             name_of(*declared.dtype), "\")");
}

void CheckedArgument::check_length(int64_t last_extent) const {
  const Declared& declared = *declared_;
  const size_t scalar_size = declared.dtype ? size_of(*declared.dtype) : 1;
  if (declared.type.components == 3 && declared.vector_stride() == 4 * scalar_size &&
      last_extent == 3) {
    declared.refuse<ValueError>("but got rows of 3, and a vector of 3 takes the room of 4; pad ",
                                "the rows to 4, or declare a packed_ type");
  }
  // CUDA copies a constant reference's one element, so a kernel could not reach any more.
  const bool only_one = declared.is_reference && !declared.writable;
  const bool fits = only_one ? size_ == declared.size
                             : size_ % declared.size == 0 && (size_ > 0 || !declared.is_reference);
  if (fits) return;
  declared.refuse<ValueError>(
      "but got ", size_ / scalar_size, declared.dtype ? " values" : " bytes", "; pass ",
      declared.is_reference ? "" : "a multiple of ", declared.size / scalar_size);
}

std::optional<size_t> CheckedArgument::array_length() const {
  return array_ ? std::optional(size_ / declared_->size) : std::nullopt;
}

void CheckedArgument::check_apart_from(const CheckedArgument& other) const {
  if (!declared_->writable || !present_ || !other.present_ || !array_ || !other.array_) return;
  const Location mine = location_of(*array_), theirs = location_of(*other.array_);
  if (mine.within != theirs.within ||
      std::max(mine.start, theirs.start) >=
          std::min(mine.start + size_, theirs.start + other.size_)) {
    return;
  }
  declared_->refuse<ValueError>("and overlaps argument '", other.declared_->name,
                                "', which Metal forbids; pass a copy of one, or give the kernel ",
                                "one parameter for both");
}

Argument CheckedArgument::bind(Device& device) {
  if (!present_) return {};
  if (declared_->is_threadgroup) return Argument::of_threadgroup_memory(size_);
  // No driver takes an empty buffer.
  if (size_ == 0) return Argument::of_buffer(device.allocate(declared_->size));
  if (array_ && on_host_) return bind_host_memory(*array_, device);
  if (array_) return bind_device_array(*array_, device);
  if (size_ <= kMaxInlineBytes) return Argument::of_bytes(numbers_.data(), size_);
  BufferPtr buffer = device.allocate(size_);
  device.write(buffer, 0, numbers_.data(), size_);
  return Argument::of_buffer(std::move(buffer));
}

Argument CheckedArgument::bind_device_array(const Array& array, Device& device) const {
  if (device.info().kind == DeviceKind::metal && declared_->may_be_constant &&
      array.byte_offset() % kConstantAlignment != 0) {
    return Argument::of_buffer(copy_to(array, device).buffer);
  }
  return Argument::of_buffer(array.buffer, array.byte_offset());
}

Argument CheckedArgument::bind_host_memory(const Array& array, Device& device) {
  const std::byte* data = array.buffer->host() + array.byte_offset();
  const bool on_cpu = array.device == &device;
  if (!declared_->writable && size_ <= kMaxInlineBytes && (!on_cpu || declared_->is_reference)) {
    return Argument::of_bytes(data, size_);
  }
  // A GPU shares only from the start of a page, which suits every type and address space.
  if (on_cpu ? reinterpret_cast<uintptr_t>(data) % declared_->alignment == 0 : array.offset == 0) {
    if (const OptionalArray shared = share(array, device)) {
      must_wait_ = true;
      return Argument::of_buffer(shared->buffer, shared->byte_offset());
    }
  }
  return Argument::of_buffer(copy_.emplace(copy_to(array, device)).buffer);
}

void CheckedArgument::write_back() const {
  if (copy_ && array_ && declared_->writable) download_into(*copy_, *array_);
}

}  // namespace mk::bindings
