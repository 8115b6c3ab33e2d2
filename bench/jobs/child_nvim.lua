-- Edits a buffer in an embedded Neovim over RPC, as user interfaces and plugins' tests do.
local child = vim.fn.jobstart({ vim.v.progpath, '--clean', '--embed', '--headless', '-n' }, {
  rpc = true,
})

local right = 0
for number = 1, tonumber(arg[2]) do
  local line = 'line ' .. number
  vim.rpcrequest(child, 'nvim_set_current_line', line)
  if vim.rpcrequest(child, 'nvim_get_current_line') == line then right = right + 1 end
end
vim.rpcnotify(child, 'nvim_command', 'quitall!')
assert(vim.fn.jobwait({ child })[1] == 0)
io.write(right, '\n')
