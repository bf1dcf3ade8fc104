# Builds the whole product for Metal on Linux, against the stand-in. This project includes the
# product's, never the other way round, so the stand-in cannot end up in a wheel.
cmake_minimum_required(VERSION 3.24...4.0)
project(metal_kernels_stand_in LANGUAGES CXX)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  message(FATAL_ERROR "The stand-in runs on x86-64 Linux only. On a Mac, run `make test`.")
endif()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c "import ziglang; print(ziglang.__path__[0], end='')"
  OUTPUT_VARIABLE zig RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "The stand-in needs clang; install ziglang for ${Python_EXECUTABLE}.")
endif()
configure_file(clang++.in clang++ @ONLY FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
set(CMAKE_OBJCXX_COMPILER "${PROJECT_BINARY_DIR}/clang++")
set(CMAKE_OBJCXX_FLAGS_INIT
    "-fblocks -fobjc-runtime=macosx-14.0 -I\"${PROJECT_SOURCE_DIR}/stand_in/include\"")
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)  # There is no runtime to link with yet.
enable_language(OBJCXX)
unset(CMAKE_TRY_COMPILE_TARGET_TYPE)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_OBJCXX_STANDARD 20)

set(METAL_KERNELS_METAL ON)
set(METAL_KERNELS_XCRUN "${PROJECT_SOURCE_DIR}/cross/fake_xcrun.py")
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
