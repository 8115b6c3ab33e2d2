# execute_process: pipelines, a lot of output, each command's status, and a timeout.
include(${CMAKE_CURRENT_LIST_DIR}/harness.cmake)

execute_process(
  COMMAND seq 100000
  COMMAND sort -rn
  COMMAND sed -n 1,3p
  TIMEOUT 3600
  OUTPUT_VARIABLE output
  RESULTS_VARIABLE statuses
)
assert_equal("${output}" "100000\n99999\n99998\n")
assert_equal("${statuses}" "0;0;0")

string(REPEAT "a line of text\n" 100000 text)
file(WRITE input "${text}")
execute_process(
  COMMAND cat
  COMMAND sh -c "cat; echo oops >&2; exit 7"
  INPUT_FILE input
  OUTPUT_VARIABLE output
  ERROR_VARIABLE errors
  RESULTS_VARIABLE statuses
)
string(COMPARE EQUAL "${output}" "${text}" unchanged)
assert_equal("${unchanged};${errors};${statuses}" "1;oops\n;0;7")

execute_process(COMMAND sleep 3600 COMMAND cat TIMEOUT 0.2 RESULT_VARIABLE status)
assert_equal("${status}" "Process terminated due to timeout")

execute_process(COMMAND ./missing RESULT_VARIABLE status)
assert_equal("${status}" "no such file or directory")
