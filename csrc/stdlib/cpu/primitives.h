// What the library needs from the CPU. stdlib/cuda/primitives.h offers the same names.
#pragma once

#include "abi/cpu.h"
#include "stdlib/support/float16_bits.h"
#include "stdlib/support/traits.h"

// GNU dialects define these, and a shader may use them as names.
#undef linux
#undef unix

#define MK_PRAGMA(text) _Pragma(#text)
#ifdef __clang__
#define MK_UNROLL MK_PRAGMA(clang loop unroll(full))
#define MK_UNROLL_BY(count) MK_PRAGMA(unroll count)
#else
// g++ can only be given a count. It unrolls short loops of known length unasked.
#define MK_UNROLL
#define MK_UNROLL_BY(count) MK_PRAGMA(GCC unroll count)
#endif

/// The C library's float function of this name.
#define MK_C_MATH(name) __builtin_##name##f
/// A quicker and rougher one, where there is such a thing.
#define MK_FAST_C_MATH(name) MK_C_MATH(name)

/// Declares `Type_storage`, a pointer to the group's one instance of Type.
#define MK_THREADGROUP_STORAGE(Type, id) \
  auto* const Type##_storage = ::mk_impl::target::threadgroup_storage<Type>(id)

/// Makes the lanes that enter a block meet again at its end.
#define MK_REJOIN(id) const ::mk_impl::target::Rejoin mk_rejoin_##id(id)
/// Keeps the lanes that come this way apart from the block's other lanes.
#define MK_DIVERGE(id) ::mk_impl::target::diverge(id)
/// Does both for the rest of an expression.
#define MK_APART(id) void(::mk_impl::target::Rejoin(id))

#define MK_HAS_MATRIX_INSTRUCTIONS 0
/// Whether a division by zero can stop the process.
#define MK_DIVISION_TRAPS 1

namespace {
namespace mk_impl::target {

using portable::float_to_bfloat;
using portable::float_to_half;
using portable::half_to_float;

// Unlike the C library's, these vectorise.
constexpr float min(float a, float b) { return b < a || a != a ? b : a; }
constexpr float max(float a, float b) { return b > a || a != a ? b : a; }

inline float rsqrt(float x) { return 1 / __builtin_sqrtf(x); }
inline float fast_rsqrt(float x) { return rsqrt(x); }
inline float fast_divide(float a, float b) { return a / b; }

/// Of a value that is not zero.
inline int leading_zeros(unsigned long x) { return __builtin_clzl(x); }
inline int count_ones(unsigned long x) { return __builtin_popcountl(x); }

/// The thread that is running. Fibers share it, so whatever waits must put it back afterwards.
struct Running {
  MkGroup* group;
  unsigned lane;
  /// Tells the lanes at a SIMD call apart by the way they came: a hash of the branches they are in,
  /// under a top byte that falls with each one, so that the deepest lanes go first.
  unsigned long site;
};
thread_local Running running;

constexpr unsigned long kSiteStep = 1ul << 56u;
constexpr unsigned long kOutermostSite = 255 * kSiteStep + 1;

template <typename T>
T* threadgroup_storage(unsigned id) {
  MkGroup* group = running.group;
  return static_cast<T*>(group->threadgroup_variable(group, id, sizeof(T), alignof(T)));
}

// Out of line, since a fiber switch costs far more than a call and kernels build sooner this way.
[[gnu::noinline]] inline void threadgroup_barrier() {
  const Running self = running;
  self.group->barrier(self.group);
  running = self;
}

[[gnu::noinline]] inline MkSimdValues meet(const void* value, unsigned size) {
  const Running self = running;
  const MkSimdValues met = self.group->simd_exchange(self.group, self.site, value, size);
  running = self;
  return met;
}

inline void simdgroup_barrier() { meet(nullptr, 0); }

inline void diverge(unsigned id) {
  const unsigned long hash = (running.site + id) * 0x9e3779b97f4a7c15 >> 8u;
  running.site = running.site / kSiteStep * kSiteStep + hash;
}

class Rejoin {
 public:
  explicit Rejoin(unsigned id) : outer_site_(running.site) {
    running.site -= kSiteStep;
    diverge(id);
  }
  Rejoin(const Rejoin&) = delete;
  Rejoin& operator=(const Rejoin&) = delete;
  ~Rejoin() {
    // Without its hash the site is no SIMD call's, and goes before those at the same depth.
    running.site = outer_site_ / kSiteStep * kSiteStep;
    simdgroup_barrier();
    running.site = outer_site_;
  }

