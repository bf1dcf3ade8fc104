# Provides GTest::gtest_main: the system's, else Debian's source package, else GitHub's.
find_package(GTest CONFIG QUIET)
if(GTest_FOUND)
  return()
endif()

# Unpacked in the build folder, with package lists of its own, so this needs no root. It serves
# machines that reach a package mirror but not GitHub.
set(apt_dir "${CMAKE_CURRENT_BINARY_DIR}/apt")
set(debian_source "${apt_dir}/usr/src/googletest")
find_program(APT_GET apt-get)
if(APT_GET AND NOT EXISTS "${debian_source}")
  file(MAKE_DIRECTORY "${apt_dir}/lists/partial" "${apt_dir}/cache")
  set(apt "${APT_GET}" -qq "-oDir::State::Lists=${apt_dir}/lists" "-oDir::Cache=${apt_dir}/cache")
  execute_process(COMMAND ${apt} update ERROR_QUIET)
  execute_process(COMMAND ${apt} download googletest WORKING_DIRECTORY "${apt_dir}" ERROR_QUIET)
  file(GLOB package "${apt_dir}/googletest*.deb")
  if(package)
    execute_process(COMMAND dpkg --extract "${package}" "${apt_dir}")
  endif()
endif()
if(EXISTS "${debian_source}")
  set(FETCHCONTENT_SOURCE_DIR_GOOGLETEST "${debian_source}")
endif()

include(FetchContent)
set(INSTALL_GTEST OFF CACHE BOOL "")
set(BUILD_GMOCK OFF CACHE BOOL "")
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)
FetchContent_Declare(googletest GIT_REPOSITORY https://github.com/google/googletest.git
                     GIT_TAG v1.15.2 GIT_SHALLOW ON)
FetchContent_MakeAvailable(googletest)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
