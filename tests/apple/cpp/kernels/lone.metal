#include <metal_stdlib>

kernel void clear(device uint* values, uint index [[thread_position_in_grid]]) {
  values[index] = 0;
}
