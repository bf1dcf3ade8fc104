// DLPack capsules, both ways. The protocol around them is in _dlpack.py.
#include "bindings/dlpack_abi.h"
#include "bindings/tensor.h"
#include "ops/transfer.h"
#include "runtime/errors.h"
#include "runtime/guest_stream.h"

namespace mk::bindings {
namespace {

using dlpack::Legacy;
using dlpack::Tensor;
using dlpack::TypeCode;
using dlpack::Versioned;

Helper device_with_code("device_with_code");
Helper ask_for_capsule("ask_for_capsule");
Helper note_write("note_write");

TypeCode code_of(DType dtype) {
  if (dtype == DType::bfloat16) return TypeCode::bfloat;
  constexpr std::array kByKind = {TypeCode::boolean, TypeCode::unsigned_integer,
                                  TypeCode::signed_integer, TypeCode::floating};
  return kByKind[static_cast<size_t>(kind_of(dtype))];
}

std::optional<DType> dtype_of(const Tensor& tensor) {
  for (size_t i = 0; i < kDTypeCount; ++i) {
    const auto dtype = static_cast<DType>(i);
    if (tensor.lanes == 1 && tensor.code == code_of(dtype) && tensor.bits == 8 * size_of(dtype)) {
      return dtype;
    }
  }
  return std::nullopt;
}

std::string raw_dtype_of(const Tensor& tensor) {
  const int bits = tensor.bits;
  if (tensor.lanes == 1 && tensor.code == TypeCode::floating) return text("float", bits);
  if (tensor.lanes == 1 && tensor.code == TypeCode::complex) return text("complex", bits);
  return text("DLPack type ", static_cast<int>(tensor.code), " with ", bits * tensor.lanes,
              " bits");
}

/// Gives each element an axis of its bytes.
void split_into_bytes(ForeignMemory& memory, int64_t element_size) {
  for (int64_t& stride : memory.strides) stride *= element_size;
  memory.shape.push_back(element_size);
  memory.strides.push_back(1);
}

Device& device_of(const Tensor& tensor) {
  // Most tensors are where the last one was. The GIL guards these.
  static std::pair<int32_t, int32_t> last_code;
  static Device* last = nullptr;
  const std::pair<int32_t, int32_t> code(tensor.device_type, tensor.device_id);
  if (!last || code != last_code) {
    last = call_back(device_with_code.get(), code).cast<Device*>();
    last_code = code;
  }
  return *last;
}

template <typename Managed>
ForeignTensor consume(py::capsule capsule, std::string_view op, std::string_view name) {
  auto* managed = capsule.get_pointer<Managed>();
  bool writable = true;
  if constexpr (std::is_same_v<Managed, Versioned>) {
    if (managed->major != Versioned::kMajor) {
      throw BufferError(text(op, ": argument '", name, "' uses DLPack ", managed->major,
                             ", and only 1 is known here; upgrade metal_kernels"));
    }
    writable = (managed->flags & Versioned::kReadOnly) == 0;
  }
  const Tensor& tensor = managed->tensor;
  // Not what __dlpack_device__ said: MLX has reported Metal there, and then exported host memory.
  Device& device = device_of(tensor);
  const Dims shape(tensor.shape, tensor.shape + tensor.ndim);
  const std::optional<DType> dtype = dtype_of(tensor);
  ForeignMemory memory{
      tensor.data,
      tensor.byte_offset,
      dtype.value_or(DType::uint8),
      shape,
      tensor.strides ? Dims(tensor.strides, tensor.strides + tensor.ndim) : dense_strides(shape),
      writable};
  ForeignTensor taken;
  if (!dtype) {
    taken.raw_dtype = raw_dtype_of(tensor);
    const int bits = tensor.bits * tensor.lanes;
    if (bits % 8 != 0) {
      throw TypeError(
          text(op, ": argument '", name, "' is ", taken.raw_dtype, "; pass its bytes, as uint8"));
    }
    split_into_bytes(memory, bits / 8);
  }
  capsule.set_name(Managed::kUsedName);
  // In a capsule of our own, so that the producer's deleter runs with the GIL, as some need.
  const Owner owner = owner_of(py::capsule(managed, [](void* held) {
    auto* done = static_cast<Managed*>(held);
    if (done->deleter) done->deleter(done);
  }));
  taken.array = without_gil([&] { return adopt(device, std::move(memory), owner); });
  return taken;
}

ForeignTensor import_capsule(const py::object& capsule, std::string_view op,
                             std::string_view name) {
  if (PyCapsule_IsValid(capsule.ptr(), Versioned::kName)) {
    return consume<Versioned>(capsule, op, name);
  }
  if (PyCapsule_IsValid(capsule.ptr(), Legacy::kName)) {
    return consume<Legacy>(capsule, op, name);
  }
  throw BufferError(
      text(op, ": __dlpack__ of argument '", name, "' gave no unused DLPack capsule"));
}

template <typename Managed>
struct Exported {
  Array array;
  Managed managed{};
};

Tensor tensor_of(Array& array, int32_t device_type) {
  // Consumers have been known to ignore the offset, so an address includes it.
  const bool is_address = array.device->info().kind != DeviceKind::metal;
  return {static_cast<std::byte*>(array.buffer->handle()) + (is_address ? array.byte_offset() : 0),
          device_type,
          array.device->info().index,
          static_cast<int32_t>(array.rank()),
          code_of(array.dtype),
          static_cast<uint8_t>(8 * size_of(array.dtype)),
          1,
          array.shape.data(),
          array.strides.data(),
          is_address ? 0 : array.byte_offset()};
}

template <typename Managed>
py::capsule produce(const Array& array, int32_t device_type, bool copied) {
  auto* exported = new Exported<Managed>{array};
  Managed& managed = exported->managed;
  managed.tensor = tensor_of(exported->array, device_type);
  managed.context = exported;
  managed.deleter = [](Managed* self) { delete static_cast<Exported<Managed>*>(self->context); };
  if constexpr (std::is_same_v<Managed, Versioned>) {
    managed.major = Versioned::kMajor;
    managed.flags = (array.writable ? 0 : Versioned::kReadOnly) | (copied ? Versioned::kCopied : 0);
  }
  return py::capsule(&managed, Managed::kName, [](PyObject* capsule) {
    if (!PyCapsule_IsValid(capsule, Managed::kName)) return;  // A consumer owns it.
    const py::error_scope keep_pending_error;
    auto* unused = static_cast<Managed*>(PyCapsule_GetPointer(capsule, Managed::kName));
    unused->deleter(unused);
  });
}

py::capsule export_capsule(const Array& array, int32_t device_type, bool versioned, bool copied) {
  array.device->require_usable();
  array.buffer->note_lent();
  if (versioned) return produce<Versioned>(array, device_type, copied);
  if (!array.writable) {
    throw BufferError("a read-only array needs a consumer of DLPack 1.0 or later; pass it a copy");
  }
  return produce<Legacy>(array, device_type, copied);
}

/// For a consumer whose queue is not ours. With no stream, it has asked for no ordering.
void hand_over(const Array& array, std::optional<uintptr_t> stream) {
  array.buffer->mark_exported();
  if (stream) without_gil([&] { array.device->order_before(*stream); });
}

}  // namespace

ForeignTensor take_tensor(py::handle tensor, std::string_view op, std::string_view name) {
  const py::tuple answer =
      call_back(ask_for_capsule.get(), tensor, op, name, GuestStream::current().has_value());
  ForeignTensor taken = import_capsule(answer[0], op, name);
  taken.stand_in = answer[1];
  return taken;
}

void finish_write(py::handle tensor, py::handle stand_in) {
  call_back(note_write.get(), tensor, stand_in);
}

void bind_dlpack(py::module_& module) {
  module.def("import_tensor", [](py::handle tensor) { return take_tensor(tensor, "", "").array; });
  module.def("export_capsule", export_capsule);
  module.def("hand_over", hand_over);
}

}  // namespace mk::bindings
