cmake_minimum_required(VERSION 3.21...4.0)
project(fused_rows LANGUAGES CXX)

find_package(metal_kernels CONFIG REQUIRED)
metal_kernels_add_module(_kernels
  SOURCES kernels/rms_norm.metal kernels/softmax.metal
  DESTINATION fused_rows)
