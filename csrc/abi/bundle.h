// A bundle as it lies in memory: the images of some kernels, with their signatures.
//
// Generated code fills these structs and the runtime reads them. They are plain constant data, and
// this header includes nothing, so that translated kernels never meet a libc name.
#pragma once

#include "abi/cpu.h"

/// Raised whenever a struct in abi/ changes its layout or meaning.
constexpr unsigned kMkAbiVersion = 1;

/// How a kernel parameter receives its argument.
enum class MkBinding : unsigned {
  pointer,      ///< Any buffer parameter but the next kind.
  value,        ///< A `constant T&` of at most kMkMaxValueSize bytes. CUDA passes it by value.
  threadgroup,  ///< A `threadgroup T*`, whose size the launch gives.
};

constexpr unsigned kMkMaxValueSize = 2048;

/// A parameter that the caller supplies. Built-in ones, such as positions, are not listed.
struct MkParameter {
  const char* name;
  const char* declared_type;  ///< As written, for messages: "device const float*".
  MkBinding binding;
  unsigned slot;       ///< The n of `[[buffer(n)]]` or `[[threadgroup(n)]]`, stated or implied.
  unsigned size;       ///< Of one element; 1 for void.
  unsigned alignment;  ///< Of one element; 1 for void.
  bool writable;
};

struct MkKernel {
  const char* name;  ///< As Metal knows it: the host_name, else the qualified name.
  const MkParameter* parameters;
  unsigned parameter_count;
  unsigned max_group_size;  ///< From max_total_threads_per_threadgroup; 0 if not stated.
  bool cooperative;         ///< May reach a barrier or a SIMD function.
  MkCpuEntry cpu_entry;
  const char* cuda_entry;  ///< The symbol in the unit's CUDA images.
};

struct MkKernelTable {
  const MkKernel* kernels;
  unsigned count;
};

struct MkBytes {
  const unsigned char* data;  ///< Null if absent. Followed by a NUL that `size` leaves out.
  unsigned long size;
};

struct MkCudaImage {
  unsigned architecture;  ///< 90 for sm_90.
  bool is_ptx;
  MkBytes bytes;
};

/// What one source file became.
struct MkUnit {
  const char* name;  ///< The file's name, without its folder.
  MkBytes source;    ///< With local includes flattened. Present if built for Metal.
  const MkKernelTable* kernels;
  /// The same kernels in the same order, of which only `cpu_entry` is filled, and that only where
  /// a kernel is not cooperative. Null on processors other than x86-64.
  const MkKernelTable* avx2_kernels;
  const MkCudaImage* cuda_images;
  unsigned cuda_image_count;
};

struct MkBundle {
  unsigned abi_version;
  const char* name;
  unsigned language_major;
  unsigned language_minor;
  bool fast_math;
  MkBytes metallib;               ///< Holds every unit's kernels.
  const char* why_no_metallib;    ///< Cause and remedy; empty if there is one.
  unsigned cuda_version;          ///< Of the NVRTC that made the images: 13000 for 13.0.
  const char* why_no_cuda_image;  ///< Cause and remedy; empty if there are some.
  const MkUnit* units;
  unsigned unit_count;
};
