# The slowest go first, so that the build does not end on one core.
set(shaders matmul_tensor.metal families_serial.metal families.metal cast.metal extremes.metal
            matmul.metal)
file(GLOB all CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.metal)
list(APPEND shaders ${all})
list(REMOVE_DUPLICATES shaders)

set_source_files_properties(matmul_tensor.metal PROPERTIES METAL_KERNELS_LANGUAGE_VERSION 4.0)
# The CPU runs kernels that are shaped for a GPU only when asked to, and fibers build sooner.
set(_metal_kernels_cpu_options --for-tests)

add_library(mk_kernels STATIC)
_metal_kernels_add_bundle(mk_kernels NAME builtin SOURCES ${shaders})