 private:
  unsigned long outer_site_;
};

inline unsigned lane() { return running.lane; }

/// The values that the lanes at one SIMD call hold. Read them before the next such call.
template <typename T>
class Exchange {
 public:
  static_assert(sizeof(T) <= kMkSimdValueSize);

  explicit Exchange(T value) : met_(meet(&value, sizeof(T))) {}

  unsigned active() const { return met_.active; }

  T from(unsigned source) const {
    T value;
    const unsigned long offset = source % kMkSimdWidth;
#ifdef MK_SANITIZE
    if ((met_.active >> offset & 1u) == 0) mk_check_inactive_lane(offset);
#endif
    __builtin_memcpy(&value, met_.values + offset * kMkSimdValueSize, sizeof(T));
    return value;
  }
  T from_xor(unsigned mask) const { return from(met_.lane ^ mask); }
  /// These two stay within a run of `width` lanes, and give a lane at its edge its own value.
  T from_above(unsigned delta, unsigned width) const {
    return from(met_.lane % width + delta < width ? met_.lane + delta : met_.lane);
  }
  T from_below(unsigned delta, unsigned width) const {
    return from(met_.lane % width >= delta ? met_.lane - delta : met_.lane);
  }

  /// Combines the values of a whole run of `Width` lanes, as a balanced tree.
  template <unsigned Width, typename Combine>
  T fold_all(Combine combine) const {
    T values[Width];
    for (unsigned i = 0; i < Width; ++i) values[i] = from(met_.lane / Width * Width + i);
    for (unsigned step = Width / 2; step > 0; step /= 2) {
      for (unsigned i = 0; i < step; ++i) values[i] = combine(values[i], values[i + step]);
    }
    return values[0];
  }

  /// Combines the values of the lanes up to this one, when its whole run of `Width` is active.
  template <unsigned Width, typename Combine>
  T scan_all(Combine combine, T identity, bool inclusive) const {
    T total = identity;
    for (unsigned i = met_.lane / Width * Width; i < met_.lane + inclusive; ++i) {
      total = combine(total, from(i));
    }
    return total;
  }

 private:
  MkSimdValues met_;
};

/// Bit i is set if lane i is here and its vote is true.
inline unsigned ballot(bool vote) {
  const Exchange<bool> votes(vote);
  unsigned bits = 0;
  for (unsigned i = 0; i < kMkSimdWidth; ++i) {
    if ((votes.active() >> i & 1u) != 0 && votes.from(i)) bits |= 1u << i;
  }
  return bits;
}

template <typename T>
T atomic_load(T* address) {
  T value;
  __atomic_load(address, &value, __ATOMIC_RELAXED);
  return value;
}

template <typename T>
void atomic_store(T* address, T value) {
  __atomic_store(address, &value, __ATOMIC_RELAXED);
}

template <typename T>
bool atomic_compare_exchange(T* address, T* expected, T desired) {
  return __atomic_compare_exchange(address, expected, &desired, false, __ATOMIC_RELAXED,
                                   __ATOMIC_RELAXED);
}

template <typename T, typename Update>
T atomic_update(T* address, Update update) {
  T old = atomic_load(address);
  while (!atomic_compare_exchange(address, &old, update(old))) {
  }
  return old;
}

// Each returns the value from before.
#define MK_ATOMIC(name, expression)                                                             \
  template <typename T>                                                                         \
  T atomic_##name(T* address, T value) {                                                        \
    return atomic_update(address, [value]([[maybe_unused]] T old) -> T { return expression; }); \
  }
MK_ATOMIC(exchange, value)
MK_ATOMIC(add, old + value)
MK_ATOMIC(and, (old & value))
MK_ATOMIC(or, old | value)
MK_ATOMIC(xor, old ^ value)
MK_ATOMIC(min, value < old ? value : old)
MK_ATOMIC(max, value > old ? value : old)
#undef MK_ATOMIC

inline void memory_fence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

}  // namespace mk_impl::target
}  // namespace
