# Configures and builds a C project, and runs its tests eight at a time.
include(${CMAKE_CURRENT_LIST_DIR}/harness.cmake)

execute_process(
  COMMAND cmake -S ${CMAKE_CURRENT_LIST_DIR}/project -B .
  COMMAND_ERROR_IS_FATAL ANY
)
execute_process(
  COMMAND cmake --build . --parallel 2
  COMMAND_ERROR_IS_FATAL ANY
)

execute_process(COMMAND ctest -j8 --exclude-regex hangs OUTPUT_VARIABLE output ECHO_OUTPUT_VARIABLE)
string(REGEX MATCH "[0-9]+% tests passed[^\n]*" summary "${output}")
assert_equal("${summary}" "100% tests passed out of 33")

# CTest keeps what its tests print, where the runner would miss a report.
execute_process(COMMAND cat Testing/Temporary/LastTest.log COMMAND_ERROR_IS_FATAL ANY)

execute_process(COMMAND ctest --tests-regex hangs OUTPUT_VARIABLE output ECHO_OUTPUT_VARIABLE)
string(REGEX MATCH "hangs \\([A-Za-z]+\\)" verdict "${output}")
assert_equal("${verdict}" "hangs (Timeout)")
