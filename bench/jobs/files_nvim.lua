-- Indexes a source tree's words without blocking the editor, as a plugin for completion does.
local uv = vim.uv
local uses = {}

local function await(call, ...)
  local thread = coroutine.running()
  local arguments = { ... }
  table.insert(arguments, function(...) coroutine.resume(thread, ...) end)
  assert(call(unpack(arguments)))
  local failure, result = coroutine.yield()
  assert(not failure, failure)
  return result
end

-- This and the next return the number of lines.
local function index_file(path)
  local file = await(uv.fs_open, path, 'r', 0)
  local text = await(uv.fs_read, file, await(uv.fs_fstat, file).size, 0)
  await(uv.fs_close, file)
  local lines = 0
  for line in text:gmatch('(.-)\n') do
    lines = lines + 1
    for word in line:gmatch('[%a_][%w_]+') do
      uses[word] = (uses[word] or 0) + 1
    end
  end
  return lines
end

local function index_folder(folder)
  local lines = 0
  for name, kind in uv.fs_scandir_next, await(uv.fs_scandir, folder) do
    lines = lines + (kind == 'directory' and index_folder or index_file)(folder .. '/' .. name)
  end
  return lines
end

local succeeded, result
coroutine.wrap(function()
  succeeded, result = pcall(index_folder, arg[1])
  vim.schedule(function() end) -- Makes vim.wait look at its condition.
end)()
vim.wait(3600e3, function() return succeeded ~= nil end)
assert(succeeded, result)
assert(uses['const'] > 0)
io.write(result, '\n')
