// NVIDIA's instructions for matrix products, from sm_80. Addresses in shared memory are 32-bit.
//
// The tests' tensor_core_model.h has the same names, and says what each is taken to do.
#pragma once

#include "stdlib/cuda/primitives.h"

namespace mk_impl::ptx {

inline bool is_in_device_memory(const void* pointer) { return __nvvm_isspacep_global(pointer); }

inline unsigned shared_address(const void* pointer) {
  return unsigned((unsigned long)(__attribute__((address_space(3))) const void*)pointer);
}

/// The same value, which the compiler can neither know nor work out any earlier.
template <typename T>
T opaque(T value) {
  if constexpr (sizeof(T) == 8) asm volatile("" : "+l"(value));
  if constexpr (sizeof(T) == 4) asm volatile("" : "+r"(value));
  return value;
}

/// Starts to copy 16 bytes, or if they do not exist, to store zeros.
inline void start_piece(unsigned to, const void* from, bool exists) {
  asm volatile(
      "{ .reg .u64 from; .reg .pred absent; cvta.to.global.u64 from, %1; "
      "setp.eq.u32 absent, %2, 0; cp.async.cg.shared.global [%0], [from], 16, absent; }" ::"r"(to),
      "l"(from), "r"(unsigned{exists})
      : "memory");
}

/// Starts to fill 4 bytes, of which the first `bytes` are read and the rest are zero.
inline void start_word(unsigned to, const void* from, unsigned bytes) {
  asm volatile(
      "{ .reg .u64 from; cvta.to.global.u64 from, %1; "
      "cp.async.ca.shared.global [%0], [from], 4, %2; }" ::"r"(to),
      "l"(from), "r"(bytes)
      : "memory");
}

inline void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

template <int MayRemain>
void wait_for_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(MayRemain) : "memory");
}

inline void store(unsigned to, unsigned short bits) {
  asm volatile("st.shared.u16 [%0], %1;" ::"r"(to), "h"(bits) : "memory");
}

inline void store(unsigned to, unsigned word) {
  asm volatile("st.shared.u32 [%0], %1;" ::"r"(to), "r"(word) : "memory");
}

inline unsigned load_word(unsigned from) {
  unsigned word = 0;
  asm volatile("ld.shared.u32 %0, [%1];" : "=r"(word) : "r"(from) : "memory");
  return word;
}

/// Four matrices of 8 x 8. Each lane gives the address of one of their 32 rows.
template <bool Transposed>
void load_matrices(unsigned (&words)[4], unsigned row) {
#define MK_LOAD(option)                                                                     \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" option ".shared.b16 {%0, %1, %2, %3}, [%4];" \
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])             \
               : "r"(row)                                                                   \
               : "memory")
  if constexpr (Transposed) MK_LOAD(".trans");
  if constexpr (!Transposed) MK_LOAD("");
#undef MK_LOAD
}

#define MK_TOTALS_4(i) "+f"(d[i]), "+f"(d[(i) + 1]), "+f"(d[(i) + 2]), "+f"(d[(i) + 3])

/// Adds a product of 16 x 16 by 16 x 8 to a warp's totals.
template <bool IsBfloat>
void multiply_in_warp(float* d, const unsigned (&a)[4], unsigned b_near, unsigned b_far) {
#define MK_MMA(type)                                                             \
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." type "." type            \
               ".f32 "                                                           \
               "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
               : MK_TOTALS_4(0)                                                  \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b_near), "r"(b_far))
  if constexpr (IsBfloat) MK_MMA("bf16");
  if constexpr (!IsBfloat) MK_MMA("f16");
#undef MK_MMA
}

// The rest need sm_90a.

/// Adds a product of 16 x 8 by 8 x 8 floats, which are multiplied as doubles.
template <bool IsBfloat>
void multiply_in_warp(double* d, const unsigned (&a)[4], unsigned b_near, unsigned b_far) {
  const auto wide = [](unsigned word) -> double { return bit_cast<float>(word); };
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+d"(d[0]), "+d"(d[1]), "+d"(d[2]), "+d"(d[3])
      : "d"(wide(a[0])), "d"(wide(a[1])), "d"(wide(a[2])), "d"(wide(a[3])), "d"(wide(b_near)),
        "d"(wide(b_far)));
}

/// Lets the tensor cores see what this thread has written to shared memory.
inline void publish_to_tensor_cores() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

inline void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
inline void commit_products() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

template <int MayRemain>
void wait_for_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(MayRemain) : "memory");
}

/// Keeps the compiler from moving a total's other uses past this point.
inline void pin(float& total) { asm volatile("" : "+f"(total)::"memory"); }

#define MK_TOTALS_16(i) \
  MK_TOTALS_4(i), MK_TOTALS_4((i) + 4), MK_TOTALS_4((i) + 8), MK_TOTALS_4((i) + 12)
#define MK_TOTALS_32(i) MK_TOTALS_16(i), MK_TOTALS_16((i) + 16)
#define MK_TOTALS_64(i) MK_TOTALS_32(i), MK_TOTALS_32((i) + 32)
#define MK_TEN(n)                                                                                  \
  "%" #n "0, %" #n "1, %" #n "2, %" #n "3, %" #n "4, %" #n "5, %" #n "6, %" #n "7, %" #n "8, %" #n \
  "9, "
#define MK_30 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, " MK_TEN(1) MK_TEN(2)
#define MK_60 MK_30 MK_TEN(3) MK_TEN(4) MK_TEN(5)
#define MK_120 MK_60 MK_TEN(6) MK_TEN(7) MK_TEN(8) MK_TEN(9) MK_TEN(10) MK_TEN(11)
#define MK_WGMMA_OF(type, columns, names, ...)                                         \
  asm volatile(                                                                        \
      "{ .reg .pred add; setp.eq.u32 add, 0, 0; "                                      \
      "wgmma.mma_async.sync.aligned.m64n" #columns "k16.f32." type "." type " {" names \
      "}, %[a], %[b], add, 1, 1, %[a_across], %[b_across]; }"                          \
      : __VA_ARGS__                                                                    \
      : [a] "l"(a), [b] "l"(b), [a_across] "n"(int(!AAlongDepth)),                     \
        [b_across] "n"(int(!BAlongDepth)))
#define MK_WGMMA(columns, ...)                                                               \
  if constexpr (Columns == (columns) && IsBfloat) MK_WGMMA_OF("bf16", columns, __VA_ARGS__); \
  if constexpr (Columns == (columns) && !IsBfloat) MK_WGMMA_OF("f16", columns, __VA_ARGS__)

/// Starts to add a product of 64 x 16 by 16 x Columns to the totals of four warps. `a` and `b`
/// describe matrices in shared memory.
template <bool IsBfloat, int Columns, bool AAlongDepth, bool BAlongDepth>
void multiply_in_warpgroup(float* d, unsigned long a, unsigned long b) {
  MK_WGMMA(64, MK_30 "%30, %31", MK_TOTALS_32(0));
  MK_WGMMA(128, MK_60 "%60, %61, %62, %63", MK_TOTALS_64(0));
  MK_WGMMA(256, MK_120 "%120, %121, %122, %123, %124, %125, %126, %127", MK_TOTALS_64(0),
           MK_TOTALS_64(64));
}

#undef MK_WGMMA
#undef MK_WGMMA_OF
#undef MK_120
#undef MK_60
#undef MK_30
#undef MK_TEN
#undef MK_TOTALS_64
#undef MK_TOTALS_32
#undef MK_TOTALS_16
#undef MK_TOTALS_4

}  // namespace mk_impl::ptx
