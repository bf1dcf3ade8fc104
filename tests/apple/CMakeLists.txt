# Builds the whole product for Metal on Linux, against the stand-in. This project includes the
# product's, never the other way round, so the stand-in cannot end up in a wheel.
cmake_minimum_required(VERSION 3.24...4.0)
project(metal_kernels_stand_in LANGUAGES CXX)

include(stand_in/compilers.cmake)
set(METAL_KERNELS_CUDA_ARCHITECTURES none CACHE STRING "")
set(METAL_KERNELS_WARNINGS_AS_ERRORS ON)
add_subdirectory(../.. product)

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)  # For clang-tidy.

add_compile_options(-Wall -Wextra -Werror)
add_subdirectory(stand_in)

# The stand-in takes the place of Apple's frameworks.
get_target_property(libraries mk_metal INTERFACE_LINK_LIBRARIES)
list(FILTER libraries EXCLUDE REGEX "-framework ")
set_target_properties(mk_metal PROPERTIES INTERFACE_LINK_LIBRARIES "${libraries};stand_in")
target_link_libraries(_core PRIVATE stand_in_python)

enable_testing()
add_subdirectory(cpp)

# For clang-tidy. tests/packaging runs it.
set(metal_kernels_DIR "${PROJECT_SOURCE_DIR}/../../cmake")
add_subdirectory(../../examples/embedded embedded EXCLUDE_FROM_ALL)
