# Compiles Metal shaders into a target. docs/building.md describes the options.
#
#   metal_kernels_add_bundle(<target> NAME <identifier> SOURCES <shader>...
#                            [INCLUDE_DIRS <folder>...] [DEFINES <name>[=<value>]...]
#                            [LANGUAGE_VERSION 3.1] [FAST_MATH] [DEVICES metal cuda cpu])
#
# Adds to <target> all that defines `extern "C" const MkBundle mk_bundle_<identifier>`. When building
# for Metal, <target> and what links to it can also include "<identifier>_metal.h", which offers
# `<identifier>_metal::createLibrary(device, &error)`.
include_guard(GLOBAL)
if(CMAKE_VERSION VERSION_LESS 3.21)
  message(FATAL_ERROR "metal_kernels needs CMake 3.21 or later; run 'pip install cmake'.")
endif()
cmake_policy(VERSION 3.21...3.31)

set(METAL_KERNELS_CUDA_ARCHITECTURES "$ENV{METAL_KERNELS_CUDA_ARCHITECTURES}" CACHE STRING
    "A list such as 80;90, or none. If empty: this machine's GPU, else 80.")
set(METAL_KERNELS_CPU_FLAGS "" CACHE STRING "More compiler flags for CPU kernels, such as -O0 -g.")
option(METAL_KERNELS_REQUIRE_METALLIB "Fail if Apple's shader compiler does not work."
       "$ENV{METAL_KERNELS_REQUIRE_METALLIB}")

# The only lines that know where this file lies in relation to the rest.
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH _metal_kernels_root)
set(_METAL_KERNELS_TOOLCHAIN "${_metal_kernels_root}/python/metal_kernels/_toolchain"
    CACHE INTERNAL "")
set(_METAL_KERNELS_HEADERS "${_metal_kernels_root}/csrc" CACHE INTERNAL "")
unset(_metal_kernels_root)

include("${CMAKE_CURRENT_LIST_DIR}/MetalKernelsSteps.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/MetalKernelsMetal.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/MetalKernelsTranslated.cmake")

function(metal_kernels_add_bundle target)
  cmake_parse_arguments(PARSE_ARGV 1 arg
    "FAST_MATH" "NAME;LANGUAGE_VERSION" "SOURCES;INCLUDE_DIRS;DEFINES;DEVICES")
  if(NOT DEFINED arg_DEVICES)
    set(arg_DEVICES metal cuda cpu)
  endif()
  _metal_kernels_check_arguments(metal_kernels_add_bundle)
  _metal_kernels_read_arguments()

  _metal_kernels_probe_metal(for_metal has_metallib)
  _metal_kernels_probe_cuda(has_cuda)
  _metal_kernels_cpu_variants(cpu_variants)

  set(arguments "--name=${name}" ${language}
      "--cuda-setup=${folder}/cuda.json" "--metal-setup=${folder}/metal.json")
  set(inputs "${folder}/cuda.json" "${folder}/metal.json")
  if("avx2" IN_LIST cpu_variants)
    list(APPEND arguments --avx2)
  endif()
  if(for_metal)
    _metal_kernels_add_metal("${name}_metal" ${has_metallib})
    list(APPEND arguments "--metal-namespace=${name}_metal")
    list(TRANSFORM stems APPEND ".metal" OUTPUT_VARIABLE flattened)
    list(APPEND inputs ${flattened})
  endif()

  # The length keeps bundle "a" with unit "b_c" apart from bundle "a_b" with unit "c".
  string(LENGTH "${name}" length)
  foreach(source stem IN ZIP_LISTS sources stems)
    cmake_path(GET stem FILENAME unit)
    set(symbol "mk_unit_${length}${name}_${unit}")
    _metal_kernels_add_translation("${source}" "${stem}" ${symbol} "${cpu_variants}")
    if(has_cuda)
      _metal_kernels_add_cuda("${source}" "${stem}" ${symbol})
    endif()
    list(APPEND arguments --unit "${source}" "${stem}" ${symbol})
    list(APPEND inputs "${stem}.kernels.json")
  endforeach()

  _metal_kernels_add_step(bundle "Bundling ${name}"
    OUTPUT "${folder}/bundle.cpp" DEPENDS ${inputs} ARGUMENTS ${arguments})
  _metal_kernels_compile("${folder}/bundle.cpp")
endfunction()

