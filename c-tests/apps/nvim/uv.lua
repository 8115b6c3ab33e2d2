-- vim.uv: timers, jobs on the thread pool, and a thread that wakes the loop.
local t = dofile(vim.fs.dirname(arg[0]) .. '/harness.lua')
local uv = vim.uv

local fired = {}
local function after(delay, name, period)
  local timer, calls = uv.new_timer(), 0
  timer:start(delay, period or 0, function()
    table.insert(fired, name)
    calls = calls + 1
    if not period or calls == 3 then timer:close() end
  end)
  return timer
end
after(20, 'c')
after(10, 'a')
after(10, 'b')
after(15, 'tick', 15)
after(5, 'cancelled'):close()
t.wait_for(function() return #fired >= 6 end)
t.equal(fired, { 'a', 'b', 'tick', 'c', 'tick', 'tick' })

local sums, expected, finished = {}, {}, 0
local work = uv.new_work(function(n)
  local sum = 0
  for term = 1, n * 1000 do sum = sum + term end
  return n, sum
end, function(n, sum)
  sums[n], finished = sum, finished + 1
end)
for n = 1, 200 do
  expected[n] = n * 1000 * (n * 1000 + 1) / 2
  assert(work:queue(n))
end
t.wait_for(function() return finished == 200 end)
t.equal(sums, expected)

local message
local doorbell = uv.new_async(function(text) message = text end)
local thread = assert(uv.new_thread(function(async) async:send('ring') end, doorbell))
-- A thread has a handle of its own, which closes in the iteration after the thread has ended.
assert(thread:join())
t.wait_for(function() return message ~= nil end)
t.equal(message, 'ring')
local is_closed
doorbell:close(function() is_closed = true end)
t.wait_for(function() return is_closed end)
