# The public functions only ever gain options, so a later release serves any earlier request.
set(package "${CMAKE_CURRENT_LIST_DIR}/..")
if(NOT EXISTS "${package}/__init__.py")
  string(APPEND package "/python/metal_kernels")  # In a checkout.
endif()
file(STRINGS "${package}/__init__.py" version_line REGEX "^__version__ = ")
string(REGEX MATCH "[0-9]+(\\.[0-9]+)*" PACKAGE_VERSION "${version_line}")
if(PACKAGE_VERSION VERSION_GREATER_EQUAL PACKAGE_FIND_VERSION)
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
if(PACKAGE_VERSION VERSION_EQUAL PACKAGE_FIND_VERSION)
  set(PACKAGE_VERSION_EXACT TRUE)
endif()
