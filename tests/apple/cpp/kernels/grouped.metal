#include <metal_stdlib>

inline void reverse_through(device uint* values, threadgroup uint* scratch, uint index, uint size) {
  scratch[index] = values[index];
  metal::threadgroup_barrier(metal::mem_flags::mem_threadgroup);
  values[index] = scratch[size - 1 - index];
}

kernel void reverse(device uint* values, threadgroup uint* scratch [[threadgroup(0)]],
                    uint index [[thread_position_in_threadgroup]],
                    uint size [[threads_per_threadgroup]]) {
  reverse_through(values, scratch, index, size);
}

kernel void reverse_in_slot_1(device uint* values, threadgroup uint* scratch [[threadgroup(1)]],
                              uint index [[thread_position_in_threadgroup]],
                              uint size [[threads_per_threadgroup]]) {
  reverse_through(values, scratch, index, size);
}
