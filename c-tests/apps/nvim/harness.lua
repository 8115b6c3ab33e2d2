-- Confirms the library, and gives a scenario its checks.
local harness = {}

function harness.assert_mapped(pid)
  local result = vim.system({ 'assert-mapped', tostring(pid) }):wait()
  assert(result.code == 0, result.stderr)
end

function harness.equal(actual, expected)
  if not vim.deep_equal(actual, expected) then
    error(('expected %s, got %s'):format(vim.inspect(expected), vim.inspect(actual)), 2)
  end
end

-- Runs the loop until the condition holds. The runner sets the time limit.
function harness.wait_for(condition)
  assert(vim.wait(3600e3, condition, 5))
end

-- Starts a job and gathers its `output` and `status`. Its stderr becomes ours.
function harness.start(command, options)
  local job = { output = '' }
  job.id = vim.fn.jobstart(command, vim.tbl_extend('error', options or {}, {
    on_stdout = function(_, lines) job.output = job.output .. table.concat(lines, '\n') end,
    on_stderr = function(_, lines) io.stderr:write(table.concat(lines, '\n')) end,
    on_exit = function(_, status) job.status = status end,
  }))
  assert(job.id > 0)
  return job
end

function harness.finish(job)
  harness.wait_for(function() return job.status ~= nil end)
  return { job.status, job.output }
end

harness.assert_mapped(vim.uv.os_getpid())
return harness
