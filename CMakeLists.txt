# For add_subdirectory and FetchContent. The targets have libuv's names: uv (shared), uv_a (static),
# and libuv::libuv for the one that BUILD_SHARED_LIBS picks.

cmake_minimum_required(VERSION 3.21)
project(libuv LANGUAGES C)

find_program(UVRS_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED NO_CMAKE_FIND_ROOT_PATH)
set(UVRS_RUST_TARGET "" CACHE STRING "Rust's triple for the target, when cross-compiling")

set(cargo_options --target-dir "${PROJECT_BINARY_DIR}/target")
if(UVRS_RUST_TARGET)
  list(APPEND cargo_options --target ${UVRS_RUST_TARGET})
  list(APPEND cargo_options --config "target.${UVRS_RUST_TARGET}.linker='${CMAKE_C_COMPILER}'")
elseif(CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "Set UVRS_RUST_TARGET to a triple such as aarch64-unknown-linux-gnu.")
endif()

# Cargo's work ends in one object. CMake links both libraries from it, so that they are ordinary
# targets, which a project can install and export.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.rs loaded-objects/src/*.rs process-tree/src/*.rs)
set(finished "${PROJECT_BINARY_DIR}/finished")
add_custom_command(
  OUTPUT "${finished}/uv.o"
  COMMAND "${UVRS_CARGO}" build --release --locked ${cargo_options}
  COMMAND
    "${CMAKE_COMMAND}" -E env "CC=${CMAKE_C_COMPILER}" packaging/finish-libraries.sh
    "${PROJECT_BINARY_DIR}/target/${UVRS_RUST_TARGET}/release" "${finished}"
  DEPENDS ${sources} Cargo.toml Cargo.lock build.rs packaging/finish-libraries.sh
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  VERBATIM
)
add_custom_target(uvrs DEPENDS "${finished}/uv.o")

include(GNUInstallDirs)
add_library(uv SHARED "${finished}/uv.o")
add_library(uv_a STATIC "${finished}/uv.o")
set_target_properties(uv PROPERTIES VERSION 1.0.0 SOVERSION 1)
target_compile_definitions(uv INTERFACE USING_UV_SHARED=1)
target_link_options(uv PRIVATE LINKER:-z,now)
foreach(library uv uv_a)
  add_dependencies(${library} uvrs)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME uv LINKER_LANGUAGE C)
  target_link_libraries(${library} pthread dl rt)
  target_include_directories(
    ${library}
    INTERFACE
      "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
      "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>"
  )
endforeach()

if(BUILD_SHARED_LIBS)
  add_library(libuv::libuv ALIAS uv)
else()
  add_library(libuv::libuv ALIAS uv_a)
endif()

if(PROJECT_IS_TOP_LEVEL)
  install(CODE [[message(FATAL_ERROR "uvrs is installed by `make install`.")]])
endif()
