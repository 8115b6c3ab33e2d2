-- Drives a second Neovim over its stdio, a Unix socket and TCP.
local t = dofile(vim.fs.dirname(arg[0]) .. '/harness.lua')

local peer = t.start({ vim.v.progpath, '--clean', '--headless', '--embed', '-n' }, { rpc = true })
t.assert_mapped(vim.rpcrequest(peer.id, 'nvim_call_function', 'getpid', {}))

local function connect(mode, address)
  address = vim.rpcrequest(peer.id, 'nvim_call_function', 'serverstart', { address })
  return vim.fn.sockconnect(mode, address, { rpc = true })
end

for _, channel in ipairs({ peer.id, connect('pipe', './socket'), connect('tcp', '127.0.0.1:0') }) do
  local lines = {}
  for n = 1, 20000 do
    lines[n] = ('line %d on channel %d'):format(n, channel)
  end
  vim.rpcrequest(channel, 'nvim_buf_set_lines', 0, 0, -1, true, lines)
  local returned = vim.rpcrequest(channel, 'nvim_buf_get_lines', 0, 0, -1, true)
  assert(vim.deep_equal(returned, lines), 'the buffer came back changed')

  for n = 1, 500 do
    t.equal(vim.rpcrequest(channel, 'nvim_eval', n .. ' * 2'), n * 2)
  end
end

vim.rpcnotify(peer.id, 'nvim_command', 'cquit 3')
t.equal(t.finish(peer)[1], 3)
