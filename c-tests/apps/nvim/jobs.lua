-- Jobs: input and output, many at once, exit statuses, and stopping one.
local t = dofile(vim.fs.dirname(arg[0]) .. '/harness.lua')

local text = ('a line of text\n'):rep(50000)
local filter = t.start({ 'tr', 'a-z', 'A-Z' })
vim.fn.chansend(filter.id, text)
vim.fn.chanclose(filter.id, 'stdin')
assert(vim.deep_equal(t.finish(filter), { 0, text:upper() }), 'the filter lost or changed text')

local jobs = {}
for n = 1, 30 do
  jobs[n] = t.start({ 'sh', '-c', 'echo $N $PWD; exit $N' }, { cwd = '/', env = { N = n } })
end
for n, job in ipairs(jobs) do
  t.equal(t.finish(job), { n, n .. ' /\n' })
end

local sleeper = t.start({ 'sleep', '3600' })
vim.fn.jobstop(sleeper.id)
t.equal(t.finish(sleeper), { 128 + vim.uv.constants.SIGTERM, '' })

vim.api.nvim_buf_set_lines(0, 0, -1, true, { 'pear', 'apple', 'fig' })
vim.cmd('silent %!sort')
t.equal(vim.api.nvim_buf_get_lines(0, 0, -1, true), { 'apple', 'fig', 'pear' })
