# Builds examples/embedded, untouched, against the stand-in for Metal and the installed package.
cmake_minimum_required(VERSION 3.24...4.0)
project(example_on_stand_in LANGUAGES CXX)

cmake_path(SET root NORMALIZE "${PROJECT_SOURCE_DIR}/../../..")
include("${root}/tests/apple/stand_in/compilers.cmake")
add_subdirectory("${root}/examples/embedded" example)

# The stand-in runs kernels on the CPU back end.
file(GLOB_RECURSE runtime "${root}/csrc/runtime/*.cpp" "${root}/csrc/backends/cpu/*.cpp")
list(FILTER runtime EXCLUDE REGEX "registry")
add_library(mk_runtime STATIC ${runtime})
set_target_properties(mk_runtime PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(mk_runtime PUBLIC "${root}/csrc")
add_library(mk_cpu ALIAS mk_runtime)
add_subdirectory("${root}/tests/apple/stand_in" stand_in EXCLUDE_FROM_ALL)
set_property(TARGET stand_in APPEND PROPERTY COMPILE_OPTIONS -O0)

# It knows a metallib only by its bytes, so it is given the same shader with code for the CPU.
add_library(twin OBJECT twin.cpp)
_metal_kernels_add_bundle(twin NAME twin SOURCES "${root}/examples/embedded/square.metal"
                          DEVICES metal cpu)
target_link_libraries(twin PUBLIC stand_in)
target_link_libraries(square PRIVATE twin)
