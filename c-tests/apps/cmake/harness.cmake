execute_process(COMMAND assert-mapped COMMAND_ERROR_IS_FATAL ANY)

function(assert_equal actual expected)
  if(NOT actual STREQUAL expected)
    message(FATAL_ERROR "expected \"${expected}\", got \"${actual}\"")
  endif()
endfunction()
