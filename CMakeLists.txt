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

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.rs)
set(libraries "${PROJECT_BINARY_DIR}/libuv.so.1" "${PROJECT_BINARY_DIR}/libuv.a")
add_custom_command(
  OUTPUT ${libraries}
  COMMAND "${UVRS_CARGO}" build --release --locked ${cargo_options}
  COMMAND
    "${CMAKE_COMMAND}" -E env "CC=${CMAKE_C_COMPILER}" packaging/finish-libraries.sh
    "${PROJECT_BINARY_DIR}/target/${UVRS_RUST_TARGET}/release" "${PROJECT_BINARY_DIR}"
  DEPENDS ${sources} Cargo.toml Cargo.lock build.rs packaging/finish-libraries.sh
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  VERBATIM
)
add_custom_target(uvrs ALL DEPENDS ${libraries})

include(packaging/cmake/describe.cmake)
add_library(uv SHARED IMPORTED GLOBAL)
add_library(uv_a STATIC IMPORTED GLOBAL)
_uvrs_describe(uv uv_a "${PROJECT_BINARY_DIR}" "${PROJECT_SOURCE_DIR}/include")
add_dependencies(uv uvrs)
add_dependencies(uv_a uvrs)

if(BUILD_SHARED_LIBS)
  add_library(libuv::libuv ALIAS uv)
else()
  add_library(libuv::libuv ALIAS uv_a)
endif()

if(PROJECT_IS_TOP_LEVEL)
  install(CODE [[message(FATAL_ERROR "uvrs is installed by `make install`.")]])
endif()
