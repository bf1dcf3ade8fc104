kernel void square(device float* values [[buffer(0)]], uint i [[thread_position_in_grid]]) {
  values[i] *= values[i];
}
