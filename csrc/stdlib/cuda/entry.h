// What CUDA's generated entry points are made of. abi/cuda.h says how they are called.
#pragma once

#include "abi/cuda.h"
#include "stdlib/support/constants.h"
#include "stdlib/support/launch.h"

// long4 has the largest alignment among Metal's types.
extern __shared__ __align__(32) unsigned char mk_dynamic_threadgroup_memory[];

#if MK_CONSTANT_COUNT > 0
// MK_CUDA_CONSTANTS_SYMBOL
__constant__ __align__(32) unsigned char mk_function_constants[sizeof(mk_impl::ConstantBlock)];
#endif

namespace {
namespace mk_impl {

#if MK_CONSTANT_COUNT > 0
inline const ConstantBlock& constants() {
  return *reinterpret_cast<const ConstantBlock*>(mk_function_constants);
}

template <typename T>
mk_msl::metal::remove_cv_t<T> function_constant(unsigned number) {
  return *reinterpret_cast<const T*>(constants().values[number]);
}

inline bool is_defined(unsigned number) { return constants().defined[number] != 0; }
#endif

inline Size3 size3(const unsigned (&values)[3]) { return {values[0], values[1], values[2]}; }

inline Thread this_thread(const MkCudaGrid& grid) {
  const Size3 local = {threadIdx.x, threadIdx.y, threadIdx.z};
  const Size3 size = {blockDim.x, blockDim.y, blockDim.z};
  const Size3 whole = size3(grid.dispatch_size);
  const Size3 group = {grid.first_group[0] + blockIdx.x, grid.first_group[1] + blockIdx.y,
                       grid.first_group[2] + blockIdx.z};
  const Size3 global = {group.x * whole.x + local.x, group.y * whole.y + local.y,
                        group.z * whole.z + local.z};
  const unsigned index = local.x + size.x * (local.y + size.y * local.z);
  return {global, local, group, size, whole, size3(grid.groups), size3(grid.threads), index};
}

/// The type in which a parameter's argument arrives, and the address that it stands for.
template <typename P, MkBinding = P::binding()>
struct Passing {
  using Argument = typename P::Pointer;
  static typename P::Element* address(typename P::Element* pointer) { return pointer; }
};

template <typename P>
struct Passing<P, MkBinding::value> {
  // Wrapped, since an array would turn into a pointer.
  struct Argument {
    typename P::Element value;
  };
  static typename P::Element* address(const Argument& argument) { return &argument.value; }
};

template <typename P>
struct Passing<P, MkBinding::threadgroup> {
  using Argument = unsigned;
  static typename P::Element* address(unsigned offset) {
    return reinterpret_cast<typename P::Element*>(mk_dynamic_threadgroup_memory + offset);
  }
};

}  // namespace mk_impl
}  // namespace
