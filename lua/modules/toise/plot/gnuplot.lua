-- Running gnuplot, and quoting for it.
local core = require "toise.core"
local options = require "toise.options"
local text = require "toise.text"

local gnuplot = {}

local COMMAND_NOT_FOUND = 127

-- Each gives the terminal for a size in inches. All three draw text of 9 points.
local TERMINALS = {
  svg = function(width, height)
    return ('svg size %.0f,%.0f font "Helvetica,12" linewidth 1.1'):format(96 * width, 96 * height),
      1
  end,
  png = function(width, height)
    return ('pngcairo size %.0f,%.0f font "Helvetica,9" fontscale 2.5 linewidth 2.6 pointscale 2.1')
      :format(240 * width, 240 * height), 1
  end,
  pdf = function(width, height)
    return ('pdfcairo size %sin,%sin font "Helvetica,9" fontscale 0.75 linewidth 1.2')
      :format(text.exact(width), text.exact(height)), 0.85
  end,
}

---Raises unless a plot can be saved under this name.
---@param path string
---@return fun(width: number, height: number): string, number terminal and the scale of its points
function gnuplot.check_path(path)
  return options.by_extension(path, TERMINALS, "a plot")
end

---A string that gnuplot takes as it is. Punctuation is in octal, so no quote can end the string,
---and no backquote or macro can run. So are the digits after it: gnuplot 5 would take one as a
---fourth digit of the escape, and gnuplot 6 would not.
---@param bytes string
---@return string
function gnuplot.quote(bytes)
  return '"' .. text.plain(bytes):gsub("[^%w \128-\255]%d*", function(run)
    return ("\\%03o"):rep(#run):format(run:byte(1, -1))
  end) .. '"'
end

local function temporary_file()
  return setmetatable({ path = os.tmpname() }, {
    __close = function(file)
      os.remove(file.path)
    end,
  })
end

local function last_line(path)
  local last = "it gave no reason"
  for line in io.lines(path) do
    last = line:match("line %d+: (.*)") or line:match("%S.*") or last
  end
  return text.plain(last)
end

---Runs a script, and gives what it draws.
---@param script string
---@param path string Names the picture in an error, and by its extension tells its format.
---@return string
function gnuplot.run(script, path)
  local input <close> = temporary_file()
  local errors <close> = temporary_file()
  core.save_bytes(input.path, script)
  -- The shell sees only the two names that os.tmpname made.
  local command = ("gnuplot --default-settings <%s 2>%s"):format(input.path, errors.path)
  local pipe = assert(io.popen(command))
  local picture = pipe:read("a")
  local ok, _, status = pipe:close()
  if status == COMMAND_NOT_FOUND then
    options.fail("plots need gnuplot, which is not on the PATH: install it, on Debian or Ubuntu "
      .. "with `sudo apt-get install gnuplot-nox`")
  elseif not ok or not picture or picture == "" then
    options.fail("gnuplot could not draw %s: %s", options.show(path), last_line(errors.path))
  end
  if path:lower():find("%.svg$") then
    -- gnuplot leaves this much of a text unescaped, as the start of a character's code.
    return (picture:gsub("&#x", "&amp;#x"))
  end
  return picture
end

---An SVG file as an element for an HTML page. It loses its titles, which a browser would show as
---tips, the ids that nothing refers to, and its many empty groups.
---@param svg string
---@return string
function gnuplot.element(svg)
  return (svg:match("<svg.*"):gsub("<title>[^<]*</title>", ""):gsub("<desc>[^<]*</desc>", "")
    :gsub('<g id="gnuplot_[%w_]*"', "<g"):gsub("<g [^<>]*>%s*</g>%s*", ""))
end

return gnuplot
