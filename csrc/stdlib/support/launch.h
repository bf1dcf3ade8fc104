// What the generated launchers are made of, on both targets.
#pragma once

#include "abi/bundle.h"
#include "stdlib/support/signature.h"
#include "stdlib/support/vector.h"

namespace {
namespace mk_impl {

struct Size3 {
  unsigned x, y, z;

  constexpr unsigned volume() const { return x * y * z; }
};

/// One thread's place in the grid. Each method is the kernel attribute of that name.
struct Thread {
  Size3 in_grid, in_group, group, size, dispatch_size, groups, threads;
  unsigned index;

  const Size3& thread_position_in_grid() const { return in_grid; }
  const Size3& thread_position_in_threadgroup() const { return in_group; }
  const Size3& threadgroup_position_in_grid() const { return group; }
  const Size3& threads_per_grid() const { return threads; }
  const Size3& threads_per_threadgroup() const { return size; }
  const Size3& threadgroups_per_grid() const { return groups; }
  const Size3& dispatch_threads_per_threadgroup() const { return dispatch_size; }

  unsigned thread_index_in_threadgroup() const { return index; }
  unsigned thread_index_in_simdgroup() const { return index % kMkSimdWidth; }
  unsigned thread_index_in_quadgroup() const { return index % 4; }
  unsigned simdgroup_index_in_threadgroup() const { return index / kMkSimdWidth; }
  unsigned quadgroup_index_in_threadgroup() const { return index / 4; }
  unsigned simdgroups_per_threadgroup() const { return parts(size, kMkSimdWidth); }
  unsigned quadgroups_per_threadgroup() const { return parts(size, 4); }
  unsigned dispatch_simdgroups_per_threadgroup() const {
    return parts(dispatch_size, kMkSimdWidth);
  }
  unsigned dispatch_quadgroups_per_threadgroup() const { return parts(dispatch_size, 4); }
  static unsigned threads_per_simdgroup() { return kMkSimdWidth; }
  static unsigned thread_execution_width() { return kMkSimdWidth; }

 private:
  static unsigned parts(Size3 whole, unsigned width) {
    return (whole.volume() + width - 1) / width;
  }
};

// A parameter is given as the type of a function that takes only it, such as `void(uint2 id)`, so
// that the translator can copy its declaration without taking it apart.

template <typename Signature>
struct BuiltIn;

template <typename T>
struct BuiltIn<void(T)> {
  static_assert(kOneOf<ElementOf<T>, unsigned, unsigned short> && kLanes<T> <= 3,
                "a position or size in the grid must be uint or ushort, with up to 3 lanes");

  static T from(unsigned value) {
    static_assert(kLanes<T> == 1, "this attribute needs a scalar uint or ushort");
    return value;
  }
  static T from(const Size3& value) {
    if constexpr (kLanes<T> == 1) return value.x;
    if constexpr (kLanes<T> == 2) return T(value.x, value.y);
    if constexpr (kLanes<T> == 3) return T(value.x, value.y, value.z);
  }
};

enum class Space { device, constant, threadgroup };

template <typename T, Space S, bool IsReference>
struct BoundParameter {
  using Element = T;
  using Sized = Choose<kSame<const volatile T, const volatile void>, char, T>;
  enum : bool { writable = !kSame<T, const T> };
  /// Metal forbids arguments to overlap. Only the read-only ones promise that here, so that
  /// writable ones may share an array.
  using Pointer = Choose<writable || S == Space::threadgroup, T*, T* __restrict>;

  static constexpr MkBinding binding() {
    if (S == Space::threadgroup) return MkBinding::threadgroup;
    const bool is_value = S == Space::constant && IsReference && sizeof(Sized) <= kMkMaxValueSize;
    return is_value ? MkBinding::value : MkBinding::pointer;
  }

  /// Kernels read an argument that a function constant has switched off, and ignore what they get.
  static T* or_zeros(T* address) {
    alignas(Sized) static unsigned char zeros[sizeof(Sized)];
    return address != nullptr ? address : reinterpret_cast<T*>(zeros);
  }

  static constexpr MkParameter describe(const char* name, const char* type, unsigned slot,
                                        bool (*is_present)(const void*)) {
    return {name,           type,     binding(),    slot,      sizeof(Sized),
            alignof(Sized), writable, type_of<T>(), is_present};
  }
};

template <typename Signature, Space S>
struct Parameter {
  static_assert(kSame<Signature, void>, "a kernel's buffer must be a pointer or a reference");
};
template <typename T, Space S>
struct Parameter<void(T*), S> : BoundParameter<T, S, false> {
  static T* bind(T* address) { return address; }
};
template <typename T, Space S>
struct Parameter<void(T&), S> : BoundParameter<T, S, true> {
  static T& bind(T* address) { return *address; }
};

/// The free slot that has `rank` free ones below it. Bit n of `taken` is set if slot n is not free.
constexpr unsigned free_slot(unsigned rank, unsigned long taken) {
  unsigned slot = 0;
  while ((taken >> slot & 1u) != 0 || rank-- > 0) ++slot;
  return slot;
}

/// For an instantiation that states its own max_total_threads_per_threadgroup.
template <typename Launcher, unsigned Limit>
struct WithGroupLimit : Launcher {
  enum : unsigned { mk_max_group_size = Limit };
};

}  // namespace mk_impl
}  // namespace
