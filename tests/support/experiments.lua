-- What the tests of experiments share.
local tap = require "support.tap"

local experiments = {}

-- Names that mean something to a spreadsheet, a shell, gnuplot, HTML, Markdown or LaTeX.
experiments.NAMES = { "=1+1", 'a"b', "50%_x", "<b>&amp;", "`exit 9`", "a|b,c", "[x]\\{$y}", "水" }

-- A copy of `base` with some options changed; false removes one.
function experiments.with(base, changes)
  local merged = {}
  for _, options in ipairs{ base, changes } do
    for key, value in pairs(options) do
      merged[key] = value or nil
    end
  end
  return merged
end

-- Rows of a summary or of trials, without their times.
function experiments.timeless(rows)
  for _, row in ipairs(rows) do
    row.seconds = nil
  end
  return rows
end

-- A script that prints every digit of every trial. Its arguments are a journal and a shard's
-- number of three. One learner fails, and one has a loss written in Lua.
experiments.SCRIPT = [[
  local toise = require "toise"
  local learner = toise.learner
  local cauchy = toise.define.loss{
    name = "cauchy",
    evaluate = function(t, dimension)
      return (dimension + 1) * (1 + t):log(), (dimension + 1) / (1 + t)
    end,
  }
  local results = toise.experiment{
    datasets = { "wine", "iris" },
    learners = { "identity", "rgml", { "lua", learner.rgml{ loss = cauchy() } },
      { "failing", learner.knn{ k = 1000 } } },
    repeats = 5, noise = { 0, 0.15 }, baseline = "identity",
    journal = arg[1], shard = arg[2] and { tonumber(arg[2]), 3 },
  }
  print(require("support.experiments").digits(results))
]]

function experiments.digits(results)
  local lines = {}
  for _, rows in ipairs{ results:summary(), results:trials() } do
    for _, row in ipairs(rows) do
      lines[#lines + 1] = ("%s %s %s %.17g %.17g %.17g %s %s"):format(row.dataset, row.learner,
        row.noise, row.error or -1, row.sd or -1, row.gain or -1, row.failed, row.message)
    end
  end
  return table.concat(lines, "\n")
end

-- The output of a command that must succeed, and say nothing on standard error.
function experiments.output(command)
  local output, errors, status = tap.shell(command)
  tap.equal({ errors, status }, { "", 0 })
  return output
end

-- LaTeX compiles a document that holds these files of a folder. Skips the test without LaTeX.
function experiments.compile_latex(folder, ...)
  if tap.shell("command -v pdflatex") == "" then
    tap.skip("pdflatex is not installed")
  end
  local document <close> = assert(io.open(folder .. "/document.tex", "w"))
  document:write("\\documentclass{article}\\usepackage{booktabs}\\begin{document}\n\\input{",
    table.concat({ ... }, "}\n\n\\input{"), "}\n\\end{document}\n"):flush()
  local log, _, status = tap.shell(("cd '%s' && TEXMFVAR=$PWD pdflatex -halt-on-error "
    .. "document.tex </dev/null"):format(folder))
  tap.ok(status == 0 and log:find("Output written on document.pdf"), log)
end

-- The command that starts toise on several ranks; skips the test without MPI. A job that hangs
-- ends with status 124. Open MPI leaks, so a sanitizer's leak check is off.
function experiments.mpirun(count)
  if not package.searchpath("toise.ranks", package.cpath) then
    tap.skip("toise was built without MPI")
  end
  return ("env OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 "
    .. "LSAN_OPTIONS=detect_leaks=0 timeout 100 mpirun --oversubscribe --bind-to none "
    .. "--mca pml ob1 --mca btl self,vader -n %d toise"):format(count)
end

return experiments
