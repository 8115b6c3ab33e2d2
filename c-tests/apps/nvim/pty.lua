-- A job on a pseudo-terminal: its size, echo, an interrupt, and output up to the hang-up.
local t = dofile(vim.fs.dirname(arg[0]) .. '/harness.lua')

local dialogue = 'stty size; read -r name; stty size; echo "hello $name"; exec cat'
local shell = t.start({ 'sh', '-c', dialogue }, { pty = true, width = 100, height = 30 })
local function expect(output)
  t.wait_for(function() return #shell.output >= #output end)
  t.equal(shell.output, output)
  shell.output = ''
end

expect('30 100\r\n')
vim.fn.jobresize(shell.id, 120, 40)
vim.fn.chansend(shell.id, 'world\r')
expect('world\r\n40 120\r\nhello world\r\n')
vim.fn.chansend(shell.id, 'again\r')
expect('again\r\nagain\r\n')
vim.fn.chansend(shell.id, vim.keycode('<C-c>'))
t.equal(t.finish(shell)[1], 128 + vim.uv.constants.SIGINT)

local numbers = table.concat(vim.fn.range(1, 20000), '\r\n') .. '\r\n'
local counter = t.start({ 'seq', '20000' }, { pty = true })
assert(vim.deep_equal(t.finish(counter), { 0, numbers }), 'output was lost at the hang-up')
