-- Pipes text through a command again and again, as a plugin that formats buffers does.
vim.uv.os_unsetenv('LD_PRELOAD') -- The commands would spend time on loading the library.

local right = 0
for number = 1, tonumber(arg[2]) do
  local result = vim.system({ 'tr', 'a-z', 'A-Z' }, { stdin = 'line ' .. number }):wait()
  if result.code == 0 and result.stdout == 'LINE ' .. number then right = right + 1 end
end
io.write(right, '\n')
