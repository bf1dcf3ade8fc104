// What the library needs from CUDA. stdlib/cpu/primitives.h offers the same names, and says more
// about what each means.
#pragma once

#include "stdlib/support/float16_bits.h"
#include "stdlib/support/traits.h"

#define MK_PRAGMA(text) _Pragma(#text)
#define MK_UNROLL MK_PRAGMA(unroll)
#define MK_UNROLL_BY(count) MK_PRAGMA(unroll count)

#define MK_C_MATH(name) ::name##f
#define MK_FAST_C_MATH(name) ::__##name##f

// Raw bytes, since a __shared__ variable may have no constructor.
#define MK_THREADGROUP_STORAGE(Type, id)                             \
  alignas(Type) __shared__ unsigned char Type##_bytes[sizeof(Type)]; \
  auto* const Type##_storage = reinterpret_cast<Type*>(Type##_bytes)

// The hardware keeps track of which lanes are together.
#define MK_REJOIN(id)
#define MK_DIVERGE(id)
#define MK_APART(id) void()

#define MK_HAS_MATRIX_INSTRUCTIONS (__CUDA_ARCH__ >= 800)
#define MK_DIVISION_TRAPS 0

// NVRTC names private symbols after the first public one. With none before an unnamed namespace it
// uses the process id, and builds differ.
__device__ char mk_first_symbol = 0;

namespace {
namespace mk_impl::target {

inline float convert_from_half(unsigned short bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}

inline unsigned short convert_to_half(float value) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}

inline unsigned short convert_to_bfloat(float value) {
#if __CUDA_ARCH__ >= 800
  unsigned short bits;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
#else
  return portable::float_to_bfloat(value);
#endif
}

constexpr float half_to_float(unsigned short bits) {
  return __builtin_is_constant_evaluated() ? portable::half_to_float(bits)
                                           : convert_from_half(bits);
}
constexpr unsigned short float_to_half(float value) {
  return __builtin_is_constant_evaluated() ? portable::float_to_half(value)
                                           : convert_to_half(value);
}
constexpr unsigned short float_to_bfloat(float value) {
  return __builtin_is_constant_evaluated() ? portable::float_to_bfloat(value)
                                           : convert_to_bfloat(value);
}

constexpr float min(float a, float b) {
  return __builtin_is_constant_evaluated() ? (b < a || a != a ? b : a) : ::fminf(a, b);
}
constexpr float max(float a, float b) {
  return __builtin_is_constant_evaluated() ? (b > a || a != a ? b : a) : ::fmaxf(a, b);
}

inline float rsqrt(float x) { return ::__frsqrt_rn(x); }
inline float fast_rsqrt(float x) { return ::rsqrtf(x); }
inline float fast_divide(float a, float b) { return ::__fdividef(a, b); }

inline int leading_zeros(unsigned long x) { return ::__clzll(x); }
inline int count_ones(unsigned long x) { return ::__popcll(x); }

inline void threadgroup_barrier() { ::__syncthreads(); }
inline void simdgroup_barrier() { ::__syncwarp(::__activemask()); }

inline unsigned lane() {
  unsigned index;
  asm("mov.u32 %0, %%laneid;" : "=r"(index));
  __builtin_assume(index < 32);
  return index;
}

template <typename T>
class Exchange {
 public:
  explicit Exchange(T value) : Exchange(value, ::__activemask()) {}
  Exchange(T value, unsigned active) : value_(value), active_(active) {}

  unsigned active() const { return active_; }

  T from(unsigned source) const {
    return by_word([&](unsigned word) { return ::__shfl_sync(active_, word, source); });
  }
  T from_xor(unsigned mask) const {
    return by_word([&](unsigned word) { return ::__shfl_xor_sync(active_, word, mask); });
  }
  T from_above(unsigned delta, unsigned width) const {
    return by_word([&](unsigned word) { return ::__shfl_down_sync(active_, word, delta, width); });
  }
  T from_below(unsigned delta, unsigned width) const {
    return by_word([&](unsigned word) { return ::__shfl_up_sync(active_, word, delta, width); });
  }

