#include "value.h"

[[host_name(FILL_NAME)]] kernel void fill(device int* out, uint i [[thread_position_in_grid]]) {
  out[i] = value();
}
