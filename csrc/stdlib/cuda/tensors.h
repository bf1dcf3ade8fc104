// Metal 4's tensors on CUDA. stdlib/cpu/tensors.h offers the same names, and says more about each.
#pragma once

#include "stdlib/cuda/tensor_instructions.h"

/// The most that any SIMD group of the module asks for. The toolchain defines it
/// (ir/workspaces.py).
extern "C" const unsigned mk_simdgroup_workspace_bytes;

namespace mk_impl::target {

constexpr int kMostUnrolled = 256;
constexpr bool kHasWarpgroups = MK_CUDA_ARCHITECTURE == 90;

template <int Threads, typename A, typename B>
constexpr bool kMultipliesInRegisters =
    MK_HAS_MATRIX_INSTRUCTIONS && kIsFloating<typename A::Element> &&
    kSame<typename A::Element, typename B::Element> &&
    Threads > (kIsFloat16<typename A::Element> ? 1 : 32);

inline void check_index(long /*index*/, long /*length*/, const char* /*name*/) {}

// The toolchain reads these two functions' sizes from their names (abi/cuda.h). Both kinds of
// workspace start at the same place, so a threadgroup's has a barrier on each side of its use.

template <unsigned Bytes>
unsigned char* threadgroup_workspace() {
  return mk_dynamic_threadgroup_memory;
}

template <unsigned Bytes>
unsigned char* simdgroup_workspace() {
  return mk_dynamic_threadgroup_memory + thread() / 32 * mk_simdgroup_workspace_bytes;
}

}  // namespace mk_impl::target

#include "stdlib/cuda/tensor_cores.h"
#include "stdlib/cuda/tensor_stores.h"

namespace mk_impl::target {

/// With more threads, the bands would not fit in every GPU's shared memory.
template <typename Layout>
constexpr bool kStoresInBands = false;
template <int Rows, int Columns, int Stacked, int SideBySide>
constexpr bool kStoresInBands<SeveralSimdgroups<Rows, Columns, Stacked, SideBySide>> =
    Stacked * SideBySide <= 8 && Rows * Columns <= kMostUnrolled * 32 * Stacked * SideBySide;

template <typename Layout, typename T, typename ValueOf>
[[gnu::always_inline]] inline void store_in_bands(ValueOf value_of, const Destination<T>& to) {
  using Bits =
      Choose<sizeof(T) == 1, unsigned char, Choose<sizeof(T) == 2, unsigned short, unsigned>>;
  using Band = tensor_cores::Band<Layout, Bits, kHasWarpgroups ? 512 : 128>;
  Band::store_all([&](int i) { return bit_cast<Bits>(value_of(i)); },
                  {(Bits*)to.data, to.stride, to.rows, to.columns},
                  (Bits*)simdgroup_workspace<Band::kBytes>());
}

template <int Threads, typename A, typename B, typename T>
void multiply_in_memory(const A& a, const B& b, const Destination<T>& c, bool accumulate) {
  multiply_plainly<Threads>(a, b, c, accumulate);
}

template <typename Layout, int Threads, int MostDepth, typename A, typename B, typename Sum>
void multiply_in_registers(const A& a, const B& b, Sum* totals) {
  using Pipeline = tensor_cores::Pipeline<Layout, A, B, MostDepth, kHasWarpgroups>;
  if constexpr (!kMultipliesInRegisters<Threads, A, B>) {
    multiply_plainly<Layout>(a, b, totals);
  } else if constexpr (Threads == 32) {
    tensor_cores::multiply_in_simdgroup<Layout>(a, b, totals);
  } else if constexpr (Pipeline::kFits) {
    Pipeline::run(a, b, totals, threadgroup_workspace<Pipeline::kWorkspaceBytes>());
  } else {
    multiply_plainly<Layout>(a, b, totals);
  }
}

}  // namespace mk_impl::target

#include "stdlib/tensors/matmul2d.h"
#include "stdlib/tensors/reductions.h"
