// Metal 4's tensors on the CPU. stdlib/cuda/tensors.h offers the same names.
#pragma once

#include "stdlib/cpu/primitives.h"

extern "C" inline void* mk_workspace(MkGroup* group, unsigned id, unsigned long size) {
  return group->workspace(group, id, size);
}

namespace mk_impl::target {

#ifdef MK_SANITIZE
/// Each thread then makes its own loads, which a report can name.
constexpr bool kPacks = false;
constexpr int kMostUnrolled = 1;
#else
constexpr bool kPacks = true;
constexpr int kMostUnrolled = 32;
#endif
constexpr bool kHasWarpgroups = false;

/// Whether a cooperative tensor is stored by `store_in_bands`, which only CUDA defines.
template <typename Layout>
constexpr bool kStoresInBands = false;

/// Whether a product is quicker there even if its destination is in memory.
template <int Threads, typename A, typename B>
constexpr bool kMultipliesInRegisters = false;

[[gnu::always_inline]] inline void check_index([[maybe_unused]] long index,
                                               [[maybe_unused]] long length,
                                               [[maybe_unused]] const char* name) {
#ifdef MK_SANITIZE
  mk_check_index(index, length < 0 ? 0 : length, name);
#endif
}

/// The numbers of MkGroup::workspace. Each SIMD group has its own of the last two.
enum Workspace : unsigned { kForPacking, kForInputs, kForProducts = kForInputs + 32 };

/// Memory that the lanes of the caller's SIMD group share, beside the kernel's own.
template <unsigned Bytes>
unsigned char* simdgroup_workspace() {
  return static_cast<unsigned char*>(
      mk_workspace(running.group, kForInputs + thread() / 32, Bytes));
}

}  // namespace mk_impl::target

#ifdef __OPENCL_CPP_VERSION__
// The checker's dialect for address spaces cannot take a descriptor as a template's argument.
#include "stdlib/tensors/tensor.h"
#else
#include "stdlib/cpu/packed_product.h"

namespace mk_impl::target {

template <typename Layout, typename T, typename ValueOf>
void store_in_bands(ValueOf value_of, const Destination<T>& to);

/// The scope's first thread does all the work. A shader needs a barrier to read the result anyway.
template <int Threads, typename A, typename B, typename T>
[[gnu::always_inline]] inline void multiply_in_memory(const A& a, const B& b,
                                                      const Destination<T>& c, bool accumulate) {
  if constexpr (kPacks && kSame<Total<A, B>, float>) {
    if (thread() % Threads != 0) return;
    void* room = mk_workspace(running.group, kForPacking, sizeof(packed::Room));
    packed::multiply(packed::view_of(a), packed::view_of(b), c, accumulate,
                     *static_cast<packed::Room*>(room));
  } else {
    multiply_plainly<Threads>(a, b, c, accumulate);
  }
}

template <int Threads>
[[gnu::always_inline]] inline void wait_for_scope() {
  if constexpr (Threads == 32) simdgroup_barrier();
  if constexpr (Threads > 32) threadgroup_barrier();
}

/// Adds to this thread's elements.
template <typename Layout, int Threads, int MostDepth, typename A, typename B, typename Sum>
[[gnu::always_inline]] inline void multiply_in_registers(const A& a, const B& b, Sum* totals) {
  if constexpr (!kPacks || !kSame<Sum, float>) {
    multiply_plainly<Layout>(a, b, totals);
  } else if constexpr (Threads == 1) {
    const Destination<float> own = {totals, Layout::kColumns, Layout::kRows, Layout::kColumns};
    multiply_in_memory<1>(a, b, own, true);
  } else {
    // With room for the padding, so that no element needs a test.
    constexpr int kStride = Layout::kPaddedColumns;
    const unsigned id = kForProducts + (Threads == 32 ? thread() / 32 : 0);
    auto* product = static_cast<float*>(
        mk_workspace(running.group, id, sizeof(float) * Layout::kPaddedRows * kStride));
    wait_for_scope<Threads>();  // The product before may not have been read yet.
    multiply_in_memory<Threads>(
        a, b, Destination<float>{product, kStride, Layout::kPaddedRows, kStride}, false);
    wait_for_scope<Threads>();
    MK_FOR_EACH_ELEMENT(i, Layout)
    totals[i] += product[Layout::row(i) * kStride + Layout::column(i)];
  }
}

}  // namespace mk_impl::target

#include "stdlib/tensors/matmul2d.h"
#include "stdlib/tensors/reductions.h"
#endif
