-- Counts the lines of a source tree without blocking the editor, as a plugin's indexer does.
local uv = vim.uv

local function await(call, ...)
  local thread = coroutine.running()
  local arguments = { ... }
  table.insert(arguments, function(...) coroutine.resume(thread, ...) end)
  assert(call(unpack(arguments)))
  local failure, result = coroutine.yield()
  assert(not failure, failure)
  return result
end

local function lines_in_file(path)
  local file = await(uv.fs_open, path, 'r', 0)
  local text = await(uv.fs_read, file, await(uv.fs_fstat, file).size, 0)
  await(uv.fs_close, file)
  local lines, at = 0, text:find('\n', 1, true)
  while at do
    lines, at = lines + 1, text:find('\n', at + 1, true)
  end
  return lines
end

local function lines_in_folder(folder)
  local lines = 0
  for name, kind in uv.fs_scandir_next, await(uv.fs_scandir, folder) do
    lines = lines + (kind == 'directory' and lines_in_folder or lines_in_file)(folder .. '/' .. name)
  end
  return lines
end

local succeeded, result
coroutine.wrap(function()
  succeeded, result = pcall(lines_in_folder, arg[1])
  vim.schedule(function() end) -- Makes vim.wait look at its condition.
end)()
vim.wait(3600e3, function() return succeeded ~= nil end)
assert(succeeded, result)
io.write(result, '\n')
