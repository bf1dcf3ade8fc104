// Linked into the extension module, for python/stand_in.py to call through ctypes.
#include <Python.h>

#include <cstdint>
#include <vector>

#include "stand_in.h"

extern "C" const MkBundle mk_bundle_builtin;

namespace {

constexpr int32_t kDLMetal = 8;
constexpr const char* kUnusedCapsule = "dltensor";

/// A DLManagedTensor, as DLPack specifies it, followed by what it points at. It is declared apart
/// from the bindings' own, so that a mistake in theirs shows.
struct Tensor {
  void* data;
  int32_t device_type;
  int32_t device_id;
  int32_t ndim;
  uint8_t type_code;
  uint8_t bits;
  uint16_t lanes;
  int64_t* shape;
  int64_t* strides;
  uint64_t byte_offset;
  void* manager;
  void (*deleter)(Tensor*);

  std::vector<int64_t> shape_then_strides;
};

void delete_tensor(Tensor* tensor) {
  stand_in::release(tensor->data);
  delete tensor;
}

void delete_if_unused(PyObject* capsule) {
  if (!PyCapsule_IsValid(capsule, kUnusedCapsule)) return;
  delete_tensor(static_cast<Tensor*>(PyCapsule_GetPointer(capsule, kUnusedCapsule)));
}

[[gnu::constructor]] void start_up() {
  stand_in::add_bundle(mk_bundle_builtin);
  stand_in::allow_translation();
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

stand_in::Number* stand_in_number(const char* name) { return stand_in::find_number(name); }

PyObject* stand_in_live_objects() {
  PyObject* counts = PyDict_New();
  for (const auto& [kind, count] : stand_in::live_objects()) {
    PyObject* number = PyLong_FromLong(count);
    PyDict_SetItemString(counts, kind.c_str(), number);
    Py_DECREF(number);
  }
  return counts;
}

PyObject* stand_in_builtin_metallib() {
  const MkBytes& metallib = mk_bundle_builtin.metallib;
  return PyBytes_FromStringAndSize(reinterpret_cast<const char*>(metallib.data),
                                   static_cast<Py_ssize_t>(metallib.size));
}

void* stand_in_new_buffer(const void* bytes, size_t size, unsigned storage, bool on_other_gpu) {
  return stand_in::new_foreign_buffer(bytes, size, storage, on_other_gpu);
}
void* stand_in_memory_of(void* buffer) { return stand_in::memory_of(buffer); }
void stand_in_release(void* buffer) { stand_in::release(buffer); }

PyObject* stand_in_capsule(void* buffer, uint64_t byte_offset, uint8_t type_code, uint8_t bits,
                           int32_t ndim, const int64_t* shape_then_strides) {
  auto* tensor = new Tensor{};
  tensor->shape_then_strides.assign(shape_then_strides, shape_then_strides + 2L * ndim);
  tensor->data = stand_in::retain(buffer);
  tensor->device_type = kDLMetal;
  tensor->ndim = ndim;
  tensor->type_code = type_code;
  tensor->bits = bits;
  tensor->lanes = 1;
  tensor->shape = tensor->shape_then_strides.data();
  tensor->strides = tensor->shape + ndim;
  tensor->byte_offset = byte_offset;
  tensor->deleter = delete_tensor;
  return PyCapsule_New(tensor, kUnusedCapsule, delete_if_unused);
}

}  // extern "C"
#pragma GCC visibility pop
