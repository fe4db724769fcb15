-- Prints the manual's reference page, from the option schemas of the bundled plugins:
--   scripts/run run scripts/reference.lua > docs/reference.md
local core = require "toise.core"

local KINDS = {
  { "learner", "Learners" },
  { "loss", "Losses" },
  { "generator", "Generators" },
  { "manifold", "Manifolds" },
  { "optimizer", "Optimizers" },
  { "objective", "Objectives" },
  { "map", "Maps" },
  { "kernel", "Kernels" },
  { "measure", "Measures" },
  { "format", "Formats" },
}

local INTRODUCTION = [[
# Reference

Every bundled plugin, and its options. `toise.KIND.NAME{ options }` makes a part, and wherever a
part is expected its name gives it with the defaults. `toise help NAME` shows one entry.

This page is made from the plugins' own schemas. To change it, change those, and run
`scripts/run run scripts/reference.lua > docs/reference.md`.]]

-- Escapes what Markdown would read as markup, but leaves spans of code as they are.
local function escape(text)
  return (text:gsub("([^`]*)(`?[^`]*`?)", function(prose, code)
    return prose:gsub("[*<\\]", "\\%0") .. code
  end):gsub("|", "\\|"))
end

local function print_options(options)
  if #options == 0 then
    return
  end
  print("\n| Option | Takes | Default | Meaning |\n|---|---|---|---|")
  for _, option in ipairs(options) do
    local default = option.default_text and "`" .. option.default_text .. "`" or ""
    print(("| `%s` | %s | %s | %s |"):format(option.name, escape(option.takes),
      option.required and "required" or default, escape(option.help)))
  end
end

local function print_plugin(plugin)
  local flags = {}
  for flag in pairs(plugin.flags) do
    flags[#flags + 1] = "`" .. flag .. "`"
  end
  table.sort(flags)
  print(("\n### %s.%s\n\n%s."):format(plugin.kind, plugin.name, escape(plugin.help:gsub("%.$", "")))
    .. (#flags > 0 and " Flags: " .. table.concat(flags, ", ") .. "." or ""))
  print_options(plugin.options)
end

print(INTRODUCTION)
for _, kind in ipairs(KINDS) do
  print("\n## " .. kind[2])
  for _, entry in ipairs(core.plugins(kind[1])) do
    if entry.path and entry.path:find(core.prefix .. "/lib/", 1, true) == 1 then
      print_plugin(core.plugin(entry.kind, entry.name))
    end
  end
end
print("\n## Options of toise.load")
print_options(core.load_options())