# Checks the caller's `target` and `arg_*`.
function(_metal_kernels_check_arguments caller)
  if(NOT TARGET "${target}")
    message(FATAL_ERROR "${caller}: '${target}' is not a target; create it first.")
  endif()
  get_target_property(target_folder "${target}" SOURCE_DIR)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  set(unknown_devices ${arg_DEVICES})
  list(REMOVE_ITEM unknown_devices metal cuda cpu)

  if(NOT target_folder STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    set(problem "call it in ${target_folder}, where '${target}' is created.")
  elseif(NOT "CXX" IN_LIST languages)
    set(problem "C++ is not enabled; add CXX to project(... LANGUAGES ...).")
  elseif(NOT Python_EXECUTABLE)
    set(problem "Python is needed; call find_package(Python COMPONENTS Interpreter) first.")
  elseif(DEFINED arg_UNPARSED_ARGUMENTS)
    string(CONCAT problem "unexpected '${arg_UNPARSED_ARGUMENTS}'. The keywords are NAME, SOURCES, "
                          "INCLUDE_DIRS, DEFINES, LANGUAGE_VERSION, FAST_MATH and DEVICES.")
  elseif(NOT "${arg_NAME}" MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    set(problem "NAME is '${arg_NAME}'; give a C identifier, such as my_kernels.")
  elseif(NOT arg_SOURCES)
    set(problem "SOURCES is empty; list at least one .metal file.")
  elseif(NOT "${unknown_devices}" STREQUAL "" OR "DEVICES" IN_LIST arg_KEYWORDS_MISSING_VALUES)
    set(problem "DEVICES has '${unknown_devices}'; choose from metal, cuda and cpu.")
  else()
    return()
  endif()
  message(FATAL_ERROR "${caller}: ${problem}")
endfunction()

# Turns the caller's `arg_*` into the variables that every other function here reads:
#   name, devices
#   folder     holds all that is generated
#   sources    the shaders' absolute paths
#   stems      for each shader, the path in `folder` to which its files add a suffix
#   language   the toolchain's arguments for the language version and math mode
#   options    those, with the include folders and defines
function(_metal_kernels_read_arguments)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/metal_kernels_bundles/${arg_NAME}")
  get_property(taken DIRECTORY PROPERTY _METAL_KERNELS_NAMES)
  if(arg_NAME IN_LIST taken)
    message(FATAL_ERROR "metal_kernels: NAME ${arg_NAME} is used twice; choose another.")
  endif()
  set_property(DIRECTORY APPEND PROPERTY _METAL_KERNELS_NAMES "${arg_NAME}")
  file(MAKE_DIRECTORY "${folder}/units" "${folder}/include")

  set(language "")
  if(DEFINED arg_LANGUAGE_VERSION)
    list(APPEND language "--language-version=${arg_LANGUAGE_VERSION}")
  endif()
  if(arg_FAST_MATH)
    list(APPEND language --fast-math)
  endif()
  set(options ${language})
  foreach(include_dir IN LISTS arg_INCLUDE_DIRS)
    cmake_path(ABSOLUTE_PATH include_dir NORMALIZE)
    list(APPEND options "--include-dir=${include_dir}")
  endforeach()
  foreach(define IN LISTS arg_DEFINES)
    list(APPEND options "--define=${define}")
  endforeach()
  _metal_kernels_name_units("${arg_SOURCES}" "${folder}/units" sources stems)

  set(name "${arg_NAME}")
  set(devices "${arg_DEVICES}")
  foreach(variable name devices folder sources stems language options)
    set(${variable} "${${variable}}" PARENT_SCOPE)
  endforeach()
endfunction()

function(_metal_kernels_name_units shaders folder sources_variable stems_variable)
  set(sources "")
  set(stems "")
  foreach(source IN LISTS shaders)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    get_source_file_property(generated "${source}" GENERATED)
    if(NOT EXISTS "${source}" AND NOT generated)
      message(FATAL_ERROR "metal_kernels: ${source} does not exist; correct SOURCES.")
    elseif(source IN_LIST sources)
      continue()
    endif()
    cmake_path(GET source STEM LAST_ONLY unit)
    string(MAKE_C_IDENTIFIER "${unit}" unit)
    # A Mac's file system ignores case, and two folders can hold files of one name.
    string(TOLOWER "${unit}" unit)
    while("${folder}/${unit}" IN_LIST stems)
      string(APPEND unit "x")
    endwhile()
    list(APPEND sources "${source}")
    list(APPEND stems "${folder}/${unit}")
  endforeach()
  set(${sources_variable} "${sources}" PARENT_SCOPE)
  set(${stems_variable} "${stems}" PARENT_SCOPE)
endfunction()
