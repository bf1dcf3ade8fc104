# Builds a bundle (csrc/abi/bundle.h), for a module or for the built-in kernels.

# Adds to `target` all that defines `extern "C" const MkBundle mk_bundle_<NAME>`. It takes NAME, and
# the options of the public functions. A build for Metal also generates "<NAME>_metal.h".
function(_metal_kernels_add_bundle target)
  _metal_kernels_parse(_metal_kernels_add_bundle NAME)
  _metal_kernels_read_arguments()
  _metal_kernels_build_bundle()
endfunction()

# Its arguments go to the bundle step.
function(_metal_kernels_build_bundle)
  _metal_kernels_probe_metal(for_metal has_metallib)
  _metal_kernels_probe_cuda(has_cuda)
  _metal_kernels_cpu_variants(cpu_variants)

  set(arguments "--name=${name}" ${language}
      "--cuda-setup=${folder}/cuda.json" "--metal-setup=${folder}/metal.json" ${ARGN})
  set(inputs "${folder}/cuda.json" "${folder}/metal.json")
  if(NOT cpu_variants)
    list(APPEND arguments --untranslated)
  endif()
  if(for_metal)
    _metal_kernels_add_metal("${name}_metal" "${name}_metal.h" ${has_metallib})
    list(APPEND arguments "--metal-namespace=${name}_metal")
    list(TRANSFORM stems APPEND ".metal" OUTPUT_VARIABLE flattened)
    list(APPEND inputs ${flattened})
  endif()

  # The length keeps bundle "a" with unit "b_c" apart from bundle "a_b" with unit "c".
  string(LENGTH "${name}" length)
  foreach(source stem IN ZIP_LISTS sources stems)
    cmake_path(GET stem FILENAME unit)
    set(symbol "mk_unit_${length}${name}_${unit}")
    if(cpu_variants)
      _metal_kernels_add_translation("${source}" "${stem}" ${symbol} "${cpu_variants}")
      list(APPEND inputs "${stem}.kernels.json" "${stem}.mklib")
    endif()
    if(has_cuda)
      _metal_kernels_add_cuda("${source}" "${stem}" ${symbol})
    endif()
    list(APPEND arguments --unit "${source}" "${stem}" ${symbol})
  endforeach()

  _metal_kernels_add_step(bundle "Bundling ${name}"
    OUTPUT "${folder}/bundle.cpp" DEPENDS ${inputs} ARGUMENTS ${arguments})
  _metal_kernels_compile("${folder}/bundle.cpp")
endfunction()