  template <unsigned Width, typename Combine>
  T fold_all(Combine combine) const {
    T total = value_;
    MK_UNROLL
    for (unsigned step = Width / 2; step > 0; step /= 2) {
      total = combine(total, Exchange(total, ~0u).from_xor(step));
    }
    return total;
  }

  template <unsigned Width, typename Combine>
  T scan_all(Combine combine, T identity, bool inclusive) const {
    T total = value_;
    MK_UNROLL
    for (unsigned step = 1; step < Width; step *= 2) {
      const T below = Exchange(total, ~0u).from_below(step, Width);
      if (lane() % Width >= step) total = combine(below, total);
    }
    if (inclusive) return total;
    const T below = Exchange(total, ~0u).from_below(1, Width);
    return lane() % Width == 0 ? identity : below;
  }

 private:
  template <typename Shuffle>
  T by_word(Shuffle shuffle) const {
    // The largest pieces, of up to 4 bytes, that make up the value exactly.
    using Piece = UnsignedOfSize<sizeof(T) % 4 == 0 ? 4 : sizeof(T) % 2 == 0 ? 2 : 1>;
    struct Pieces {
      Piece all[sizeof(T) / sizeof(Piece)];
    };
    Pieces pieces = bit_cast<Pieces>(value_);
    MK_UNROLL
    for (Piece& piece : pieces.all) piece = static_cast<Piece>(shuffle(piece));
    return bit_cast<T>(pieces);
  }

  T value_;
  unsigned active_;
};

inline unsigned ballot(bool vote) { return ::__ballot_sync(::__activemask(), vote); }

struct MatrixSpare {
  float first, second;
};

/// Adds the product of two 8 x 8 matrices of 16-bit floats to one of floats. In all three, lane l
/// holds columns 2 * (l % 4) and the next of row l / 4.
///
/// The instruction has 16 rows. The last 8 add to `spare`, which nothing reads and each total keeps
/// for itself: sharing those registers would make every product wait for the one before. Their
/// factor is left unset, since a zero would have to be moved into the register next to each `a`.
template <bool IsBfloat>
void multiply_accumulate(unsigned a, unsigned b, float& first, float& second, MatrixSpare& spare) {
  // The instruction wants b by columns.
  asm("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(b));
#define MK_MMA(type)                                                         \
  asm("{ .reg .b32 any; mma.sync.aligned.m16n8k8.row.col.f32." type "." type \
      ".f32 "                                                                \
      "{%0, %1, %2, %3}, {%4, any}, {%5}, {%0, %1, %2, %3}; }"               \
      : "+f"(first), "+f"(second), "+f"(spare.first), "+f"(spare.second)     \
      : "r"(a), "r"(b))
  if constexpr (IsBfloat) {
    MK_MMA("bf16");
  } else {
    MK_MMA("f16");
  }
#undef MK_MMA
}

template <typename T>
T atomic_load(T* address) {
  return *static_cast<volatile T*>(address);
}

template <typename T>
void atomic_store(T* address, T value) {
  *static_cast<volatile T*>(address) = value;
}

template <typename T>
bool atomic_compare_exchange(T* address, T* expected, T desired) {
  const unsigned wanted = bit_cast<unsigned>(*expected);
  const unsigned found =
      ::atomicCAS(reinterpret_cast<unsigned*>(address), wanted, bit_cast<unsigned>(desired));
  *expected = bit_cast<T>(found);
  return found == wanted;
}

#define MK_ATOMIC(name, function)                                         \
  template <typename T>                                                   \
  T atomic_##name(T* address, T value) {                                  \
    using Native = Choose<sizeof(T) == 8, unsigned long long, T>;         \
    return ::function(reinterpret_cast<Native*>(address), Native(value)); \
  }
MK_ATOMIC(exchange, atomicExch)
MK_ATOMIC(add, atomicAdd)
MK_ATOMIC(and, atomicAnd)
MK_ATOMIC(or, atomicOr)
MK_ATOMIC(xor, atomicXor)
MK_ATOMIC(min, atomicMin)
MK_ATOMIC(max, atomicMax)
#undef MK_ATOMIC

inline void memory_fence() { ::__threadfence(); }

}  // namespace mk_impl::target
}  // namespace
