// The part of NVIDIA's driver API that we use. It is opened at run time, so that one module also
// imports where there is no driver, and declared here, so that the build needs no toolkit.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace mk::cuda {

using Result = int;
using Address = void*;  // CUdeviceptr, which is passed as any 64-bit pointer is.
using ContextHandle = struct CUctx_st*;
using ModuleHandle = struct CUmod_st*;
using Function = struct CUfunc_st*;
using Stream = struct CUstream_st*;
using Event = struct CUevent_st*;

constexpr Result kSuccess = 0;
constexpr Result kOutOfMemory = 2;
constexpr Result kNotFound = 500;
constexpr Result kNotReady = 600;

enum class DeviceAttribute : int {
  max_threads_per_block = 1,
  multiprocessor_count = 16,
  compute_capability_major = 75,
  compute_capability_minor = 76,
  float_to_double_rate = 87,
  max_shared_bytes_on_request = 97,
};
enum class FunctionAttribute : int {
  max_threads_per_block = 0,
  shared_size_bytes = 1,
  max_dynamic_shared_bytes = 8,
};
constexpr unsigned kEventDisableTiming = 2;

struct Driver {
  Result (*init)(unsigned flags);
  Result (*get_version)(int* version);
  Result (*get_error_name)(Result result, const char** name);
  Result (*get_error_string)(Result result, const char** description);
  Result (*device_count)(int* count);
  Result (*device_get)(int* device, int ordinal);
  Result (*device_name)(char* name, int size, int device);
  Result (*device_attribute)(int* value, DeviceAttribute attribute, int device);
  Result (*device_memory)(size_t* bytes, int device);
  Result (*retain_primary_context)(ContextHandle* context, int device);
  Result (*get_context)(ContextHandle* context);
  Result (*set_context)(ContextHandle context);
  Result (*synchronize_context)();
  Result (*allocate)(Address* address, size_t size);
  Result (*free)(Address address);
  Result (*copy_to_device)(Address destination, const void* source, size_t size);
  Result (*copy_to_host)(void* destination, Address source, size_t size);
  Result (*allocate_pinned)(void** memory, size_t size, unsigned flags);
  Result (*queue_copy_to_device)(Address destination, const void* source, size_t size,
                                 Stream stream);
  Result (*queue_copy_to_host)(void* destination, Address source, size_t size, Stream stream);
  Result (*load_module)(ModuleHandle* module, const void* image);
  Result (*unload_module)(ModuleHandle module);
  Result (*get_function)(Function* function, ModuleHandle module, const char* name);
  Result (*get_global)(Address* address, size_t* size, ModuleHandle module, const char* name);
  Result (*function_attribute)(int* value, FunctionAttribute attribute, Function function);
  Result (*set_function_attribute)(Function function, FunctionAttribute attribute, int value);
  Result (*launch)(Function function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   Stream stream, void** parameters, void** extra);
  Result (*query_stream)(Stream stream);
  Result (*synchronize_stream)(Stream stream);
  Result (*stream_wait_event)(Stream stream, Event event, unsigned flags);
  Result (*create_event)(Event* event, unsigned flags);
  Result (*record_event)(Event event, Stream stream);
  Result (*query_event)(Event event);
  Result (*synchronize_event)(Event event);
  Result (*destroy_event)(Event event);

  /// "CUDA_ERROR_NO_DEVICE (no CUDA-capable device is detected)"
  std::string describe(Result result) const;
  /// Throws MemoryError or DeviceError unless `result` is success.
  void check(Result result, std::string_view action) const;
};

/// Opens and initialises the driver, or throws a DeviceError that says why it cannot.
Driver open_driver();

}  // namespace mk::cuda
