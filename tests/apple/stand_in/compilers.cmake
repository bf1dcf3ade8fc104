# Makes a project on Linux compile Objective-C++ against the stand-in, and shaders with a fake xcrun.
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
configure_file("${CMAKE_CURRENT_LIST_DIR}/../clang++.in" clang++ @ONLY
               FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
set(CMAKE_OBJCXX_COMPILER "${PROJECT_BINARY_DIR}/clang++")
set(CMAKE_OBJCXX_FLAGS_INIT
    "-fblocks -fobjc-runtime=macosx-14.0 -I\"${CMAKE_CURRENT_LIST_DIR}/include\"")
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)  # There is no runtime to link with yet.
enable_language(OBJCXX)
unset(CMAKE_TRY_COMPILE_TARGET_TYPE)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_OBJCXX_STANDARD 20)

set(METAL_KERNELS_METAL ON)
set(METAL_KERNELS_XCRUN "${CMAKE_CURRENT_LIST_DIR}/../cross/fake_xcrun.py")
