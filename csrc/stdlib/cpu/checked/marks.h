// What the translator and the library call in a sanitized module. hooks.cpp defines these.
#pragma once

#include "stdlib/cpu/checked/interface.h"

#define MK_SANITIZE 1

__attribute__((visibility("hidden"))) extern MkChecks* mk_checks;

extern "C" {
void mk_check_loop() noexcept;
void mk_check_barrier(unsigned id) noexcept;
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

/// A macro, so that the call has the line of the loop.
#define MK_CHECK_LOOP (__builtin_is_constant_evaluated() ? void() : ::mk_check_loop())
