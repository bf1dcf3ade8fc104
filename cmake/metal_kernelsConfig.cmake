# For find_package(metal_kernels CONFIG).
include("${CMAKE_CURRENT_LIST_DIR}/MetalKernels.cmake")
