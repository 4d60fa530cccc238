-- Edits policy.hcl through Neovim's own client, and prints what it sees.
local function await(what, condition)
  assert(vim.wait(60000, condition, 5), "waited in vain for " .. what)
end

local function say(...)
  io.stdout:write(table.concat({ ... }, " "), "\n")
end

local function finding(buffer, code)
  return vim.iter(vim.diagnostic.get(buffer)):find(function(d) return d.code == code end)
end

local function marked(buffer, code)
  await(code, function() return finding(buffer, code) end)
  local d = finding(buffer, code)
  return vim.api.nvim_buf_get_text(buffer, d.lnum, d.col, d.end_lnum, d.end_col, {})[1]
end

local function ask(method, pattern)
  assert(vim.fn.search(pattern, "cw") > 0, pattern)
  local client = vim.lsp.get_clients({ bufnr = 0 })[1]
  return client:request_sync("textDocument/" .. method, vim.lsp.util.make_position_params(0, client.offset_encoding), 60000).result
end

vim.o.hidden = true
vim.cmd.edit("policy.hcl")
local policy = vim.api.nvim_get_current_buf()
say("marked", marked(policy, "writable-home"))
say("hover", ask("hover", "srv").contents.value)

vim.fn.search("\\~")
vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.title:match("^Ignore writable%-home") end })
await("the comment to take effect", function() return not finding(policy, "writable-home") end)
vim.lsp.buf.format({ timeout_ms = 60000 })
vim.cmd.write()

vim.lsp.util.show_document(ask("definition", "base"), "utf-16")
say("went to", vim.fn.expand("%:t"))
await("the module to be attached", function() return #vim.lsp.get_clients({ bufnr = 0 }) > 0 end)
local after = #vim.api.nvim_get_current_line() - 1
vim.api.nvim_buf_set_text(0, 0, after, 0, after, { ", oops" })
await("an error in both files", function()
  return #vim.diagnostic.get(0) > 0 and vim.iter(vim.diagnostic.get(policy)):any(function(d) return d.message:match("^base.hcl:1") end)
end)
local d = vim.diagnostic.get(0)[1]
say("marked", vim.api.nvim_buf_get_text(0, d.lnum, d.col, d.end_lnum, d.end_col, {})[1])

vim.api.nvim_buf_set_lines(0, -1, -1, false, { "limits {", "  wall" })
say("completed", ask("completion", "wal\\zsl")[1].label)
