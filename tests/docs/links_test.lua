-- Follows the relative links of the README and of the manual, to their files and headings.
local tap = require "support.tap"

---The page without its blocks of code, in which `#` and brackets mean something else.
---@param page string
---@return string
local function prose_of(page)
  return (tap.read(page):gsub("```.-```", ""))
end

---The anchors that GitHub gives to the page's headings.
---@param page string
---@return table<string, true>
local function anchors_of(page)
  local anchors = {}
  for heading in ("\n" .. prose_of(page)):gmatch("\n#+ ([^\n]+)") do
    anchors[heading:lower():gsub("[^%w_ -]", ""):gsub(" ", "-")] = true
  end
  return anchors
end

---@param path string
---@return boolean
local function exists(path)
  local file <close> = io.open(path)
  return file ~= nil
end

tap.test("every relative link leads to a file, and to a heading if it names one", function()
  local broken, count = {}, 0
  for page in tap.shell("ls README.md docs/*.md"):gmatch("[^\n]+") do
    local folder = page:match("^.*/") or ""
    for file, anchor in prose_of(page):gmatch("%]%(([^:#)]*)#?([^:)]*)%)") do
      local path = file == "" and page or folder .. file
      if not exists(path) or anchor ~= "" and not anchors_of(path)[anchor] then
        broken[#broken + 1] = ("%s: %s#%s"):format(page, file, anchor)
      end
      count = count + 1
    end
  end
  tap.ok(count > 0, "no link was found")
  tap.ok(#broken == 0, table.concat(broken, "\n"))
end)

tap.test("the README lists every page of the manual", function()
  local readme = tap.read("README.md")
  for page in tap.shell("ls docs/*.md"):gmatch("[^\n]+") do
    tap.ok(readme:find("](" .. page .. ")", 1, true), page .. " is not listed")
  end
end)

tap.done()
