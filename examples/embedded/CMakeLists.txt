# A Mac program with its own Objective-C++. It needs metal_kernels only while it is built:
#
#   cmake -B build -Dmetal_kernels_DIR="$(metal-kernels --cmake-dir)"
#   cmake --build build && build/square
cmake_minimum_required(VERSION 3.21...4.0)
project(square LANGUAGES CXX OBJCXX)

find_package(metal_kernels CONFIG REQUIRED)

add_executable(square main.mm)
target_compile_options(square PRIVATE $<$<COMPILE_LANGUAGE:OBJCXX>:-fobjc-arc>)
metal_kernels_embed(square SOURCES square.metal)
