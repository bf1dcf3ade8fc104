#include <metal_stdlib>

// The slots are out of order, so that binding by position would show.
kernel void add(device uint* values [[buffer(3)]], constant uint& amount [[buffer(1)]],
                uint index [[thread_position_in_grid]]) {
  values[index] += amount;
}

kernel void twice(device uint* values, uint index [[thread_position_in_grid]]) {
  values[index] *= 2;
}

kernel void widen(constant ushort* input, device uint* output,
                  uint index [[thread_position_in_grid]]) {
  output[index] = input[index];
}

/// The virtual GPU goes by the name.
kernel void matmul_simdgroup_token(device uint* values) { values[0] = 0; }

constant ushort3 terms [[function_constant(4)]];

kernel void add_terms(device uint* values, uint index [[thread_position_in_grid]]) {
  values[index] += terms[index];
}
