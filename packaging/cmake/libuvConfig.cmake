# What find_package(libuv) loads: the targets libuv::uv (shared) and libuv::uv_a (static).

if(TARGET libuv::uv_a)
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/describe.cmake")

# Resolved first, because /lib may be a link to /usr/lib.
get_filename_component(_uvrs_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_uvrs_prefix "${_uvrs_prefix}/../../.." ABSOLUTE)

add_library(libuv::uv SHARED IMPORTED)
add_library(libuv::uv_a STATIC IMPORTED)
_uvrs_describe(libuv::uv libuv::uv_a "${_uvrs_prefix}/lib" "${_uvrs_prefix}/include")
unset(_uvrs_prefix)
