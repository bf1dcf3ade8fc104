#include <metal_stdlib>

// These two get names in the cubin, which NVRTC could make differ from one build to the next.
constant uint order[4] = {2, 0, 3, 1};

kernel void copy(device const int* in, device int* out, uint i [[thread_position_in_grid]]) {
  threadgroup int staged[4];
  staged[order[i]] = in[i];
  metal::threadgroup_barrier(metal::mem_flags::mem_threadgroup);
  out[i] = staged[order[i]];
}
