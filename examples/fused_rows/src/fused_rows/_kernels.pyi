"""Built from kernels/ by CMakeLists.txt. Only `metal_kernels.load` looks inside."""
