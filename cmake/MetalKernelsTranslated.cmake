# The steps for the CPU and for NVIDIA GPUs, which both start from a shader translated to C++.

function(_metal_kernels_probe_cuda works_variable)
  string(REPLACE ";" "," architectures "${METAL_KERNELS_CUDA_ARCHITECTURES}")
  set(arguments "--architectures=${architectures}")
  if(NOT "cuda" IN_LIST devices)
    list(APPEND arguments "--disabled=DEVICES left out cuda. Add it and build again.")
  elseif(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
    list(APPEND arguments "--disabled=CUDA needs a build for Linux.")
  endif()
  _metal_kernels_probe(cuda works ${arguments})
  set(${works_variable} ${works} PARENT_SCOPE)
endfunction()

# Lists the ways in which the host compiler builds each shader.
function(_metal_kernels_cpu_variants variable)
  set(processor "${CMAKE_SYSTEM_PROCESSOR}")
  if(APPLE AND CMAKE_OSX_ARCHITECTURES)
    set(processor "${CMAKE_OSX_ARCHITECTURES}")
  endif()
  if(NOT "cpu" IN_LIST devices AND NOT "cuda" IN_LIST devices)
    # Metal's reflection gives the signatures, so the translator need not understand the shader.
    set(${variable} "" PARENT_SCOPE)
  elseif("cpu" IN_LIST devices AND processor MATCHES "^(x86_64|amd64|AMD64)$")
    set(${variable} cpu avx2 PARENT_SCOPE)
  else()
    set(${variable} cpu PARENT_SCOPE)
  endif()
endfunction()

function(_metal_kernels_cpu_flags variant variants variable)
  # Shaders reinterpret pointers and let integers wrap, and Metal has neither errno nor traps.
  set(flags -fno-strict-aliasing -fwrapv -fno-math-errno -fno-trapping-math)
  if(NOT "cpu" IN_LIST devices)
    list(APPEND flags -DMK_SIGNATURES_ONLY)
  elseif(variant STREQUAL "avx2")
    list(APPEND flags -DMK_PLAIN_ENTRIES_ONLY -mavx2 -mfma -mf16c -O3)
  elseif("avx2" IN_LIST variants)
    # The loops that gain from -O3 run from the AVX2 copy on all but very old processors.
    list(APPEND flags -O2)
  else()
    list(APPEND flags -O3)
  endif()
  separate_arguments(more_flags UNIX_COMMAND "${METAL_KERNELS_CPU_FLAGS}")
  set(${variable} ${flags} ${more_flags} PARENT_SCOPE)
endfunction()

# Generates <stem>.kernels.json, .cu and .mklib, and defines the table <symbol>_<variant>.
function(_metal_kernels_add_translation source stem symbol variants)
  separate_arguments(compiler_words UNIX_COMMAND "${CMAKE_CXX_COMPILER_ARG1}")
  set(arguments "${CMAKE_CXX_COMPILER}" ${compiler_words})
  list(TRANSFORM arguments PREPEND "--compiler=")
  set(outputs "${stem}.kernels.json" "${stem}.cu" "${stem}.mklib")
  foreach(variant IN LISTS variants)
    set(file "${stem}.${variant}.cpp")
    list(APPEND outputs "${file}")
    list(APPEND arguments "--${variant}=${file}")
    _metal_kernels_cpu_flags(${variant} "${variants}" flags)
    _metal_kernels_compile("${file}" -DMK_KERNEL_TABLE=${symbol}_${variant} ${flags})
  endforeach()
  cmake_path(GET source FILENAME shader)
  _metal_kernels_add_step(translate "Translating ${shader}"
    OUTPUT ${outputs}
    DEPENDS "${source}" ${objects}
    ARGUMENTS "--source=${source}" "--cuda=${stem}.cu" "--saved=${stem}.mklib" ${arguments}
              ${options} ${links})
endfunction()

# Defines the array <symbol>_cuda.
function(_metal_kernels_add_cuda source stem symbol)
  cmake_path(GET source FILENAME shader)
  _metal_kernels_add_step(compile_cuda "Compiling ${shader} for CUDA"
    OUTPUT "${stem}.cuda.cpp"
    DEPENDS "${stem}.cu" "${folder}/cuda.json"
    ARGUMENTS "--source=${stem}.cu" "--setup=${folder}/cuda.json" "--symbol=${symbol}_cuda"
              "--include-dir=${_METAL_KERNELS_HEADERS}")
  _metal_kernels_compile("${stem}.cuda.cpp")
endfunction()
