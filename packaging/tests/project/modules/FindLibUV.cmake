# Like the modules that projects carry: finds files by name, and reads the version from a header.

find_path(LibUV_INCLUDE_DIR uv.h)
find_library(LibUV_LIBRARY uv)
find_library(LibUV_STATIC_LIBRARY libuv.a)

file(READ "${LibUV_INCLUDE_DIR}/uv/version.h" header)
foreach(part MAJOR MINOR PATCH)
  string(REGEX MATCH "#define UV_VERSION_${part} +([0-9]+)" _ "${header}")
  list(APPEND parts ${CMAKE_MATCH_1})
endforeach()
list(JOIN parts . LibUV_VERSION)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(
  LibUV
  REQUIRED_VARS LibUV_LIBRARY LibUV_STATIC_LIBRARY LibUV_INCLUDE_DIR
  VERSION_VAR LibUV_VERSION
)
