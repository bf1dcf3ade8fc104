// The CPU's entry points (MkCpuEntry), made from a kernel's launcher.
#pragma once

#include "abi/bundle.h"
#include "stdlib/cpu/primitives.h"
#include "stdlib/support/constants.h"
#include "stdlib/support/launch.h"

#ifdef MK_SIGNATURES_ONLY
#define MK_PLAIN_ENTRY(Launcher, has_constants, has_threadgroup_variables) nullptr
#else
#define MK_PLAIN_ENTRY(Launcher, has_constants, has_threadgroup_variables) \
  ::mk_impl::Entry<Launcher>::run_plain<has_constants, has_threadgroup_variables>
#endif

#if defined(MK_SIGNATURES_ONLY) || defined(MK_PLAIN_ENTRIES_ONLY)
#define MK_COOPERATIVE_ENTRY(Launcher, has_constants) nullptr
#else
#define MK_COOPERATIVE_ENTRY(Launcher, has_constants) \
  ::mk_impl::Entry<Launcher>::run_cooperative<has_constants>
#endif

namespace {
namespace mk_impl {

/// A copy, whose address no kernel has, so the compiler knows that no store to a buffer changes it.
thread_local ConstantBlock constants;

inline void load_constants(const void* block) {
  constants = *static_cast<const ConstantBlock*>(block);
}

template <typename T>
mk_msl::metal::remove_cv_t<T> function_constant(unsigned number) {
  mk_msl::metal::remove_cv_t<T> value;
  __builtin_memcpy(&value, constants.values[number], sizeof(T));
  return value;
}

inline bool is_defined(unsigned number) { return constants.defined[number] != 0; }

/// An MkParameter::is_present.
template <bool (*Condition)(), bool HasConstants>
bool is_present(const void* block) {
  if constexpr (HasConstants) load_constants(block);
  return Condition();
}

constexpr MkKernel refused(const char* name, const char* reason) {
  MkKernel kernel = {};
  kernel.name = name;
  kernel.unsupported = reason;
  return kernel;
}

inline Size3 size3(const unsigned (&values)[3]) { return {values[0], values[1], values[2]}; }

inline Thread thread_at(const MkGroup& group, unsigned index) {
  const Size3 size = size3(group.size);
  const Size3 position = size3(group.position);
  const Size3 whole = size3(group.dispatch_size);
  // Division is slow, and most threads are in the first row.
  const Size3 local = index < size.x
                          ? Size3{index, 0, 0}
                          : Size3{index % size.x, index / size.x % size.y, index / size.x / size.y};
  const Size3 global = {position.x * whole.x + local.x, position.y * whole.y + local.y,
                        position.z * whole.z + local.z};
  return {global, local, position, size, whole, size3(group.groups), size3(group.threads), index};
}

/// Cuts a run of threads into rows, calling `run_row` with each one's first thread and length.
/// Every kernel of a unit shares this, which leaves each with one loop to compile.
[[gnu::noinline]] inline void for_each_row(MkGroup* group, unsigned first, unsigned count,
                                           void (*run_row)(void* const*, const Thread&, unsigned)) {
  for (const unsigned end = first + count; first < end;) {
    const Thread thread = thread_at(*group, first);
    const unsigned rest_of_row = thread.size.x - thread.in_group.x;
    const unsigned length = end - first < rest_of_row ? end - first : rest_of_row;
    run_row(group->arguments, thread, length);
    first += length;
  }
}

[[gnu::noinline]] inline Thread start_fiber(MkGroup* group, unsigned index) {
  target::running = {group, index % kMkSimdWidth, target::kOutermostSite};
  return thread_at(*group, index);
}

template <unsigned... I>
struct Indices {};
template <unsigned Count, unsigned... I>
struct CountTo : CountTo<Count - 1, Count - 1, I...> {};
template <unsigned... I>
struct CountTo<0, I...> : Identity<Indices<I...>> {};
template <typename... P>
typename CountTo<sizeof...(P)>::type indices_of(List<P...>);

template <typename Launcher, typename Parameters = typename Launcher::mk_parameters,
          typename = decltype(indices_of(Parameters()))>
struct Entry;

template <typename Launcher, typename... P, unsigned... I>
struct Entry<Launcher, List<P...>, Indices<I...>> {
  template <bool HasConstants, bool HasThreadgroupVariables>
  static void run_plain(MkGroup* group, unsigned first, unsigned count) {
    if constexpr (HasConstants) load_constants(group->constants);
    if constexpr (HasThreadgroupVariables) target::running.group = group;
    for_each_row(group, first, count, bind_row);
  }

  template <bool HasConstants>
#ifdef MK_SANITIZE
  // g++ calls no hook for a struct that goes straight from memory to a call that is not inlined.
  [[gnu::flatten]]
#endif
  static void run_cooperative(MkGroup* group, unsigned index, unsigned /*count*/) {
    if constexpr (HasConstants) load_constants(group->constants);
    Launcher::mk_call(start_fiber(group, index),
                      static_cast<typename P::Element*>(group->arguments[I])...);
  }

 private:
  static void bind_row([[maybe_unused]] void* const* arguments, const Thread& first,
                       unsigned length) {
    run_row(first, length, static_cast<typename P::Element*>(arguments[I])...);
  }

#ifdef MK_SANITIZE
  // Checking this loop's own counters would cost more than checking a small kernel.
  __attribute__((no_sanitize("thread", "alignment"))) static void run_row(
      const Thread& first, unsigned length, typename P::Element*... arguments) {
    MkChecks* const checks = mk_checks;
    Thread thread = first;
    for (; length > 0; --length, ++thread.in_grid.x, ++thread.in_group.x, ++thread.index) {
      if (checks->is_unsettled) checks->settle_thread();
      checks->thread = thread.index;
      run_thread(thread, arguments...);
    }
  }

  [[gnu::noinline, gnu::flatten]] static void run_thread(const Thread& thread,
                                                         typename P::Element*... arguments) {
    Launcher::mk_call(thread, arguments...);
  }
#else
  // g++ honours __restrict only on the parameters of a function that it has not inlined.
  [[gnu::noinline, gnu::flatten]] static void run_row(const Thread& first, unsigned length,
                                                      typename P::Pointer... arguments) {
    Thread thread = first;
    // Counting by the position in the grid shows the compiler that it does not wrap around.
    const unsigned end = thread.in_grid.x + length;
    for (; thread.in_grid.x < end; ++thread.in_grid.x, ++thread.in_group.x, ++thread.index) {
      Launcher::mk_call(thread, arguments...);
    }
  }
#endif
};

}  // namespace mk_impl
}  // namespace
