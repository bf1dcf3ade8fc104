// How the CPU back end and a translated kernel call each other.
//
// Services are function pointers, so that compiled kernels link against nothing of ours.
#pragma once

constexpr unsigned kMkSimdWidth = 32;

/// The largest value that one lane may offer to `simd_exchange`, and the spacing of the results.
constexpr unsigned kMkSimdValueSize = 32;

/// What the lanes that met at one SIMD call offered.
struct MkSimdValues {
  const unsigned char*
      values;       ///< Lane i's is at i * kMkSimdValueSize, until this lane next waits.
  unsigned active;  ///< Bit i is set if lane i took part.
  unsigned lane;    ///< The caller's own.
};

/// The threadgroup that an operating-system thread is running.
struct MkGroup {
  /// One address for each MkParameter, in order. A value's is the address of its bytes.
  void* const* arguments;
  unsigned position[3];       ///< threadgroup_position_in_grid
  unsigned size[3];           ///< threads_per_threadgroup: smaller at the grid's edge
  unsigned dispatch_size[3];  ///< dispatch_threads_per_threadgroup
  unsigned groups[3];         ///< threadgroups_per_grid
  unsigned threads[3];        ///< threads_per_grid

  /// Returns once every thread of the group has called it or finished.
  void (*barrier)(MkGroup* group);

  /// Returns once every lane of the caller's SIMD group is waiting or has finished. Lanes meet if
  /// they pass the same `site`. Where they wait at several sites, the lowest goes on first.
  MkSimdValues (*simd_exchange)(MkGroup* group, unsigned long site, const void* value,
                                unsigned size);

  /// The group's one instance of the threadgroup variable numbered `id` within its kernel.
  void* (*threadgroup_variable)(MkGroup* group, unsigned id, unsigned size, unsigned alignment);

  /// The block of function constants (MkConstant). May be null if the kernel reaches none.
  const void* constants = nullptr;
};

/// Runs threads `first` to `first + count - 1` of a group, by thread_index_in_threadgroup, each to
/// its end. A cooperative kernel is always given a count of 1.
using MkCpuEntry = void (*)(MkGroup* group, unsigned first, unsigned count);
