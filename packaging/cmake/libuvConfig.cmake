# What find_package(libuv) loads: the targets libuv::uv (shared) and libuv::uv_a (static).

if(TARGET libuv::uv_a)
  return()
endif()

# Resolved first, because /lib may be a link to /usr/lib.
get_filename_component(_uvrs_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_uvrs_prefix "${_uvrs_prefix}/../../.." ABSOLUTE)

add_library(libuv::uv SHARED IMPORTED)
add_library(libuv::uv_a STATIC IMPORTED)
set_target_properties(
  libuv::uv
  PROPERTIES
    IMPORTED_LOCATION "${_uvrs_prefix}/lib/libuv.so.1"
    IMPORTED_SONAME libuv.so.1
    INTERFACE_COMPILE_DEFINITIONS USING_UV_SHARED=1
)
set_target_properties(
  libuv::uv_a
  PROPERTIES IMPORTED_LOCATION "${_uvrs_prefix}/lib/libuv.a" IMPORTED_LINK_INTERFACE_LANGUAGES C
)
set_target_properties(
  libuv::uv
  libuv::uv_a
  PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_uvrs_prefix}/include"
    INTERFACE_LINK_LIBRARIES "pthread;dl;rt"
)
unset(_uvrs_prefix)
