# How the toolchain's steps (_toolchain/steps) are run, and their output compiled.
#
# The functions in these files read `target` and the variables that _metal_kernels_read_arguments
# sets in their caller.

# Adds a build step. It reports the headers and the toolchain modules that it read in a depfile.
function(_metal_kernels_add_step step comment)
  cmake_parse_arguments(PARSE_ARGV 2 step "" "" "OUTPUT;BYPRODUCTS;DEPENDS;ARGUMENTS")
  list(GET step_OUTPUT 0 output)
  add_custom_command(
    OUTPUT ${step_OUTPUT}
    BYPRODUCTS ${step_BYPRODUCTS}
    COMMAND "${Python_EXECUTABLE}" -B "${_METAL_KERNELS_TOOLCHAIN}" ${step}
            "--output=${output}" "--depfile=${output}.d" ${step_ARGUMENTS}
    DEPENDS ${step_DEPENDS}
    DEPFILE "${output}.d"
    COMMENT "${comment}"
    VERBATIM)
endfunction()

# Runs a probe now, and shows its findings. They are not cached: the user may have installed the
# missing tool, and an isolated build finds ptxas in a new place each time.
function(_metal_kernels_probe device works_variable)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -B -X utf8 "${_METAL_KERNELS_TOOLCHAIN}" probe_${device}
            "--output=${folder}/${device}.json" ${ARGN}
    RESULT_VARIABLE status OUTPUT_VARIABLE report ERROR_VARIABLE error)
  if(NOT status EQUAL 0)
    if(error STREQUAL "")
      set(error "${Python_EXECUTABLE} failed: ${status}")
    endif()
    _metal_kernels_message(FATAL_ERROR "${error}")
  endif()
  foreach(key works level message modules)
    string(JSON ${key} GET "${report}" ${key})
  endforeach()
  _metal_kernels_message(${level} "${message}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${modules})
  set(${works_variable} ${works} PARENT_SCOPE)
endfunction()

function(_metal_kernels_message level text)
  string(STRIP "metal_kernels (${name}): ${text}" text)
  if(NOT level STREQUAL "STATUS")
    # CMake wraps lines that are not indented, which would break a command meant for pasting.
    string(REPLACE "\n" "\n " text " ${text}")
  endif()
  message(${level} "${text}")
endfunction()

# Adds generated C++ to the target. These flags follow the target's own, and so win.
function(_metal_kernels_compile file)
  target_sources("${target}" PRIVATE "${file}")
  # It holds only data, from which link-time optimisation would gain nothing.
  set(flags -std=c++17 -w -fno-lto -fvisibility=hidden)
  set_source_files_properties("${file}" PROPERTIES
    COMPILE_OPTIONS "${flags}"
    INCLUDE_DIRECTORIES "${_METAL_KERNELS_HEADERS}"
    CXX_SCAN_FOR_MODULES OFF
    SKIP_LINTING ON
    SKIP_PRECOMPILE_HEADERS ON
    SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
