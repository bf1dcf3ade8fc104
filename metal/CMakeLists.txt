add_library(mk_kernels STATIC)
# Slowest first, so that the build does not end on one core.
_metal_kernels_add_bundle(
  mk_kernels
  NAME builtin
  SOURCES
    cast.metal
    extremes.metal
    matmul.metal
    arithmetic.metal
    clamp.metal
    sum.metal
    prod.metal
    dot.metal
    truth.metal
    cumsum.metal
    cumprod.metal
    compare.metal
    matmul_serial.metal
    matmul_simdgroup.metal)
