// How a sanitized module and the CPU back end's checker call each other.
//
// This is no part of the ABI: such modules are built at run time, for this very version.
#pragma once

enum class MkAccess : unsigned { read, write, atomic_read, atomic_write };

/// Every buffer and threadgroup variable has a slot to itself in one vast range of addresses. So a
/// stray access never lands in a neighbour, and its address tells what it strayed from.
constexpr unsigned kMkSlotCount = 128;

/// One access. Time only ever rises, so old records need no clearing: they are merely long ago.
struct MkTouch {
  unsigned time = 0;
  unsigned code = 0;  ///< An offset in the module.
  unsigned thread = 0;
};

/// In each function, `code` is the address in the module to which the hook returns.
struct MkChecks {
  unsigned long arena;
  unsigned long arena_size;
  unsigned slot_shift;
  unsigned long module;
  unsigned time;  ///< Rises with each group, barrier and SIMD call.
  unsigned launch_start;

  /// What lets the hooks deal with the commonest accesses by themselves.
  struct {
    unsigned long start, end;  ///< Any thread may read these addresses at any time.
    MkTouch* writes;           ///< Null, or the last write to each four bytes.
  } buffers[kMkSlotCount];

  void (*access)(unsigned long address, unsigned long size, MkAccess kind, void* code);
  /// For an address outside the arena, such as a thread's own variable.
  void (*require_mapped)(unsigned long address, void* code);
  void (*misaligned)(unsigned long address, unsigned long alignment, void* code);
  void (*inactive_lane)(unsigned lane, void* code);
  void (*name_variable)(unsigned long address, unsigned long size, const char* name);
  void (*reach_barrier)(unsigned id, void* code);
  /// To be called before `thread` changes, if `is_unsettled`.
  void (*settle_thread)();

  unsigned thread;  ///< The index in its group of the one that is running.
  bool is_unsettled;
  bool at_end;  ///< It has come to the kernel's closing brace.

  /// Counts down the passes through loops. `look_at_clock` is called at zero, and winds it up.
  unsigned passes_left;
  void (*look_at_clock)(void* code);
};
