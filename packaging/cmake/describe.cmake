# Tells CMake where the files of two imported targets are, and what their users need.
function(_uvrs_describe shared static libraries headers)
  set_target_properties(
    ${shared}
    PROPERTIES
      IMPORTED_LOCATION "${libraries}/libuv.so.1"
      IMPORTED_SONAME libuv.so.1
      INTERFACE_COMPILE_DEFINITIONS USING_UV_SHARED=1
  )
  set_target_properties(
    ${static}
    PROPERTIES IMPORTED_LOCATION "${libraries}/libuv.a" IMPORTED_LINK_INTERFACE_LANGUAGES C
  )
  set_target_properties(
    ${shared}
    ${static}
    PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${headers}" INTERFACE_LINK_LIBRARIES "pthread;dl;rt"
  )
endfunction()
