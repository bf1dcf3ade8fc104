// What the translator and the library call in a sanitized module. hooks.cpp defines these.
#pragma once

#include "stdlib/cpu/checked/interface.h"

#define MK_SANITIZE 1

__attribute__((visibility("hidden"))) extern MkChecks* mk_checks;

extern "C" {
void mk_check_loop() noexcept;
void mk_check_barrier(unsigned long id) noexcept;
void mk_check_bad_index(long index, unsigned long length, const char* name) noexcept;
void mk_check_end() noexcept;
void mk_check_inactive_lane(unsigned lane) noexcept;
void mk_check_variable(const volatile void* address, unsigned long size, const char* name) noexcept;
void mk_check_misaligned(unsigned long address, unsigned long alignment) noexcept;

/// The toolchain adds the calls to this, in clang's output.
[[gnu::used, gnu::always_inline]] inline void mk_check_aligned(const void* pointer,
                                                               unsigned long alignment) noexcept {
  const auto address = reinterpret_cast<unsigned long>(pointer);
  if ((address & (alignment - 1)) != 0) mk_check_misaligned(address, alignment);
}
}

/// An array's length along one axis; 0 for any other type.
template <typename T, unsigned Axis>
constexpr unsigned long kMkLength = 0;
template <typename T, unsigned Axis>
constexpr unsigned long kMkLength<T&, Axis> = kMkLength<T, Axis>;
template <typename T, unsigned long N, unsigned Axis>
constexpr unsigned long kMkLength<T[N], Axis> = Axis == 0 ? N : kMkLength<T, Axis - 1>;

template <typename Array, unsigned Axis, typename Index>
[[gnu::always_inline]] constexpr Index mk_checked_index(Index index, const char* name) {
  constexpr unsigned long kLength = kMkLength<Array, Axis>;
  if constexpr (kLength > 0) {
    if (!__builtin_is_constant_evaluated() && static_cast<unsigned long>(index) >= kLength) {
      mk_check_bad_index(static_cast<long>(index), kLength, name);
    }
  }
  return index;
}

/// Threads that come through different branches to one function's barrier are at different ones.
#define MK_CHECK_BARRIER(id) ::mk_check_barrier(::mk_impl::target::running.site + (id))

/// A macro, so that the call has the line of the loop.
#define MK_CHECK_LOOP (__builtin_is_constant_evaluated() ? void() : ::mk_check_loop())
